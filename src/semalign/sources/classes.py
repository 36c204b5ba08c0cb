"""From labels as people type them to the classes that a model learns."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from semalign.sources.files import fold, setting, some
from semalign.sources.listing import Entry
from semalign.sources.options import SourceOptions

log = logging.getLogger(__name__)

_PLACEHOLDER = re.compile(
    r"(?i:[\W_]*(un(labell?ed|categori[sz]ed|classified|sorted|tagged|assigned|annotated|specified)"
    r"|no[\W_]?(labels?|class|category|tags?)|not[\W_](labell?ed|set)|n/a)[\W_]*"
    r"|[(<\[_]+(none|na|null|unknown|blank|empty|missing|ignore)[)>\]_]*)"
    r"|None|NULL|nan|NaN|NAN|undefined|\\N|-(1|100|999)(\.0)?|-+|\?+"
)
_DOUBTFUL = ("na", "none", "null", "nil", "unknown", "missing", "tbd", "todo")
"""These name real classes as often as not."""


def clean_labels(entries: list[Entry], no_label: Sequence[str] | None) -> None:
    """Drop placeholders, and give labels that differ in case or spaces their commonest spelling."""
    counts = Counter(label for entry in entries for label in entry.labels)
    given = {label for label in counts if fold(label) in map(fold, no_label or ())}
    kept = counts.keys() - (_placeholders(counts) if no_label is None else given)
    # Later entries win, so a tie goes to lower case.
    ranked = sorted(kept, key=lambda label: (counts[label], label))
    commonest = {fold(label): " ".join(label.split()) for label in ranked}
    spelling = {label: commonest[fold(label)] for label in kept}
    for entry in entries:
        entry.labels = list(dict.fromkeys(filter(None, map(spelling.get, entry.labels))))


def _placeholders(counts: Counter[str]) -> set[str]:
    """What tools write for "no label". -1 is a class beside 1 alone, and - or ? beside +."""
    absent = set(filter(_PLACEHOLDER.fullmatch, counts))
    rest = counts.keys() - absent
    if rest in ({"1"}, {"+1"}) or any(re.fullmatch(r"[!-/:-@]", label) for label in rest):
        absent -= {"-1", "-", "?"}
    if absent:
        names = some([f"{label} ({counts[label]})" for label in sorted(absent)])
        log.warning("read as no label, unless %s says otherwise: %s", setting("no_label"), names)
    if doubtful := sorted(label for label in rest if fold(label) in _DOUBTFUL):
        log.warning("read as a label, unless %s names it: %s", setting("no_label"), some(doubtful))
    return absent


def choose_classes(pictures: list[Entry], options: SourceOptions) -> list[str]:
    """The labels that are common enough, sorted."""
    counts = Counter(label for picture in pictures for label in picture.labels)
    _warn_of_lists(counts)
    _warn_of_equal_numbers(counts)
    ranked = sorted(counts, key=lambda label: (-counts[label], label))[: options.top_classes]
    if rare := [label for label in ranked if counts[label] < options.min_class_size]:
        message = "labels on fewer than %d pictures (min_class_size) count as absent: %s"
        log.warning(message, options.min_class_size, some([f"{n} ({counts[n]})" for n in rare], 20))
    return sorted(set(ranked) - set(rare))


def _warn_of_lists(counts: Counter[str]) -> None:
    """Catch each combination of keywords, such as "cat; outdoors", being learned as a class."""
    parts = {label: set(re.split(r"[,;/\s]+", fold(label))) for label in counts}
    uses = Counter(part for names in parts.values() for part in names)
    for label, names in parts.items():
        shared = [uses[name] > 1 for name in names] if len(names) > 1 else [False]
        if re.search("[,;，；、\n]| #", label) or (any if "/" in label else all)(shared):
            message = "%r is read as one label: if it is several, set %s"
            log.warning(message, label, setting("label_separator"))
            return


def _warn_of_equal_numbers(counts: Counter[str]) -> None:
    """A spreadsheet may have turned some of "07" into "7", but both could be meant."""
    spellings: dict[str, str] = {}
    for label in filter(re.compile(r"\d+(\.0+)?").fullmatch, counts):
        if (first := spellings.setdefault(label.partition(".")[0].lstrip("0"), label)) != label:
            log.warning("%r and %r are read as different labels: retype one if not", first, label)
            return
