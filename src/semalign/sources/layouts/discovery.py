"""Which of a folder's files are the tables that describe its pictures."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from posixpath import basename, splitext
from typing import Any

from semalign.core.errors import InputError
from semalign.media.formats import MEDIA_SUFFIXES
from semalign.sources.context import SIDE_SUFFIXES, SourceContext
from semalign.sources.finder import PictureFinder
from semalign.sources.hierarchy import split_named
from semalign.sources.items import Problem
from semalign.sources.options import SourceOptions
from semalign.sources.tables.cells import cell_texts, linked_file
from semalign.sources.tables.columns import (
    COLUMN_OPTIONS,
    as_names,
    expected_names,
    wanted_columns,
)
from semalign.sources.tables.formats import TABLE_READERS, read_table
from semalign.sources.tables.table import ParsedTable
from semalign.sources.takeout import picture_in_name
from semalign.sources.text import first_few, normalised, require_regular_file
from semalign.sources.tree import is_media, suffix_of

SUGGESTION_COLUMN = "model_suggestion"
"""It marks a table that `semalign label` wrote."""

SAMPLE_ROWS = 50

_SELDOM_TABLES = (".txt", ".json", ".token")
_PUBLISHED_NAME = re.compile(
    r"metadata\.(csv|jsonl|parquet)|.*caption.*|.*\.token(\.txt)?|dataset(_(coco|flickr).*)?\.json"
    r"|results\.csv|manifest\.\w+|_annotations\.coco\.json",
    re.I,
)
# COCO's other annotations there are large, and hold no captions.
_IN_FOLDER_OF_TABLES = re.compile(
    r"(.*/)?(annotations?|meta(data)?)/(?!instances|person|stuff|panoptic)[^/]*"
)
# img2dataset's records of each shard, and Flickr8k's second copy of its captions.
_BOOKKEEPING = re.compile(r"\d{5,}(\.parquet|_stats\.json)|.*\.lemma\.token\.txt")
_TABLE_OPTIONS = ("image_folder", "label_separator", "add_unlisted", "encoding", "no_label")


@dataclass(frozen=True)
class TableFile:
    """A table and its file. One of a published layout only adds to what the folders say."""

    path: Path
    table: ParsedTable
    is_published: bool = False

    def has_column(self, name: str) -> bool:
        """Whether the header holds the name, in any case."""
        return normalised(name) in map(normalised, self.table.header)

    def mostly_holds(self, test: Callable[[str], object]) -> bool:
        """Whether in some column most of the first cells pass the test."""
        for column in zip_longest(*(cells for _, cells in self.table.rows[:SAMPLE_ROWS])):
            texts = cell_texts(list(map(linked_file, column)))
            if 2 * sum(bool(test(text[-1000:])) for text in texts) > len(texts):
                return True
        return False


def find_tables(context: SourceContext) -> list[TableFile]:
    """The table that a source is or holds; several if each has its own split or folder."""
    path = context.path
    if not path.is_dir():
        is_table = path.suffix.lower() in TABLE_READERS
        return [TableFile(path, read_table(path, context.options))] if is_table else []
    names = _candidates(context)
    top = [name for name in names if "/" not in name]
    deep = [
        name
        for name in names
        if "/" in name
        and (_PUBLISHED_NAME.fullmatch(basename(name)) or _IN_FOLDER_OF_TABLES.fullmatch(name))
    ]
    called_manifest = [name for name in top if is_called_manifest(name)]
    called_otherwise = [name for name in top if not is_called_manifest(name)]
    for group in (called_manifest, called_otherwise, deep if context.tree.media else []):
        chosen = _choose(context, group)
        files = [table_file.path.relative_to(path) for table_file in chosen]
        if len(files) == 1 or _are_parts_of_one(files):
            context.used.update(file.as_posix() for file in files)
            return chosen
        if files and group is not deep:  # Deeper ones are named among the files passed over.
            raise InputError(
                f"{path} holds several manifests ({first_few([file.name for file in files])}): "
                "name one as the source, or call only that one `manifest`"
            )
    return []


def _are_parts_of_one(files: list[Path]) -> bool:
    """Whether each table has a folder or a split of its own."""
    parts = {(file.parent, split_named(file.stem)) for file in files}
    return 1 < len(files) == len(parts) and (Path(), "") not in parts


def is_called_manifest(name: str) -> bool:
    """Web sites and backups, too, have a `manifest.json`."""
    return bool(re.fullmatch(r"manifest\.(?!json$)\w+", name, re.I))


def _candidates(context: SourceContext) -> list[str]:
    """The files in a format of tables that are no picture's side file."""
    tree = context.tree
    candidates = []
    for name in tree.others:
        is_side_file = suffix_of(name) in SIDE_SUFFIXES and bool(
            tree.media_named(splitext(name)[0]) or picture_in_name(basename(name))
        )
        if _BOOKKEEPING.fullmatch(basename(name)):
            context.used.add(name)
        elif suffix_of(name) in TABLE_READERS and (is_called_manifest(name) or not is_side_file):
            candidates.append(name)
    return candidates


def _read_candidate(context: SourceContext, name: str) -> TableFile | None:
    """The table in a file, if it is one.

    A stray file that cannot be read must not keep a folder of pictures from being searched, so
    only a manifest's error is raised.
    """
    path = context.path / name
    is_manifest = is_called_manifest(name)
    is_surely_table = is_manifest or suffix_of(name) not in _SELDOM_TABLES
    is_users_own = is_surely_table and "/" not in name
    try:
        if name in context.tree.links_out:
            raise InputError(f"{path} links out of the source: name it as the source to read it")
        if not (is_surely_table or _starts_as_table(path, context.options)):
            return None
        table = read_table(path, context.options)
    except (InputError, OSError) as error:
        if is_manifest or (is_users_own and not context.tree.media):
            raise
        if is_users_own or _PUBLISHED_NAME.fullmatch(path.name):
            context.used.add(name)
            reason = str(error).removeprefix(str(path)).lstrip(": ")
            context.problems.append(Problem(str(path), reason))
        return None
    if SUGGESTION_COLUMN in table.header and not is_manifest:
        context.used.add(name)
        return None
    return TableFile(path, table, is_published=not is_users_own)


def _starts_as_table(path: Path, options: SourceOptions) -> bool:
    """Whether a text file is worth reading on. It could be a gigabyte of word vectors."""
    require_regular_file(path)
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"").decode(errors="replace").casefold()
    signs = (*MEDIA_SUFFIXES, *expected_names(options))
    return path.suffix.lower() == ".json" or any(sign in start for sign in signs)


def _choose(context: SourceContext, names: list[str]) -> list[TableFile]:
    """Those of the files that describe the pictures."""
    options = context.options
    tables = list(filter(None, (_read_candidate(context, name) for name in names)))
    users_own = [table for table in tables if not table.is_published]
    manifests = [table for table in users_own if table.has_column(options.image_column)]
    if manifests:
        return manifests

    # COCO comes with the captions of every split, whichever pictures were fetched.
    finder = PictureFinder(context.tree)
    relevant = [table for table in tables if table.mostly_holds(finder.candidates)]
    relevant = relevant or [table for table in tables if table.mostly_holds(is_media)]
    with_synonym = [
        table
        for table in relevant
        if table.has_column(wanted_columns(options, table.table.header)["image"][0])
    ]
    are_called_manifest = all(map(is_called_manifest, names))
    if with_synonym:
        published = [table for table in with_synonym if _PUBLISHED_NAME.fullmatch(table.path.name)]
        is_published = not are_called_manifest
        return [replace(table, is_published=is_published) for table in published or with_synonym]

    # This one lacks the image column. That is reported, since reading past it loses its labels.
    meant = [table for table in relevant if not table.is_published]
    if not meant and (are_called_manifest or options.image_column != "image"):
        meant = users_own
    return meant[:1]


def with_usual_options(path: Path, own: SourceOptions, usual: Mapping[str, Any]) -> SourceOptions:
    """Add the options of a trained model's source, where they were not given and fit the table."""
    defaults = SourceOptions().get_params()
    models = SourceOptions.from_params(usual).get_params()
    offered = {
        name: models[name]
        for name in (*COLUMN_OPTIONS.values(), *_TABLE_OPTIONS)
        if getattr(own, name) == defaults[name] != models[name]
    }
    if not offered:
        return own
    # UTF-8 read as cp1252 would be garbled in silence, so the source's own encoding goes first.
    for encoding in dict.fromkeys([own.encoding, offered.pop("encoding", own.encoding)]):
        options = replace(own, encoding=encoding)
        with suppress(InputError):  # The reading itself reports it.
            tables = find_tables(SourceContext(path, replace(options, **offered)))
            if tables:
                fitting = {name: v for name, v in offered.items() if _fits(name, v, tables[0])}
                return replace(options, **fitting)
    return own


def _fits(option: str, value: Any, table_file: TableFile) -> bool:
    if option in COLUMN_OPTIONS.values():
        return all(map(table_file.has_column, as_names(value)))
    if option == "label_separator":
        texts = (text for _, cells in table_file.table.rows for text in cell_texts(list(cells)))
        return not any("|" in text for text in texts)
    if option == "image_folder":
        return (table_file.path.parent / value.replace("\\", "/")).is_dir()
    return True
