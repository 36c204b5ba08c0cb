"""Reading the text in those pictures of an index whose vectors suggest that they have some.

Looking for text costs several times as much as encoding a picture, so a zero-shot classifier
chooses: a picture is read if it, or one of its regions, is clearly nearer to a kind of writing
than to any other subject.
"""

from collections.abc import Callable, Container, Sequence

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.cache import Cache
from semalign.core.errors import InputError
from semalign.encoders.workers import Workers
from semalign.index.index import Index
from semalign.media.formats import UnreadableError
from semalign.media.printed_text import MODELS, READ_SIDE, printed_text
from semalign.sources.items import Item

WRITING = ("receipt", "document", "screenshot", "sign", "handwriting", "poster", "text", "page")
OTHER_SUBJECTS = ("people", "animal", "vehicle", "food", "room", "landscape", "building", "plant")
MARGIN = 0.045
"""How far the best cosine with `WRITING` must lie above the best with `OTHER_SUBJECTS`.

About one everyday photograph in twenty passes it. A receipt has twice as much.
"""

BLOCK_ROWS = 2048
PHASE = "reading text"

_cache = Cache("printed", (MODELS, READ_SIDE))


def read_printed_text(
    index: Index, skip: Container[str], on_progress: Callable[[str, int, int], None] | None = None
) -> dict[str, str]:
    """The text in the index's pictures, by digest. Those without any are left out.

    Each picture's text is cached as soon as it is read, so an interrupted run loses nothing.

    Args:
        skip: The digests of pictures that were looked at before.
        on_progress: Called with the phase, the number of pictures read, and the number to read.
    """
    rows = np.flatnonzero([digest not in skip for digest in index.catalogue.digests()])
    rows = rows[index.images.present[rows]]
    if not (len(rows) and index.encoders.is_joint):
        return {}
    items = index.catalogue.items(rows[suggests_text(index, rows)])
    pictures = {item.digest: item for item in items if item.kind == "picture"}
    texts = {digest: text.decode() for digest, text in _cache.get(list(pictures)).items()}
    unread = [item for digest, item in pictures.items() if digest not in texts]
    results = Workers.from_environment().map(_read, unread, PHASE, batch=1)
    for done, (item, text) in enumerate(zip(unread, results, strict=True), 1):
        if text is not None:
            texts[item.digest] = text
            _cache.put({item.digest: text.encode()})
        elif index.sources[0].is_offline:
            raise InputError(f"{index.source} went offline: plug it in and run again")
        if on_progress:
            on_progress(PHASE, done, len(unread))
    return {digest: text for digest, text in texts.items() if text}


def forget_printed_text(digests: Sequence[str]) -> None:
    """Remove the text of deleted pictures from the cache."""
    _cache.delete(digests)


def suggests_text(index: Index, rows: Array) -> Array:
    """The mask of those rows that have a vector like writing. It needs a joint encoder."""
    prompts = [f"a photo of {subject}" for subject in WRITING + OTHER_SUBJECTS]
    directions = index.encoders.text_features(prompts).values

    def is_writing(vectors: Array) -> Array:
        writing, others = np.split(vectors @ directions.T, [len(WRITING)], axis=1)
        return writing.max(axis=1) > others.max(axis=1) + MARGIN

    masks = []
    for block in blocks(len(rows), BLOCK_ROWS):
        mask = is_writing(index.images.features(rows[block]).values)
        parts = index.images.parts(rows[block])
        if parts.counts.any():
            owners = np.repeat(np.arange(len(mask)), parts.counts)
            mask[owners[is_writing(parts.vectors())]] = True
        masks.append(mask)
    return np.concatenate(masks)


def _read(item: Item) -> str | None:
    """A picture's text. None if its file has gone or changed, which the next scan finds."""
    from semalign.media.decoding import decode
    from semalign.media.reading import current_digest

    try:
        picture = decode(item.path, READ_SIDE)
    except UnreadableError:
        return None
    return printed_text(picture) if current_digest(item.path) == item.digest else None
