"""From labels as people type them to the classes that a model learns."""

import re
from collections import Counter
from collections.abc import Sequence

from semalign.sources.entries import Entry
from semalign.sources.options import SourceOptions
from semalign.sources.tables.cells import is_code
from semalign.sources.text import first_few, normalised, option_name

_PLACEHOLDER = re.compile(
    r"(?i:[\W_]*(un(labell?ed|categori[sz]ed|classified|sorted|tagged|assigned|annotated|specified)"
    r"|no[\W_]?(labels?|class|category|tags?)|not[\W_](labell?ed|set)|n/a)[\W_]*"
    r"|[(<\[_]+(none|na|null|unknown|blank|empty|missing|ignore)[)>\]_]*)"
    r"|None|NULL|NA|nan|NaN|NAN|undefined|\\N|-(1|100|999)(\.0)?|-+|\?+"
)
_DOUBTFUL = ("na", "none", "null", "nil", "unknown", "missing", "tbd", "todo")
"""These name real classes as often as not."""

_PUNCTUATION = re.compile(r"[!-/:-@]")
_LIST_SEPARATOR = re.compile("[,;，；、\n]| #")


def clean_labels(entries: list[Entry], no_label: Sequence[str] | None, notes: list[str]) -> None:
    """Drop placeholders, and give labels that differ in case or spaces their commonest spelling."""
    counts = Counter(label for entry in entries for label in entry.labels)
    if no_label is None:
        dropped = _placeholders(counts, notes)
    else:
        unwanted = set(map(normalised, no_label))
        dropped = {label for label in counts if normalised(label) in unwanted}
    kept = counts.keys() - dropped
    # Later entries win, so a tie goes to lower case.
    ranked = sorted(kept, key=lambda label: (counts[label], label))
    commonest = {normalised(label): " ".join(label.split()) for label in ranked}
    spelling = {label: commonest[normalised(label)] for label in kept}
    for entry in entries:
        labels = [spelling[label] for label in entry.labels if spelling.get(label)]
        entry.labels = list(dict.fromkeys(labels))
    labels = list(dict.fromkeys(spelling[label] for label in counts if label in kept))
    _note_lists(labels, notes)
    _note_equal_numbers(labels, notes)


def choose_classes(pictures: list[Entry], options: SourceOptions, notes: list[str]) -> list[str]:
    """The labels that are common enough, sorted."""
    counts = Counter(label for picture in pictures for label in picture.labels)
    ranked = sorted(counts, key=lambda label: (-counts[label], label))[: options.top_classes]
    rare = [label for label in ranked if counts[label] < options.min_class_size]
    if rare:
        notes.append(
            f"labels on fewer than {options.min_class_size} pictures (min_class_size) count as "
            f"absent: {first_few([f'{label} ({counts[label]})' for label in rare], 20)}"
        )
    return sorted(set(ranked) - set(rare))


def _placeholders(counts: Counter[str], notes: list[str]) -> set[str]:
    """What tools write for "no label".

    -1 is a class beside 1 alone, - and ? are classes beside +, and so is NA beside EU.
    """
    placeholders = set(filter(_PLACEHOLDER.fullmatch, counts))
    others = counts.keys() - placeholders
    if others in ({"1"}, {"+1"}) or any(map(_PUNCTUATION.fullmatch, others)):
        placeholders -= {"-1", "-", "?"}
    if any(map(is_code, others)):
        placeholders -= {"NA"}
    option = option_name("no_label")
    if placeholders:
        names = first_few([f"{label} ({counts[label]})" for label in sorted(placeholders)])
        notes.append(f"read as no label, unless {option} says otherwise: {names}")
    kept = counts.keys() - placeholders
    doubtful = sorted(label for label in kept if normalised(label) in _DOUBTFUL)
    if doubtful:
        notes.append(f"read as a label, unless {option} names it: {first_few(doubtful)}")
    return placeholders


def _note_lists(labels: list[str], notes: list[str]) -> None:
    """Catch each combination of keywords, such as "cat; outdoors", being learned as a class."""
    words_of = {label: set(re.split(r"[,;/\s]+", normalised(label))) for label in labels}
    uses = Counter(word for words in words_of.values() for word in words)
    for label, words in words_of.items():
        recurring = [uses[word] > 1 for word in words]
        is_combination = len(words) > 1 and (any(recurring) if "/" in label else all(recurring))
        if is_combination or _LIST_SEPARATOR.search(label):
            option = option_name("label_separator")
            notes.append(f"{label!r} is read as one label: if it is several, set {option}")
            return


def _note_equal_numbers(labels: list[str], notes: list[str]) -> None:
    """A spreadsheet may have turned some of "07" into "7", but both could be meant."""
    spellings: dict[str, str] = {}
    for label in filter(re.compile(r"\d+(\.0+)?").fullmatch, labels):
        number = label.partition(".")[0].lstrip("0")
        first = spellings.setdefault(number, label)
        if first != label:
            notes.append(f"{first!r} and {label!r} are read as different labels: retype one if not")
            return
