"""A table in a library: it replaces what it states, and leaves the rest as the folder has it."""

from collections import defaultdict
from collections.abc import Set

from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry
from semalign.sources.layouts.folders import PictureFolder
from semalign.sources.text import normalised


def complete_captions(rows: list[Entry]) -> None:
    """Let each picture that no row gives a caption keep its own."""
    settled = {row.image for row in rows if any(row.texts)}
    for row in rows:
        if row.image and not row.fault and row.image not in settled:
            row.describes_itself = True
            settled.add(row.image)


def complete_labels(
    context: SourceContext, folder: PictureFolder, entries: list[Entry], final: Set[str]
) -> None:
    """Give each picture that no row labels the labels that it would have without the table.

    Args:
        final: The pictures whose rows take nothing from their folders or keywords.
    """
    given: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        given[entry.image].update(map(normalised, entry.labels))
    without_table = [Entry(where=entry.where, id=entry.id, image=entry.image) for entry in entries]
    folder.apply_folders(without_table)
    has_folder_labels = any(plain.labels for plain in without_table)

    overruled = set()
    for entry, plain in zip(entries, without_table, strict=True):
        is_open = entry.image not in final and not given[entry.image]
        if is_open:
            entry.labels = plain.labels
        elif not given[entry.image].issuperset(map(normalised, plain.labels)):
            overruled.add(entry.image)
        if entry.image not in final:
            entry.split = entry.split or plain.split
            entry.keywords_as = "labels" if is_open and not has_folder_labels else "column"
    context.note_all("the table overrules the folders' labels", sorted(overruled))
