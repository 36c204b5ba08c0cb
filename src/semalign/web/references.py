"""Names for items that still find them after their files have moved.

A reference is `ID@DIGEST`, with the start of the file's digest. It never leads to another picture
that has taken the id. It ends in `~` if the library held identical files when it was made: such a
reference cannot tell its own file, moved, from a twin, so an edit or an export does not follow it.
Every route that takes an id also takes a reference.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from semalign.core.errors import InputError
from semalign.index.catalogue import Catalogue
from semalign.sources.items import Item

DIGITS = 16
TWIN_MARK = "~"
_SUFFIX = re.compile(rf"@([0-9a-f]{{{DIGITS}}})({TWIN_MARK}?)\Z")


def reference(item: Item) -> str:
    """The reference to an item's content. A text that stands alone has only its id."""
    return f"{item.id}@{item.digest[:DIGITS]}" if item.path and item.digest else item.id


def references(catalogue: Catalogue, items: Sequence[Item]) -> list[str]:
    """The references to some items, which say whether each has identical twins."""
    digests = {item.digest for item in items if item.path and item.digest}
    rows = catalogue.rows_of_digests(digests)
    copies: Counter[str] = Counter()
    if len(rows) > len(digests):
        copies.update(item.digest for item in catalogue.items(rows))
    return [reference(item) + TWIN_MARK * (copies[item.digest] > 1) for item in items]


def id_in(name: str) -> str:
    """The id that a reference was made with."""
    return _SUFFIX.sub("", name)


def locate(catalogue: Catalogue, names: Collection[str], any_twin: bool = False) -> dict[str, int]:
    """The row of each id or reference, in their order. Those that lead nowhere are left out.

    Args:
        any_twin: Whether an identical file will do, as it does for an example or a thumbnail.
    """
    names = dict.fromkeys(names)
    rows = catalogue.rows_of_ids({*names, *map(id_in, names)}).tolist()
    items = catalogue.items(rows)
    found = {}
    for row, item in zip(rows, items, strict=True):
        for name in (item.id, reference(item), reference(item) + TWIN_MARK):
            found[name] = row
    found |= _moved(catalogue, [name for name in names if name not in found], any_twin)
    return {name: found[name] for name in names if name in found}


def require_rows(catalogue: Catalogue, names: Collection[str], any_twin: bool = False) -> list[int]:
    """The distinct rows of some ids or references, all of which must lead somewhere."""
    rows = locate(catalogue, names, any_twin)
    for name in names:
        if name not in rows:
            raise InputError(f"no item in the library has the id {id_in(name)[:200]!r} now")
    return list(dict.fromkeys(rows.values()))


def _moved(catalogue: Catalogue, names: Sequence[str], any_twin: bool) -> dict[str, int]:
    """Find references by their digests alone."""
    starts = {}
    for name in names:
        suffix = _SUFFIX.search(name)
        if suffix and (any_twin or not suffix[2]):
            starts[name] = suffix[1]
    if not starts:
        return {}
    wanted = set(starts.values())
    holders = defaultdict(list)
    for row, digest in enumerate(catalogue.digests()):
        if digest[:DIGITS] in wanted:
            holders[digest[:DIGITS]].append(row)
    return {
        name: holders[start][0]
        for name, start in starts.items()
        if len(holders[start]) == 1 or (holders[start] and any_twin)
    }
