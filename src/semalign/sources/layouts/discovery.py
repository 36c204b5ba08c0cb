"""Which of a folder's files are the tables that describe its pictures."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from posixpath import basename

from semalign.core.errors import InputError
from semalign.sources.files import fold, some
from semalign.sources.listing import split_named
from semalign.sources.naming import Finder
from semalign.sources.options import SourceOptions
from semalign.sources.side_files import SideFiles
from semalign.sources.source import Source
from semalign.sources.tables.columns import cell_texts, expected_names, linked, wanted_columns
from semalign.sources.tables.reading import SUFFIXES, read_table
from semalign.sources.tables.table import Table
from semalign.sources.tree import PICTURE_SUFFIXES, is_picture

SUGGESTION_COLUMN = "model_suggestion"
SAMPLE_ROWS = 50

_SELDOM_TABLES = (".txt", ".json", ".token")
_PUBLISHED = re.compile(
    r"metadata\.(csv|jsonl|parquet)|.*caption.*|.*\.token(\.txt)?|dataset(_(coco|flickr).*)?\.json"
    r"|results\.csv|manifest\.\w+|_annotations\.coco\.json",
    re.I,
)
# COCO's other annotations there are large, and hold no captions.
_FILED = re.compile(r"(.*/)?(annotations?|meta(data)?)/(?!instances|person|stuff|panoptic)[^/]*")
# img2dataset's records of each shard, and Flickr8k's second copy of its captions.
_BOOKKEEPING = re.compile(r"\d{5,}(\.parquet|_stats\.json)|.*\.lemma\.token\.txt")


@dataclass(frozen=True)
class Found:
    """A table. One of a published layout only adds to what the folders say."""

    file: Path
    table: Table
    is_published: bool = False

    def has(self, column: str) -> bool:
        return fold(column) in map(fold, self.table.header)

    def mostly_holds(self, test: Callable[[str], object]) -> bool:
        """Whether in some column most of the first cells pass the test."""
        for column in zip_longest(*(cells for _, cells in self.table.rows[:SAMPLE_ROWS])):
            texts = cell_texts(list(map(linked, column)))
            if 2 * sum(bool(test(text[-1000:])) for text in texts) > len(texts):
                return True
        return False


def find_tables(source: Source) -> list[Found]:
    """The table that a source is or holds; several if each has its own split or folder."""
    path = source.path
    if not path.is_dir():
        is_table = path.suffix.lower() in SUFFIXES
        return [Found(path, read_table(path, source.options))] if is_table else []
    names = _candidates(source)
    top = [name for name in names if "/" not in name]
    deep = [name for name in names if "/" in name and source.tree.pictures]
    groups = (
        [name for name in top if _is_named(name)],
        [name for name in top if not _is_named(name)],
        [name for name in deep if _PUBLISHED.fullmatch(basename(name)) or _FILED.fullmatch(name)],
    )
    for group in groups:
        if chosen := _choose(source, group):
            files = [found.file.relative_to(path) for found in chosen]
            parts = {(file.parent, split_named(file.stem)) for file in files}
            if len(files) == 1 or (len(parts) == len(files) and (Path(), "") not in parts):
                source.used.update(file.as_posix() for file in files)
                return chosen
            if group is not groups[-1]:  # Deeper ones are named among the files passed over.
                raise InputError(
                    f"{path} holds several manifests ({some([file.name for file in files])}): "
                    "name one as the source, or call only that one `manifest`"
                )
    return []


def _is_named(name: str) -> bool:
    """Web sites and backups, too, have a `manifest.json`."""
    return bool(re.fullmatch(r"manifest\.(?!json$)\w+", name, re.I))


def _candidates(source: Source) -> list[str]:
    names = [name for name in source.tree.others if name.lower().endswith(SUFFIXES)]
    source.used.update(name for name in names if _BOOKKEEPING.fullmatch(basename(name)))
    side_files = SideFiles(source.tree)
    taken = source.used.union(*map(side_files.of, source.tree.pictures))
    return [name for name in names if name not in taken or _is_named(name)]


def _read(source: Source, name: str) -> Found | None:
    """A stray file that cannot be read must not keep a folder of pictures from being searched."""
    file, is_named = source.path / name, _is_named(name)
    is_table = is_named or not name.lower().endswith(_SELDOM_TABLES)
    is_own = is_table and "/" not in name
    try:
        if not (is_table or _starts_as_table(file, source.options)):
            return None
        table = read_table(file, source.options)
    except (InputError, OSError) as error:
        if is_named or (is_own and not source.tree.pictures):
            raise
        if is_own or _PUBLISHED.fullmatch(file.name):
            source.used.add(name)
            source.problems.append((str(file), str(error).removeprefix(str(file)).lstrip(": ")))
        return None
    if SUGGESTION_COLUMN in table.header and not is_named:  # `semalign label` wrote it.
        source.used.add(name)
        return None
    return Found(file, table, is_published=not is_own)


def _starts_as_table(file: Path, options: SourceOptions) -> bool:
    """Whether a text file is worth reading on. It could be a gigabyte of word vectors."""
    with file.open("rb") as stream:
        start = stream.read(4096).replace(b"\0", b"").decode(errors="replace").casefold()
    signs = (*PICTURE_SUFFIXES, *expected_names(options))
    return file.suffix.lower() == ".json" or any(sign in start for sign in signs)


def _choose(source: Source, names: list[str]) -> list[Found]:
    candidates = [found for name in names if (found := _read(source, name))]
    is_named = all(map(_is_named, names))
    options, finder = source.options, Finder(source.tree)
    own = [found for found in candidates if not found.is_published]
    if manifests := [found for found in own if found.has(options.image_column)]:
        return manifests
    # COCO comes with the captions of every split, whichever pictures were fetched.
    relevant = [found for found in candidates if found.mostly_holds(finder.candidates)]
    relevant = relevant or [found for found in candidates if found.mostly_holds(is_picture)]
    known = [f for f in relevant if f.has(wanted_columns(options, f.table.header)["image"][0])]
    if known := [found for found in known if _PUBLISHED.fullmatch(found.file.name)] or known:
        return [replace(found, is_published=not is_named) for found in known]
    # This one lacks the image column. That is reported, since reading past it loses its labels.
    meant = [found for found in relevant if not found.is_published]
    return (meant or (own if is_named or options.image_column != "image" else []))[:1]
