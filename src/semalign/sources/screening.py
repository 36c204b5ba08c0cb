"""Finding the rows that cannot be used, and adding to the others what their files hold."""

import os
import unicodedata
from collections.abc import Mapping

from semalign.media.facts import Facts
from semalign.media.metadata import Description
from semalign.sources.files import MAX_TEXT_LENGTH, TOO_LONG
from semalign.sources.listing import Entry, Listing
from semalign.sources.naming import Finder, locate
from semalign.sources.options import SourceOptions

MAX_LABEL_LENGTH = 200


def screen(listing: Listing, options: SourceOptions, known: Mapping[str, Facts]) -> None:
    """Set the `fault` of each bad entry, and add to the others what their pictures hold."""
    faults = _open_images(listing, known)
    _use_keywords(listing.entries, options.label_separator)
    owners: dict[str, Entry] = {}
    for entry in listing.entries:
        entry.texts = [_plain(text) for text in entry.texts if text]
        owner = owners.setdefault(entry.id, entry)
        if owner is not entry and (not entry.image or owner.path != entry.path):
            entry.fault = entry.fault or f"the id {entry.id!r} is already used in {owner.where}"
        own = entry.fault or _fault(entry, has_features=bool(listing.features))
        entry.fault = "; ".join(filter(None, (own, faults.get(entry.image))))


def _plain(text: str) -> str:
    """One form for texts that look the same: composed accents, and ordinary spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _fault(entry: Entry, has_features: bool) -> str:
    if not (entry.image or entry.texts or has_features):
        return "it has neither an image nor a text"
    if len(entry.text) > MAX_TEXT_LENGTH:
        return f"its text is {TOO_LONG}"
    if any(len(label) > MAX_LABEL_LENGTH for label in entry.labels):
        return f"its label is longer than the limit of {MAX_LABEL_LENGTH} characters"
    if any("|" in label for label in entry.labels):
        return "a label holds '|', which is kept for joining labels"
    try:
        "".join([entry.id, entry.image, entry.text, *entry.labels, *entry.other.values()]).encode()
    except UnicodeError:
        return "its name or text is not valid Unicode"
    return ""


def _open_images(listing: Listing, known: Mapping[str, Facts]) -> dict[str, str]:
    """Fill in the entries whose image decodes, and give the fault of each other image."""
    paths = image_paths(listing)
    finder, faults = Finder(listing.tree), {}
    for name, (path, _) in paths.items():
        if path not in known:
            faults[name] = finder.why_missing(name)
        elif known[path].fault:
            faults[name] = f"{path} {known[path].fault}"
    for entry in (entry for entry in listing.entries if entry.image):
        entry.path, entry.folder = paths[entry.image]
        if facts := known.get(entry.path):
            entry.digest, entry.perceptual_hash = facts.digest, facts.perceptual_hash
            entry.date = entry.date or facts.date
            if entry.describes_itself:
                entry.adopt(Description(facts.caption, tuple(facts.keywords.splitlines())))
    return faults


def image_paths(listing: Listing) -> dict[str, tuple[str, str]]:
    """Each image's file, under one path however it is named, and its folder within the source."""
    root, paths, spellings = listing.tree.root, {}, dict[str, str]()
    inside = os.path.join(os.path.abspath(root), "")  # noqa: PTH100, PTH118
    for name in dict.fromkeys(entry.image for entry in listing.entries if entry.image):
        whole = os.path.abspath(path := locate(root, name))  # noqa: PTH100
        folder = whole[len(inside) :].replace(os.sep, "/") if whole.startswith(inside) else name
        paths[name] = spellings.setdefault(whole, path), _plain(folder.rpartition("/")[0])
    return paths


def _use_keywords(entries: list[Entry], separator: str) -> None:
    """Keywords are the labels, unless a table or the folders give some: then they are a column."""
    has_classes = any(entry.labels for entry in entries)
    for entry in (entry for entry in entries if entry.keywords):
        parts = _plain("|".join(entry.keywords)).replace(separator, "|").split("|")
        keywords = [part.strip()[:MAX_LABEL_LENGTH] for part in parts if part.strip()]
        if has_classes:
            entry.other = {**entry.other, "keywords": "|".join(keywords)}
        else:
            entry.labels = keywords
