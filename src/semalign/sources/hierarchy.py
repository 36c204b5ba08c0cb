"""What the folders above the pictures mean: splits, labels, or only where they are kept."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection

from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry
from semalign.sources.text import composed, first_few, normalised, option_name
from semalign.sources.tree import APPLE_LIBRARIES

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trainval", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "query", "eval", "evaluation", "holdout"), "test"),
    "database": "database",
}
_FILLERS = "sets?|data(?:set)?|images?|imgs?|split"
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_NAMES)})(?:{_FILLERS})?(?![a-z])")

_YEAR = r"(?:19|20)\d\d"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_BEFORE_YEAR = rf"{_MONTH}|spring|summer|autumn|fall|winter|photos?|pictures|pics|from|year|q?\d\d?"
_DATE = re.compile(  # 2019, 2020-07 Rome, Summer 2019, 14.07.20
    rf"(?:(?:{_BEFORE_YEAR})(?:st|nd|rd|th)?[\W_]*){{0,4}}?(?<!\d){_YEAR}(?:[01]\d(?:[0-3]\d)?)?"
    r"(?:[\W_年].*)?|\d\d([-._])\d\d\1\d\d(?:[\W_].*)?"
)
_MONTH_ALONE = re.compile(rf"(?:\d\d?[\W_]*)?{_MONTH}(?:[\W_]*\d\d?)?")  # 02 Feb
_NUMBERED = re.compile(r"\d\d?([\W_].*)?")  # 07 Rome
_ALBUM = re.compile(rf"[^\W\d_]+[\W_]+(?:{_DATE.pattern})")  # Italy 2019
_SHARD = re.compile(
    r"(?:shard|part|batch|chunk|fold|folder|set|split|train|image|data|dis[ck]|roll)s?[\W_]*\d+"
)
_CONTAINER = re.compile(r"images?|imgs?|photos?|pictures?|pics|data|jpegimages")
_STORAGE = re.compile(
    rf"{_CONTAINER.pattern}|dcim|[1-9]\d\d[a-z_][a-z\d_]{{4}}|camera( roll| uploads)?|screenshots"
    r"|downloads?|desktop|documents|whatsapp( images)?|(new|untitled) folder.*|misc|backups?"
    r"|(ex|im)ports?|originals|edited|thumb(nail)?s|raw|jpe?g|i?phone|scans|videos|movies"
)

Folders = list[str]
"""The names of the folders that lead to a file, from the top."""


def split_named(name: str) -> str:
    """The split in a name such as `seg_train`, `val2017` or `testImages.txt`, or ""."""
    splits = {SPLIT_NAMES[word] for word in _SPLIT_WORD.findall(normalised(name))}
    return splits.pop() if len(splits) == 1 else ""


def apply_folders(
    context: SourceContext, root: str, entries: list[Entry], has_labels: bool, is_takeout: bool
) -> None:
    """Give the entries the splits and labels that their folders name, where they have none.

    Whether folders are labels is judged by their names at a source's first scan, and kept in
    `context.decided`, so that labels do not come and go as folders are added.

    Args:
        root: The absolute path of the folder in which the entries' paths start.
        has_labels: A table gives labels, so folders give none unless the option says so.
        is_takeout: The folders are those of Google Photos: years and albums.
    """
    parents = dict.fromkeys(entry.image.rpartition("/")[0] for entry in entries)
    paths = [parent.split("/") if parent else [] for parent in parents]
    base = _base(paths, context.decided.get("top_folders", []))
    below = [path[len(base) :] if path[: len(base)] == base else [] for path in paths]
    top_folders = sorted({composed(path[0]) for path in below if path})
    splits, below = _without_splits(below)

    names = {path[0] for path in below if path and path[0].strip()}
    if context.options.folder_labels is not None:
        context.decided["folder_labels"] = context.options.folder_labels
        labels = names if context.options.folder_labels else set()
    elif has_labels:
        labels = set()
    else:
        labels = _label_folders(context, names, "/".join([root, *base]), is_takeout)
    if labels:
        context.decided["top_folders"] = top_folders

    meanings = dict(zip(parents, zip(splits, below, strict=True), strict=True))
    for entry in entries:
        split, path = meanings[entry.image.rpartition("/")[0]]
        entry.split = entry.split or split
        if path and path[0] in labels and not entry.labels:
            entry.labels = [composed(path[0]).replace("|", " ")]


def _base(paths: list[Folders], earlier_tops: Collection[str]) -> Folders:
    """The folder whose subfolders may be splits or labels.

    It is the one that holds those of the last scan, wherever they have moved. Otherwise it is
    the deepest that holds every picture, as after unpacking an archive.
    """
    holders: Counter[tuple[str, ...]] = Counter()
    known = set(earlier_tops)
    for path in paths if known else []:
        depths = [depth for depth, name in enumerate(path) if composed(name) in known]
        if depths:
            holders[tuple(path[: depths[0]])] += 1
    if holders:
        return list(max(holders, key=lambda holder: (holders[holder], -len(holder))))
    return list(os.path.commonprefix(paths))  # noqa: RUF071 (These are lists of names.)


def _without_splits(paths: list[Folders]) -> tuple[list[str], list[Folders]]:
    """Each path's split, named above or below the labels, and the path below a split's folder."""
    split_of = _top_splits(paths)
    if split_of:
        splits = [split_of.get(path[0], "") if path else "" for path in paths]
        return splits, _below_tops(paths)
    seconds = [normalised(path[1]) if len(path) > 1 else "" for path in paths]
    named = {SPLIT_NAMES.get(name) for name in seconds if name}
    are_splits = len(named) > 1 and None not in named
    return [SPLIT_NAMES.get(name, "") if are_splits else "" for name in seconds], paths


def _top_splits(paths: list[Folders]) -> dict[str, str]:
    """The split of each top folder that is one.

    A lone `train` may hold locomotives, and `test tube` has nothing to do with `bullet train`.
    So splits must be named alike, as `seg_train` and `seg_test` are.
    """
    tops = {path[0] for path in paths if path}
    if all(normalised(top) in SPLIT_NAMES for top in tops):
        return {top: SPLIT_NAMES[normalised(top)] for top in tops}
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for top in sorted(filter(split_named, tops)):
        rest_of_name = re.sub(rf"{_FILLERS}|[\W\d_]", "", _SPLIT_WORD.sub("", normalised(top)))
        families[rest_of_name][top] = split_named(top)
    family = max(families.values(), key=len, default={})
    has_several = len(set(family.values())) > 1
    has_subfolders = any(len(path) > 1 and path[0] in family for path in paths)
    is_majority = 2 * len(family) >= len(tops)
    return family if has_several and (has_subfolders or is_majority) else {}


def _below_tops(paths: list[Folders]) -> list[Folders]:
    """Drop the top folder, and `train/train/` or `train/images/` if that is all it holds."""
    children = defaultdict(set)
    for path in paths:
        if len(path) > 1:
            children[path[0]].add(path[1])

    def has_wrapper(path: Folders) -> bool:
        if len(path) < 2 or len(children[path[0]]) > 1:
            return False
        return path[1] == path[0] or bool(_CONTAINER.fullmatch(normalised(path[1])))

    return [path[2:] if has_wrapper(path) else path[1:] for path in paths]


def _label_folders(
    context: SourceContext, names: set[str], parent: str, is_takeout: bool
) -> set[str]:
    """Those of the folders in `parent` that are labels. Dates are none."""
    are_labels = context.decided.get("folder_labels")
    if are_labels is None:
        are_labels = not is_takeout and _look_like_classes(names, parent)
    labels = set()
    if are_labels and all(map(str.isdigit, names)):  # Among other numbers, 2001 is no year.
        labels = names
    elif are_labels:
        labels = {name for name in names if not _DATE.fullmatch(normalised(name))}
    context.decided.setdefault("folder_labels", bool(labels))
    if names - labels:
        context.notes.append(
            f"folders such as {first_few(sorted(names - labels), 3)} are not read as labels: "
            f"set {option_name('folder_labels')} if they are"
        )
    return labels


def _look_like_classes(names: set[str], parent: str) -> bool:
    """Whether at least half of the folders do more than store pictures."""
    if any(name.lower().endswith(APPLE_LIBRARIES) for name in [*parent.split("/"), *names]):
        return False
    if any(name.startswith("Photos from ") for name in names) or _are_one_series(names):
        return False
    patterns = [_DATE, _ALBUM, _SHARD, _STORAGE, _MONTH_ALONE]
    if _DATE.fullmatch(normalised(parent.rpartition("/")[2])):
        patterns.append(_NUMBERED)
    storage = {
        name for name in names for pattern in patterns if pattern.fullmatch(normalised(name))
    }
    return 2 * len(storage) <= len(names)


def _are_one_series(names: set[str]) -> bool:
    """Whether they are shards, or differ only in a year, as `At sea 2019` and `At sea 2020` do."""
    first = min(names, default="")
    if all(name.isdigit() and len(name) == len(first) for name in names):
        return first.startswith("000")  # Classes start at 0 or 001; shards at 000 or 00001.
    without_years = {re.sub(rf"(?<!\d){_YEAR}(?!\d)", "", name) for name in names}
    return len(names) > 1 and len(without_years) == 1
