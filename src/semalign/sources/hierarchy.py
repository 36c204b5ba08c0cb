"""What the folders above the pictures mean: splits, classes, or only where they are kept."""

import logging
import os
import re

from semalign.sources.files import fold, setting, some
from semalign.sources.listing import SPLITS, split_named, without_split

log = logging.getLogger(__name__)

_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_BEFORE_YEAR = rf"{_MONTH}|spring|summer|autumn|fall|winter|photos?|pictures|pics|from|year|q?\d\d?"
_DATE = re.compile(
    rf"(?:(?:{_BEFORE_YEAR})(?:st|nd|rd|th)?[\W_]*){{0,4}}?(?<!\d){_YEAR}(?:[01]\d(?:[0-3]\d)?)?"
    r"(?:[\W_年].*)?|\d\d([-._])\d\d\1\d\d(?:[\W_].*)?"
)
_PART_OF_YEAR = re.compile(rf"(?:\d\d?[\W_]*)?{_MONTH}(?:[\W_]*\d\d?)?")
_NUMBERED = re.compile(r"\d\d?([\W_].*)?")
_ALBUM = re.compile(rf"[^\W\d_]+[\W_]+(?:{_DATE.pattern})")
_SHARD = re.compile(
    r"(?:shard|part|batch|chunk|fold|folder|set|split|train|image|data|dis[ck]|roll)s?[\W_]*\d+"
)
_CONTAINER = re.compile(r"images?|imgs?|photos?|pictures?|pics|data|jpegimages")
_STORAGE = re.compile(
    rf"{_CONTAINER.pattern}|dcim|[1-9]\d\d[a-z_][a-z\d_]{{4}}|camera( roll| uploads)?|screenshots"
    r"|downloads?|desktop|documents|whatsapp( images)?|(new|untitled) folder.*|misc|backups?"
    r"|(ex|im)ports?|originals|edited|thumb(nail)?s|raw|jpe?g|i?phone|scans"
)


def places(images: list[str], root: str, as_labels: bool | None) -> list[tuple[str, str]]:
    """The split and the label of each picture, or "". `root` is the name of their folder."""
    parents = [image.rpartition("/")[0] for image in images]
    paths = {parent: parent.split("/") if parent else [] for parent in dict.fromkeys(parents)}
    # The folders that hold every picture, as after unpacking an archive, say nothing.
    common = os.path.commonprefix(list(paths.values()))  # noqa: RUF071 (These are lists of names.)
    below = [names[len(common) :] for names in paths.values()]
    splits = _take_splits(below)
    tops = {names[0] for names in below if names and names[0].strip()}
    if as_labels is None:
        tops = _classes(tops, [root, *common][-1])
    labels = [n[0] if n and n[0] in tops and as_labels is not False else "" for n in below]
    place = dict(zip(paths, zip(splits, labels, strict=True), strict=True))
    return [place[parent] for parent in parents]


def _take_splits(paths: list[list[str]]) -> list[str]:
    """Remove the level that names splits, above or below the classes, and give each path's."""
    if splits := _splits_among(paths):
        tops = [names.pop(0) if names else "" for names in paths]
        _drop_wrappers(paths, tops)
        return [splits.get(top, "") for top in tops]
    second = {fold(names[1]) for names in paths if len(names) > 1}
    is_below = second <= SPLITS.keys() and len({SPLITS[name] for name in second}) > 1
    return [SPLITS[fold(names[1])] if is_below and len(names) > 1 else "" for names in paths]


def _splits_among(paths: list[list[str]]) -> dict[str, str]:
    """One folder `train` may hold locomotives, and `test tube` is no kin of `bullet train`."""
    tops = {names[0] for names in paths if names}
    if all(fold(top) in SPLITS for top in tops):
        return {top: SPLITS[fold(top)] for top in tops}
    families: dict[str, dict[str, str]] = {}
    for top in sorted(filter(split_named, tops)):
        families.setdefault(without_split(top), {})[top] = split_named(top)
    family = max(families.values(), key=len, default={})
    is_nested = any(len(names) > 1 and names[0] in family for names in paths)
    is_plain = len(set(family.values())) > 1 and (is_nested or 2 * len(family) >= len(tops))
    return family if is_plain else {}


def _drop_wrappers(paths: list[list[str]], tops: list[str]) -> None:
    """Pass through `train/train/` and `train/images/`, if that is all that `train/` holds."""
    inside: dict[str, set[str]] = {}
    for top, names in zip(tops, paths, strict=True):
        inside.setdefault(top, set()).update(names[:1])
    for top, names in zip(tops, paths, strict=True):
        is_alone = names and len(inside[top]) == 1
        if is_alone and (names[0] == top or _CONTAINER.fullmatch(fold(names[0]))):
            del names[0]


def _classes(names: set[str], parent: str) -> set[str]:
    """Folders are classes, unless they are dates or most of them only store pictures."""
    dates = {name for name in names if _DATE.fullmatch(fold(name))}
    kinds = [_ALBUM, _SHARD, _STORAGE, _PART_OF_YEAR]
    kinds += [_NUMBERED] if _DATE.fullmatch(fold(parent)) else []
    storage = dates | {name for name in names for kind in kinds if kind.fullmatch(fold(name))}
    is_export = any(name.startswith("Photos from ") for name in dates)  # The rest are albums.
    if 2 * len(storage) > len(names) or is_export or _are_one_series(names):
        others = names
    else:  # Among other numbers, 2001 is no year.
        others = set() if all(map(str.isdigit, names)) else dates
    if others:
        message = "folders such as %s are not read as classes: set %s if they are"
        log.warning(message, some(sorted(others), 3), setting("folder_labels"))
    return names - others


def _are_one_series(names: set[str]) -> bool:
    """Whether they are shards, or differ only in a year, as `At sea 2019` and `At sea 2020` do."""
    first = min(names, default="")
    if all(name.isdigit() and len(name) == len(first) for name in names):
        return first.startswith("000")  # Classes start at 0 or 001; shards at 000 or 00001.
    return len(names) > 1 and len({re.sub(rf"(?<!\d){_YEAR}(?!\d)", "", n) for n in names}) == 1
