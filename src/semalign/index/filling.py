"""Getting each item of a source its place in an index: the old one, or one with new vectors."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.features import Features
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.segments.table import fingerprint
from semalign.index.segments.vectors import stacked
from semalign.index.writer import SEGMENT_ROWS, Writer

OnProgress: TypeAlias = Callable[[str, int, int], None]
"""Takes "reading" or "encoding", the pictures done, and their total."""

FIRST_SHOWN_AFTER = 2
"""Seconds. The wait doubles each time, up to `LONGEST_WAIT`."""
LONGEST_WAIT = 60


def fill(
    writer: Writer, old: Index | None, model: Model, root: Path, on_progress: OnProgress | None
) -> Counter[str]:
    """Place every item that can be encoded, and count the changes."""
    count = len(writer.items)
    changes, waiting = (
        _reuse(writer, old, model) if old else (Counter(added=count), np.arange(count))
    )
    has_picture = np.array([bool(writer.items[row].path) for row in waiting.tolist()], bool)
    lone = waiting[~has_picture]
    _add(writer, model, lone, Features.blank(np.zeros(len(lone), bool)))
    if has_picture.any():
        chunks = _encoded(writer, model, waiting[has_picture], root, changes, on_progress)
        for rows, image, is_last in chunks:
            _add(writer, model, rows, image)
            if on_progress and not is_last:
                writer.commit(model, old, whole=False)
    return changes


def _reuse(writer: Writer, old: Index, model: Model) -> tuple[Counter[str], Array]:
    """Place the items whose pictures `old` has encoded. Gives the changes, and the other rows."""
    stored = old.catalogue.field("id", "fingerprint", "path", "digest")
    by_id = {name: row for row, (name, *_) in enumerate(stored)}
    by_digest = {digest: row for row, (*_, digest) in enumerate(stored) if digest}
    same_images, same_texts = (
        old.header.fingerprints[part] == model.fingerprints[part]
        for part in ("image_encoder", "text_encoder")
    )
    changes: Counter[str] = Counter()
    kept, copied, waiting = {}, {}, []
    for row, item in enumerate(writer.items):
        before = by_id.get(item.id)
        is_same = before is not None and stored[before][1] == fingerprint(item)
        changes["unchanged" if is_same else "added" if before is None else "updated"] += 1
        is_in_place = is_same and before is not None and stored[before][2] == item.path
        if is_in_place and same_images and same_texts and old.header.format > 1:
            kept[row] = by_id[item.id]
        elif same_images and item.digest in by_digest:
            copied[row] = by_digest[item.digest]
        else:
            waiting.append(row)
    changes["removed"] = len(stored) - changes["unchanged"] - changes["updated"]
    writer.keep(np.fromiter(kept, int), old.layout, np.fromiter(kept.values(), int))
    rows, old_rows = np.fromiter(copied, int), np.fromiter(copied.values(), int)
    for block in blocks(len(rows), SEGMENT_ROWS) if copied else ():
        items = [writer.items[row] for row in rows[block]]
        text = old.texts_for(items, old_rows[block], model) if same_texts else None
        _add(writer, model, rows[block], old.images.features(old_rows[block]), text)
    return changes, np.array(waiting, int)


def _encoded(
    writer: Writer,
    model: Model,
    rows: Array,
    root: Path,
    changes: Counter[str],
    on_progress: OnProgress | None,
) -> Iterator[tuple[Array, Features, bool]]:
    """Chunks of rows with their features: a segment's worth, or all that a watcher may now see."""
    items = [writer.items[row] for row in rows]
    paths, digests = [str(root / item.path) for item in items], [item.digest for item in items]
    batches, done, wait, since = [], 0, FIRST_SHOWN_AFTER, time.monotonic()
    for batch in model.needed_encoder("image").stream(paths, digests):
        batches.append(batch)
        done += len(batch.rows) + len(batch.faults)
        changes["encoded"] += batch.encoded
        writer.header.skipped += batch.faults.values()
        if on_progress:
            on_progress("encoding", done, len(rows))
        is_due = on_progress and time.monotonic() - since > wait
        if is_due or done == len(rows) or sum(len(b.rows) for b in batches) >= SEGMENT_ROWS:
            places = np.concatenate([np.asarray(batch.rows, int) for batch in batches])
            features, batches = stacked([batch.features for batch in batches]), []
            yield rows[places], features, done == len(rows)
            wait, since = min(2 * wait, LONGEST_WAIT), time.monotonic()


def _add(
    writer: Writer, model: Model, rows: Array, image: Features, text: Features | None = None
) -> None:
    if text is None:
        text = model.text_features([writer.items[row].text for row in rows])
    writer.add(rows, image, text)
