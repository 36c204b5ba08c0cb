"""What all text networks share: a text longer than the window is read in chunks."""

import math
from collections.abc import Sequence

import numpy as np

from semalign.core.arrays import Array, blocks, unit_rows

MAX_CHUNKS = 16
"""Of a text with more chunks, only so many are read, spread evenly from its start to its end."""


class TextNetwork:
    """A pretrained network for texts.

    Args:
        window: The most tokens that the network reads at once.
        opening, closing: The special tokens that go before and after a text's own.
    """

    def __init__(self, window: int, opening: list[int], closing: list[int]) -> None:
        self.window = window
        self.opening = opening
        self.closing = closing

    def embed(self, texts: Sequence[str], batch_size: int) -> Array:
        """A unit vector for each text: the mean over chunks of equal length that fit the window."""
        chunks: list[list[int]] = []
        starts = []
        for text in texts:
            starts.append(len(chunks))
            chunks += self._chunks(text)
        batches = [self.embed_chunks(chunks[rows]) for rows in blocks(len(chunks), batch_size)]
        vectors = unit_rows(np.concatenate(batches))
        return unit_rows(np.add.reduceat(vectors, starts))

    def token_ids(self, text: str) -> list[int]:
        """A text's tokens, without special ones."""
        raise NotImplementedError

    def embed_chunks(self, chunks: list[list[int]]) -> Array:
        """A vector for each list of tokens, which fits the window and is not padded."""
        raise NotImplementedError

    def _chunks(self, text: str) -> list[list[int]]:
        ids = self.token_ids(text)
        room = self.window - len(self.opening) - len(self.closing)
        count = max(math.ceil(len(ids) / room), 1)
        pieces = np.array_split(ids, count)
        chosen = np.linspace(0, count - 1, min(count, MAX_CHUNKS), dtype=int)
        return [self.opening + pieces[number].tolist() + self.closing for number in chosen]


def special_tokens(bare: list[int], marked: list[int]) -> tuple[list[int], list[int]]:
    """The opening and closing tokens, from one text's tokens without and with them."""
    start = marked.index(bare[0])
    return marked[:start], marked[start + len(bare) :]
