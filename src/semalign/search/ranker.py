"""What every method of search offers, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Protocol, Self

import numpy as np

from semalign.core.arrays import Array
from semalign.core.features import Modality
from semalign.search.query import EncodedQuery

Reason = Literal["caption", "picture", "both", "text", "place", "name"]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows of an index, best first, with a value for each in every field that is not None.

    Attributes:
        scores, semantic, word_match, probability, reasons: As in a `Result`.
        matches: How many of the first are likely matches, where the method can tell.
        boxes, times: (k, 4) and (k,), each row's best region and best moment. NaN for none.
    """

    rows: Array
    scores: Array
    semantic: Array
    word_match: Array
    probability: Array | None = None
    reasons: Sequence[Reason | None] | None = None
    matches: int | None = None
    boxes: Array | None = None
    times: Array | None = None

    @classmethod
    def unscored(cls, rows: Array) -> Self:
        """Rows that are only listed."""
        zeros = np.zeros(len(rows))
        return cls(rows, scores=zeros, semantic=zeros, word_match=zeros)

    def take(self, positions: Array | slice) -> Self:
        """Some of the entries, in the order given."""
        taken = {name: values[positions] for name, values in self._columns().items()}
        return self._with(taken)

    def after(self, rows: Array) -> Self:
        """With some more rows in front, which get the top score and count as sure matches."""
        top = self.scores.max(initial=1)
        firsts = {"rows": rows, "scores": top, "semantic": top, "word_match": 0, "probability": 1}
        joined = {}
        for name, values in self._columns().items():
            first = firsts.get(name, None if name == "reasons" else np.nan)
            shape = (len(rows), *values.shape[1:])
            joined[name] = np.concatenate([np.full(shape, first), values])
        matches = None if self.matches is None else self.matches + len(rows)
        return replace(self._with(joined), matches=matches)

    def _columns(self) -> dict[str, Array]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: np.asarray(value, object if name == "reasons" else None)
            for name, value in values.items()
            if name != "matches" and value is not None
        }

    def _with(self, columns: dict[str, Any]) -> Self:
        if "reasons" in columns:
            columns["reasons"] = columns["reasons"].tolist()
        return replace(self, **columns)


class Ranker(Protocol):
    """One method of search over one index: `match`, or one that a project has trained."""

    title: str
    """A few words that name it for a user."""
    summary: str
    """A sentence on what it does."""

    def serves(self, asks: Modality, answers: Modality) -> bool:
        """Whether it can rank items by one modality, for a query in one."""

    def rank(self, query: EncodedQuery, k: int) -> Ranking:
        """The best `k` of the rows that the query allows."""
