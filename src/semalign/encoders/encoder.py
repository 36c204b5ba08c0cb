"""What every image encoder and every text encoder offers."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.features import Features
from semalign.encoders.store import Encoded, VectorStore, digest_of
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

STORED_BATCH, FRESH_BATCH = 8192, 16
TITLE = "encoding pictures"

Job: TypeAlias = tuple[str | bytes, str]
"""A picture's path or content, and the digest that it should have."""
Outcome: TypeAlias = Encoded | str
"""A picture's vector, or why it has none."""


class Batch(NamedTuple):
    """Some of the pictures given to `ImageEncoder.stream`, by their positions.

    Attributes:
        features: A row for each of `rows`.
        encoded: How many pictures were encoded for this batch, and not found in the store.
        faults: Why each of some other positions has no vector.
    """

    rows: Array
    features: Features
    encoded: int
    faults: dict[int, str]


class ImageEncoder(Estimator):
    """Turns images into features. The others in a call change a vector by rounding at most."""

    def transform(self, sources: Sequence[str | bytes]) -> Features:
        """A row per path or file content. An empty source is absent, and its row is zero."""
        values = None
        for batch in self.stream(sources, [_digest(source) for source in sources]):
            if batch.faults:
                raise InputError(batch.faults[min(batch.faults)])
            if values is None:
                values = np.zeros((len(sources), batch.features.values.shape[1]), np.float32)
            values[batch.rows] = batch.features.values
        if values is None:
            values = np.zeros((len(sources), self._settled()._width()), np.float32)
        return self._features(values, np.array([bool(source) for source in sources], bool))

    def stream(self, paths: Sequence[str | bytes], digests: Sequence[str]) -> Iterator[Batch]:
        """Stored vectors first, then fresh ones as they are made and stored.

        Each position with a path comes once, in a batch's `rows` or in its `faults`.
        """
        waiting: dict[str, list[int]] = {}
        for row, (path, digest) in enumerate(zip(paths, digests, strict=True)):
            if path:
                waiting.setdefault(digest, []).append(row)
        encoder, blank = self._settled(), []
        for found, encoded, faults in encoder._resolve(paths, waiting):
            placed = {row: one for digest, one in found.items() for row in waiting.pop(digest)}
            rows = sorted(placed)
            blank += [paths[row] for row in rows if placed[row].blank]
            vectors = [placed[row].vector for row in rows] or np.empty((0, encoder._width()))
            features = self._features(np.array(vectors, np.float32), np.ones(len(rows), bool))
            failed = {waiting[digest].pop(0): fault for digest, fault in faults.items()}
            yield Batch(np.array(rows, int), features, encoded, failed)
        _warn_of_blank_images(blank, sum(map(bool, paths)))

    def _resolve(
        self, paths: Sequence[str | bytes], waiting: dict[str, list[int]]
    ) -> Iterator[tuple[dict[str, Encoded], int, dict[str, str]]]:
        """Vectors, how many are fresh, and faults, until the caller has emptied `waiting`."""
        store, digests = VectorStore(self._identity()), list(waiting)
        for part in blocks(len(digests), STORED_BATCH):
            if stored := store.get(digests[part]):
                yield stored, 0, {}
        # Where a file fails, a copy of it gets its turn in the next round.
        while jobs := [(absolute(paths[rows[0]]), key) for key, rows in waiting.items() if rows]:
            workers = Workers.from_environment()
            where = " (on a Dask worker)" if workers.scheduler and len(jobs) > 1 else ""
            outcomes = zip((key for _, key in jobs), self._run(jobs, workers), strict=True)
            while done := dict(islice(outcomes, FRESH_BATCH)):
                fresh = {key: one for key, one in done.items() if isinstance(one, Encoded)}
                store.put(fresh)
                faults = {key: one + where for key, one in done.items() if isinstance(one, str)}
                yield fresh, len(fresh), faults

    def _run(self, jobs: list[Job], workers: Workers) -> Iterator[Outcome]:
        return workers.map_batches(self._encode, jobs, TITLE)

    def _encode(self, jobs: Sequence[Job]) -> list[Outcome]:
        """A worker's task."""
        pictures = [self._open(*job) for job in jobs]
        readable = [picture for picture in pictures if not isinstance(picture, str)]
        encoded = iter(self._describe(readable) if readable else [])
        return [one if isinstance(one, str) else next(encoded) for one in pictures]

    def _open(self, source: str | bytes, digest: str) -> "Image | str":
        """The picture, or its fault. The bytes that are decoded are the bytes that were hashed."""
        from semalign.media.decoding import UnreadableError

        name = "the image" if isinstance(source, bytes) else source
        try:
            content = _content(source)
            if digest_of(content) != digest:
                return f"{name} changed while it was read: run again"
            return self._decode(content)
        except OSError as error:
            return f"{name} cannot be opened: {error.strerror}"
        except UnreadableError as error:
            return f"{name} {error.complaint}"

    def _settled(self) -> Self:
        """This encoder, with nothing left that another machine could choose differently."""
        return self

    def _identity(self) -> str:
        """Everything but the picture that a vector depends on."""
        raise NotImplementedError

    def _decode(self, content: bytes) -> "Image":
        raise NotImplementedError

    def _describe(self, pictures: Sequence["Image"]) -> list[Encoded]:
        raise NotImplementedError

    def _width(self) -> int:
        raise NotImplementedError

    def _features(self, values: Array, present: Array) -> Features:
        raise NotImplementedError


class TextEncoder(Estimator):
    """Turns texts into features. A text's vector does not depend on the others in the call."""

    def fit(self, texts: Sequence[str]) -> Self:
        return self

    def transform(self, texts: Sequence[str]) -> Features:
        """A row per text. A blank text is absent, and its row is zero."""
        raise NotImplementedError

    def knows(self, text: str) -> bool:
        """Whether anything in the text means something to this encoder."""
        return True


def absolute(source: str | bytes) -> str | bytes:
    """A path that a cluster's workers find from their own working folders."""
    return source if isinstance(source, bytes) else str(Path(source).absolute())


def given_texts(texts: Sequence[str]) -> tuple[Array, list[str]]:
    """A mask of the texts that are not blank, and those texts."""
    present = np.array([bool(text.strip()) for text in texts], bool)
    return present, [text for text in texts if text.strip()]


def _content(source: str | bytes) -> bytes:
    return source if isinstance(source, bytes) else Path(source).read_bytes()


def _digest(source: str | bytes) -> str:
    try:
        return digest_of(_content(source)) if source else ""
    except OSError:
        return ""  # Its worker meets the same error, and names it.


def _warn_of_blank_images(blank: Sequence[str | bytes], total: int) -> None:
    if blank:
        logging.getLogger(__name__).warning(
            "%d of %d images are blank, so their features say nothing%s",
            len(blank),
            total,
            "" if isinstance(blank[0], bytes) else f"; the first is {blank[0]}",
        )
