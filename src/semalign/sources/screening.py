"""Finding the entries that cannot be used, and adding to the others what their files hold."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from posixpath import basename

from semalign.media.facts import Facts
from semalign.media.metadata import combine
from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.finder import PictureFinder, locate
from semalign.sources.items import MAX_LABEL_LENGTH, MAX_TEXT_LENGTH
from semalign.sources.labels import clean_labels
from semalign.sources.options import SourceOptions
from semalign.sources.side_files import CAPTION_SEPARATOR
from semalign.sources.text import TOO_LONG, composed, first_few, valid_unicode


def locate_files(context: SourceContext, listing: Listing) -> None:
    """Give each entry its file and a unique id, or a fault. No file is opened."""
    root_prefix = _absolute_prefix(listing.tree.root)
    finder = PictureFinder(listing.tree)
    first_spelling: dict[str, str] = {}
    for entry in listing.entries:
        if not entry.image:
            if not (entry.fault or any(entry.texts) or listing.features):
                entry.fault = "it has neither an image nor a text"
            continue
        path = locate(listing.tree.root, entry.image)
        absolute = os.path.abspath(path)  # noqa: PTH100 (It resolves `..`, and no link.)
        entry.path = first_spelling.setdefault(absolute, path)
        if not os.path.isfile(path):  # noqa: PTH113 (It never raises.)
            entry.fault = "; ".join(filter(None, (entry.fault, finder.why_missing(entry.image))))
        is_within = absolute.startswith(root_prefix)
        name = absolute[len(root_prefix) :].replace(os.sep, "/") if is_within else entry.image
        entry.file_columns = {"folder": composed(name.rpartition("/")[0])}
    # A signature's walk through a source that is a folder finds the files within it.
    walked = _absolute_prefix(context.path)
    context.watched += [path for path in first_spelling if not path.startswith(walked)]
    _make_ids_unique(listing.entries)


def _absolute_prefix(folder: os.PathLike[str]) -> str:
    return os.path.join(os.path.abspath(folder), "")  # noqa: PTH100, PTH118


def _make_ids_unique(entries: list[Entry]) -> None:
    """Call the further rows of a picture `id#2`, `id#3` and so on. No other row may share an id."""
    owners: dict[str, Entry] = {}
    for entry in entries:
        owner = owners.setdefault(entry.id, entry)
        if owner is not entry and (not entry.image or owner.path != entry.path):
            entry.fault = entry.fault or f"the id {entry.id!r} is already used in {owner.where}"
    taken = {valid_unicode(name) for name in owners}
    seen: Counter[str] = Counter()
    # A faulty row comes last, so that it does not take the id from a good one.
    for entry in sorted(entries, key=lambda entry: bool(entry.fault)):
        name = valid_unicode(entry.id)
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        entry.id = f"{name}#{seen[name]}" if seen[name] > 1 else name
        entry.image = valid_unicode(entry.image)


def with_facts(
    listed: list[Entry], facts: Mapping[str, Facts], options: SourceOptions, notes: list[str]
) -> list[Entry]:
    """Copies of the entries with what their files hold, or with a fault, and with clean labels.

    An entry whose file has no facts yet is left out.
    """
    has_labels = any(entry.labels for entry in listed)
    entries = [replace(e) for e in listed if e.fault or not e.path or e.path in facts]
    for entry in entries:
        if entry.path and not entry.fault:
            _add_facts(entry, facts[entry.path], has_labels, options.label_separator)
    usable = [entry for entry in entries if not entry.fault]
    clean_labels(usable, options.no_label, notes)
    _apply_exports(usable)
    for entry in usable:
        entry.texts = [composed(text) for text in entry.texts if text]
        if len(entry.text) > MAX_TEXT_LENGTH:
            entry.texts = []
            if entry.image:
                notes.append(f"{entry.where}: its text is {TOO_LONG}, and is left out")
            else:
                entry.fault = f"its text is {TOO_LONG}"
    paths = dict.fromkeys(entry.path for entry in usable if entry.path)
    warnings = [f"{path} {warning}" for path in paths for warning in facts[path].warnings]
    if warnings:
        notes.append(first_few(warnings, 3))
    return entries


def _add_facts(entry: Entry, facts: Facts, has_labels: bool, separator: str) -> None:
    """Keywords are the labels, unless a table or the folders give some: then they are a column."""
    if facts.fault:
        entry.fault = f"{entry.path} {facts.fault}"
        return
    entry.digest = facts.digest
    entry.perceptual_hash = facts.perceptual_hash
    entry.kind = facts.kind
    metadata = combine(facts.metadata, entry.side_files, basename(entry.image))
    columns = {**entry.file_columns, **metadata.columns()}
    entry.file_columns = {name: composed(cell) for name, cell in columns.items() if cell}
    if entry.describes_itself:
        entry.texts = [metadata.caption]
    elif not entry.keywords_as:
        return
    # An export holds labels, which are applied later, and leaves the file's keywords as they are.
    has_exported_labels = entry.exported is not None and entry.exported.keywords is not None
    stated = facts.metadata.keywords if has_exported_labels else metadata.keywords
    parts = composed("|".join(stated or ())).replace(separator, "|").split("|")
    keywords = [part.strip()[:MAX_LABEL_LENGTH] for part in parts if part.strip()]
    are_labels = entry.keywords_as == "labels" if entry.keywords_as else not has_labels
    if are_labels:
        entry.labels = keywords
    elif keywords and not entry.cells.get("keywords"):
        entry.cells = {**entry.cells, "keywords": "|".join(keywords)}


def _apply_exports(entries: list[Entry]) -> None:
    """Let the labels and the caption that `export xmp` wrote replace all others, as they are."""
    captioned = set()
    for entry in entries:
        if entry.exported is None:
            continue
        if entry.exported.keywords is not None:
            keywords = [composed(word).replace("|", " ") for word in entry.exported.keywords]
            entry.labels = [keyword[:MAX_LABEL_LENGTH] for keyword in keywords]
        if entry.exported.description is not None:
            captions = entry.exported.description.split(CAPTION_SEPARATOR)
            entry.texts = [] if entry.path in captioned else captions  # Once, of several rows
            captioned.add(entry.path)
