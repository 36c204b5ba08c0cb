"""Incremental update of an index's rows: keep those of unchanged items, and write the rest.

An item whose content the index already holds, as after a rename or a new label, has its vectors
copied. The others take theirs from the encoder, which has just left them in its cache.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError
from semalign.core.features import Features, stacked
from semalign.core.files import FORMAT
from semalign.core.parts import Parts
from semalign.encoders.encoder import ImageEncoder
from semalign.encoders.store import Embedding, VectorStore
from semalign.index.encoders import Encoders
from semalign.index.header import Header
from semalign.index.index import Index
from semalign.index.item_table import fingerprint
from semalign.index.writer import SEGMENT_ROWS, Writer
from semalign.sources.items import Item

OnProgress: TypeAlias = Callable[[str, int, int], None]
"""Takes "encoding", "captions" or "reading text", how many are done, and their total."""

CAPTIONS_AT_ONCE = 512


def store_items(
    folder: Path,
    header: Header,
    items: Sequence[Item],
    old: Index | None,
    encoders: Encoders,
    on_progress: OnProgress | None = None,
) -> Index:
    """Make these items the index in `folder`, and give that new state."""
    writer = Writer(folder, items, encoders)
    same_rows = _rows_to_keep(old, header, items)
    kept = np.flatnonzero(same_rows >= 0)
    if old:
        writer.keep(kept, old.segments, same_rows[kept])

    changed = np.flatnonzero(same_rows < 0)
    root = (folder / header.root).resolve()
    for block in blocks(len(changed), SEGMENT_ROWS) if len(changed) else ():
        some = [items[row] for row in changed[block]]
        image, parts = _image_vectors(some, _reusable(old, header, "image"), encoders, root)
        text = _text_vectors(some, _reusable(old, header, "text"), encoders, on_progress)
        writer.add(changed[block], image, text, parts)
    header, segments = writer.commit(header)
    return Index.over(segments, encoders, folder, header)


def count_changes(old: Index | None, items: Sequence[Item]) -> Counter[str]:
    """How many items are added, updated, removed and unchanged, by their ids."""
    before = dict(old.catalogue.field("id", "fingerprint")) if old else {}
    changes: Counter[str] = Counter()
    for item in items:
        if item.id not in before:
            changes["added"] += 1
        elif before[item.id] == fingerprint(item):
            changes["unchanged"] += 1
        else:
            changes["updated"] += 1
    changes["removed"] = len(before) - changes["unchanged"] - changes["updated"]
    return changes


def has_vectors_of(old: Index | None, header: Header, modality: str) -> bool:
    """Whether an index's vectors in one modality came from the encoder that a header names."""
    name = f"{modality}_encoder"
    return bool(old and old.sources[0].header.fingerprints[name] == header.fingerprints[name])


def _reusable(old: Index | None, header: Header, modality: str) -> Index | None:
    return old if has_vectors_of(old, header, modality) else None


def _rows_to_keep(old: Index | None, header: Header, items: Sequence[Item]) -> Array:
    """For each item, the old row that stores just what it would store now, or -1."""
    if not (old and has_vectors_of(old, header, "image") and has_vectors_of(old, header, "text")):
        return np.full(len(items), -1)
    is_outdated = old.encoders.is_joint and not old.images.has_rivals
    if is_outdated or old.sources[0].header.format < FORMAT:
        return np.full(len(items), -1)
    stored = old.catalogue.field("id", "path", "fingerprint")
    row_of = {fields: row for row, fields in enumerate(stored)}
    return np.array([row_of.get((item.id, item.path, fingerprint(item)), -1) for item in items])


def _old_rows(items: Sequence[Item], old: Index | None, field: str) -> Array:
    """For each item, an old row that has the same "digest" or the same "text", or -1."""
    row_of = {}
    if old:
        same_content = old.catalogue.rows_of_digests([item.digest for item in items])
        rows = np.union1d(same_content, old.catalogue.rows_of_ids([item.id for item in items]))
        for row, item in zip(rows, old.catalogue.stored_items(rows), strict=True):
            row_of[getattr(item, field)] = row
    row_of.pop("", None)
    return np.array([row_of.get(getattr(item, field), -1) for item in items], int)


def _image_vectors(
    items: Sequence[Item], old: Index | None, encoders: Encoders, root: Path
) -> tuple[Features, Parts]:
    old_rows = _old_rows(items, old, "digest")
    has_file = np.array([bool(item.path) for item in items], bool)
    lone = np.flatnonzero(~has_file)
    copied = np.flatnonzero(has_file & (old_rows >= 0))
    fresh = np.flatnonzero(has_file & (old_rows < 0))

    features = [Features.blank(np.zeros(len(lone), bool))]
    parts = [Parts.none(len(lone))]
    if old and len(copied):
        features.append(old.images.features(old_rows[copied]))
        parts.append(old.images.parts(old_rows[copied]))
    if len(fresh):
        encoder = encoders.needed("image")
        embeddings = _embeddings([items[row] for row in fresh.tolist()], encoder, root)
        features.append(encoder.features(np.array([one.vector for one in embeddings])))
        parts += [one.parts for one in embeddings]
    order = np.concatenate([lone, copied, fresh]).argsort()
    return stacked(features)[order], Parts.joined(parts)[order]


def _embeddings(items: list[Item], encoder: ImageEncoder, root: Path) -> list[Embedding]:
    """From the vector store; or from the files again, if the store has lost them."""
    found = VectorStore(encoder.settled().identity()).get([item.digest for item in items])
    lost = {str(root / item.path): item.digest for item in items if item.digest not in found}
    for file in encoder.read(list(lost)):
        if file.embedding is None or file.facts.digest != lost[file.path]:
            raise InputError(f"{file.path} changed while it was read: run again")
        found[file.facts.digest] = file.embedding
    return [found[item.digest] for item in items]


def _text_vectors(
    items: Sequence[Item], old: Index | None, encoders: Encoders, on_progress: OnProgress | None
) -> Features:
    old_rows = _old_rows(items, old, "text")
    has_text = np.array([bool(item.text) for item in items], bool)
    silent = np.flatnonzero(~has_text)
    copied = np.flatnonzero(old_rows >= 0)
    fresh = np.flatnonzero(has_text & (old_rows < 0))

    features = [Features.blank(np.zeros(len(silent), bool))]
    if old and len(copied):
        features.append(old.texts.features(old_rows[copied]))
    for block in blocks(len(fresh), CAPTIONS_AT_ONCE) if len(fresh) else ():
        if on_progress:
            on_progress("captions", block.start, len(fresh))
        features.append(encoders.text_features([items[row].text for row in fresh[block]]))
    return stacked(features)[np.concatenate([silent, copied, fresh]).argsort()]
