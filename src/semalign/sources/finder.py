"""Which file a table means, however the program that wrote it names pictures."""

import difflib
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from posixpath import basename, dirname, splitext
from urllib.parse import unquote

from semalign.sources.hierarchy import split_named
from semalign.sources.text import first_few, normalised, option_name
from semalign.sources.tree import FileTree

MAX_COMPARISONS = 200_000
"""How many names to compare, in all, in search of those closest to missing ones."""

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
_PADDING = re.compile(r"^(coco_\w+_)?0+(?=\d+$)")


def locate(root: Path, image: str) -> str:
    """The file that `image` names. macOS stores accents apart from letters; spreadsheets do not."""
    if not image.isascii():
        for name in (image, *(unicodedata.normalize(form, image) for form in ("NFC", "NFD"))):
            if os.path.lexists(root / name):
                return str(root / name)
    return str(root / image)


class PictureFinder:
    """Looks for the pictures of a tree under names that are not their paths.

    Attributes:
        has_searched: The result depends on all the tree's files, and not just on those named.
    """

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self.has_searched = False
        self._comparisons = 0

    def resolve(self, names: Iterable[str], notes: list[str], split: str = "") -> dict[str, str]:
        """The path of each name for which just one reading finds a file.

        Of two folders that do equally well, the one named after the table's `split` is meant.
        """
        found = {}
        lost_by_folder = defaultdict(list)
        for name in dict.fromkeys(names):
            path = self._in_place(name)
            if path:
                found[name] = path
            else:
                lost_by_folder[dirname(_unwrapped(name))].append(name)

        # Where a folder's other files are in place, a missing one is not sought elsewhere.
        in_place = {dirname(path) for path in found.values()}
        moved = {}
        for folder in lost_by_folder.keys() - in_place:
            for name, path in self._elsewhere(lost_by_folder[folder], split).items():
                if not found or _ends_in(folder, dirname(path)) or _ends_in(dirname(path), folder):
                    moved[name] = path
        moved = _claimed_once(moved, found)

        far = sorted(name for name in moved if not _ends_in(dirname(moved[name]), dirname(name)))
        if far:
            notes.append(
                f"{len(far)} pictures are not where the table says: "
                f"{far[0]!r} is read as {moved[far[0]]!r}, and so on"
            )
        return found | moved

    def candidates(self, name: str) -> list[str]:
        """The pictures of that file name, or of that stem or number if it has no suffix."""
        self.has_searched = True
        bare = normalised(basename(_unwrapped(name)))
        number = bare.removesuffix(".0").lstrip("0") or bare[:1]
        for key in (normalised(basename(name)), bare, number):
            if key in self._by_name:
                return self._by_name[key]
        return []

    def why_missing(self, name: str) -> str:
        """What to tell of a picture that was not found, with the closest name if there is one."""
        if name.lower().startswith(("http:", "https:")):
            return "its image is a web address: download the picture, and name the file"
        absence = f"there is no file '{self.tree.root / name}'"
        option = option_name("image_folder")
        candidates = self.candidates(name)
        if len(candidates) > 1:
            return f"{absence}, and it could mean {first_few(candidates)}: set {option}"
        closest = self._closest(name)
        if closest is None or closest == name:
            return absence
        advice = f" {option} can name its folder" if closest.endswith(f"/{name}") else ""
        return f"{absence}; did you mean {closest!r}?{advice}"

    def is_file(self, name: str) -> bool:
        """Whether a file has just this name."""
        return os.path.isfile(locate(self.tree.root, name))  # noqa: PTH113 (It never raises.)

    def _in_place(self, name: str) -> str:
        """The file in the folder that the name gives, or ""."""
        if self.is_file(name):
            return name
        bare = _unwrapped(name)
        if self.is_file(bare):
            return bare
        folder = normalised(dirname(bare))
        paths = [path for path in self.candidates(name) if normalised(dirname(path)) == folder]
        return paths[0] if len(paths) == 1 else ""

    def _elsewhere(self, names: list[str], split: str) -> dict[str, str]:
        """Find files that the table puts in one folder, which does not hold them.

        They are taken to have moved together, to the folder that holds the most of them. Only
        names without a folder may be scattered, as over one folder for each class.
        """
        choices = {name: _sharing_most_folders(name, self.candidates(name)) for name in names}
        votes = Counter(folder for paths in choices.values() for folder in {*map(dirname, paths)})
        most_votes = max(votes.values(), default=0)
        best = [folder for folder in votes if votes[folder] == most_votes]
        if split:
            best = [
                folder for folder in best if split in map(split_named, folder.split("/"))
            ] or best
        has_them_all = most_votes == sum(map(bool, choices.values()))
        if has_them_all or dirname(_unwrapped(names[0])):
            for name, paths in choices.items():
                choices[name] = [path for path in paths if [dirname(path)] == best]
        return {name: paths[0] for name, paths in choices.items() if len(paths) == 1}

    def _closest(self, name: str) -> str | None:
        stem = normalised(splitext(basename(name))[0])
        if stem not in self._by_name and self._comparisons < MAX_COMPARISONS:
            self._comparisons += len(self._by_name)
            stem = next(iter(difflib.get_close_matches(stem, self._by_name, 1, cutoff=0.8)), stem)
        paths = self._by_name.get(stem, [])[:50]
        return next(iter(difflib.get_close_matches(name, paths, 1, cutoff=0)), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The pictures under their file names, their stems, and their numbers without zeros."""
        paths = defaultdict(list)
        for path in self.tree.media:
            name = normalised(basename(path))
            stem = splitext(name)[0]
            for key in {name, stem, _PADDING.sub("", stem)}:
                paths[key].append(path)
        return paths


@lru_cache
def _unwrapped(name: str) -> str:
    """The path within what another program wrapped around it."""
    for wrapping in _WRAPPINGS:
        wrapped = re.fullmatch(wrapping, name, re.I)
        if wrapped:
            name = wrapped[1]
    name = unquote(name).replace("\0", "").replace("\\", "/")
    return os.path.expanduser(name)  # noqa: PTH111 (It never raises.)


def _sharing_most_folders(name: str, paths: list[str]) -> list[str]:
    """The paths that end in the most of the name's folders."""

    def folders_upwards(path: str) -> list[str]:
        return normalised(path).split("/")[-2::-1]

    wanted = folders_upwards(_unwrapped(name))
    shared = {
        path: len(os.path.commonprefix([wanted, folders_upwards(path)]))  # noqa: RUF071 (Lists)
        for path in paths
    }
    most = max(shared.values(), default=0)
    return [path for path in paths if shared[path] == most]


def _ends_in(folder: str, tail: str) -> bool:
    return not tail or f"/{normalised(folder)}".endswith(f"/{normalised(tail)}")


def _claimed_once(moved: dict[str, str], found: dict[str, str]) -> dict[str, str]:
    """Drop the names that compete for a file, as `cat/1.jpg` and `dog/1.jpg` do for `1.jpg`."""
    claims = {(path, dirname(_unwrapped(name))) for name, path in moved.items()}
    counts = Counter(path for path, _ in claims)
    counts.update(set(found.values()))
    return {name: path for name, path in moved.items() if counts[path] == 1}
