"""Which file a table means, however the program that wrote it names pictures."""

import difflib
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from posixpath import basename, dirname, splitext
from urllib.parse import unquote

from semalign.sources.files import fold, setting, some
from semalign.sources.listing import split_named
from semalign.sources.tree import Tree

log = logging.getLogger(__name__)

MAX_FILES = 200_000
"""How far to look through a folder that is not itself the source."""

MAX_COMPARISONS = 200_000

_WRAPPINGS = (
    r"""(?:b|\w*Path\(|\{.*'path': )?["'](.+?)["'][)}]?""",  # Explorer's "Copy as path", Python
    r'=HYPERLINK\("(.+?)".*',
    r"!\[.*\]\((.+)\)",  # Markdown
    r"<img [^>]*?src=[\"'](.+?)[\"'].*",  # Anki
    r"(.+?) \(https?:.*\)",  # Airtable
    r".*/local-files/\?d=(.+)",  # Label Studio
    r"/data/upload/(?:\d+/)?[0-9a-f]{8}-(.+)",
    r"file:(?:/+localhost)?(?:/+(?=[a-z]:))?(.+)",
    r"(https?:.+?)[?#].*",
    r"(.+\.\w+)#\d+",  # Flickr's caption numbers
)


def locate(root: Path, image: str) -> str:
    """The file that `image` names. macOS stores accents apart from letters; spreadsheets do not."""
    if image.isascii():
        return str(root / image)
    spellings = [image, unicodedata.normalize("NFC", image), unicodedata.normalize("NFD", image)]
    return str(root / next((name for name in spellings if os.path.lexists(root / name)), image))


class Finder:
    """Looks for the pictures of a tree under names that are not their paths."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.has_searched = False
        self._comparisons = 0

    def resolve(self, names: Iterable[str], split: str = "") -> dict[str, str]:
        """The path of each name for which just one reading finds a file.

        Of two folders that do equally well, the one named after the table's `split` is meant.
        """
        found, lost = {}, dict[str, list[str]]()
        for name in dict.fromkeys(names):
            if path := self._in_place(name):
                found[name] = path
            else:
                lost.setdefault(dirname(_bare(name)), []).append(name)
        # Where a folder's other files are in place, a missing one is not sought elsewhere.
        settled = {dirname(path) for path in found.values()} if lost else set()
        moved = {}
        for folder in [folder for folder in lost if folder not in settled]:
            for name, path in self._elsewhere(lost[folder], split).items():
                if not found or _is_tail(dirname(path), folder) or _is_tail(folder, dirname(path)):
                    moved[name] = path
        return found | _unshared(moved, found)

    def candidates(self, name: str) -> list[str]:
        """The pictures of that file name, or of that stem or number if it has no suffix."""
        self.has_searched = True
        key = fold(basename(_bare(name)))
        keys = (fold(basename(name)), key, key.removesuffix(".0").lstrip("0") or key[:1])
        return next(filter(None, map(self._by_name.get, keys)), [])

    def why_missing(self, name: str) -> str:
        if name.lower().startswith(("http:", "https:")):
            return "its image is a web address: download the picture, and name the file"
        absence = f"there is no file {str(self.tree.root / name)!r}"
        if len(rivals := self.candidates(name)) > 1:
            return f"{absence}, and it could mean {some(rivals)}: set {setting('image_folder')}"
        if (guess := self._closest(name)) is None:
            return absence
        advice = f" {setting('image_folder')} can name its folder"
        return f"{absence}; did you mean {guess!r}?{advice if guess.endswith(f'/{name}') else ''}"

    def is_file(self, name: str) -> bool:
        return os.path.isfile(locate(self.tree.root, name))  # noqa: PTH113 (It never raises.)

    def _in_place(self, name: str) -> str:
        if self.is_file(name):
            return name
        if self.is_file(bare := _bare(name)):
            return bare
        folder = fold(dirname(bare))
        paths = [path for path in self.candidates(name) if fold(dirname(path)) == folder]
        return paths[0] if len(paths) == 1 else ""

    def _elsewhere(self, names: list[str], split: str) -> dict[str, str]:
        """Names of one folder lie in one folder. Bare file names may lie in many."""
        choices = {name: _likest(name, self.candidates(name)) for name in names}
        votes = Counter(folder for paths in choices.values() for folder in {*map(dirname, paths)})
        most = max(votes.values(), default=0)
        best = [folder for folder, count in votes.items() if count == most]
        best = [f for f in best if split and split in map(split_named, f.split("/"))] or best
        if dirname(_bare(names[0])) or most == sum(map(bool, choices.values())):
            for paths in choices.values():
                paths[:] = [path for path in paths if [dirname(path)] == best]
        return {name: paths[0] for name, paths in choices.items() if len(paths) == 1}

    def _closest(self, name: str) -> str | None:
        stem = fold(splitext(basename(name))[0])
        if stem not in self._by_name and self._comparisons < MAX_COMPARISONS:
            self._comparisons += len(self._by_name)
            stem = next(iter(difflib.get_close_matches(stem, self._by_name, 1, cutoff=0.8)), stem)
        paths = self._by_name.get(stem, [])[:50]
        return next(iter(difflib.get_close_matches(name, paths, 1, cutoff=0)), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.tree.pictures:
            stem = splitext(name := fold(basename(path)))[0]
            for key in {name, stem, re.sub(r"^(coco_\w+_)?0+(?=\d+$)", "", stem)}:
                found.setdefault(key, []).append(path)
        return found


@lru_cache
def _bare(name: str) -> str:
    """The path within what another program wrapped around it."""
    for wrapping in _WRAPPINGS:
        if wrapped := re.fullmatch(wrapping, name, re.I):
            name = wrapped[1]
    name = unquote(name).replace("\0", "").replace("\\", "/")
    return os.path.expanduser(name)  # noqa: PTH111 (It never raises.)


def _likest(name: str, paths: list[str]) -> list[str]:
    """The paths that end in the most of the name's folders."""
    wanted = fold(_bare(name)).split("/")[-2::-1]
    folders = (fold(path).split("/")[-2::-1] for path in paths)
    shared = [len(os.path.commonprefix([wanted, names])) for names in folders]  # noqa: RUF071
    most = max(shared, default=0)
    return [path for path, count in zip(paths, shared, strict=True) if count == most]


def _is_tail(tail: str, folder: str) -> bool:
    return not tail or f"/{fold(folder)}".endswith(f"/{fold(tail)}")


def _unshared(moved: dict[str, str], found: dict[str, str]) -> dict[str, str]:
    """`cat/1.jpg` and `dog/1.jpg` cannot both be the one `1.jpg`."""
    claims = Counter(path for path, _ in {(p, dirname(_bare(n))) for n, p in moved.items()})
    claims.update(set(found.values()))
    moved = {name: path for name, path in moved.items() if claims[path] == 1}
    if far := [name for name, path in moved.items() if not _is_tail(dirname(name), dirname(path))]:
        message = "%d pictures are not where the table says: %r is read as %r, and so on"
        log.warning(message, len(far), far[0], moved[far[0]])
    return moved
