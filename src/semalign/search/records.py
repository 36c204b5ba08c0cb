"""What goes into a search, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from semalign.core.arrays import Array
from semalign.core.features import Features, Modality
from semalign.index.filters import Where

Target = Literal["images", "texts"]
Reason = Literal["caption", "picture", "both"]


@dataclass(frozen=True)
class Result:
    """One item found. docs/search.md says how each kind of search scores.

    >>> from semalign import Searcher
    >>> [result] = Searcher("data/index").search("round", k=1)
    >>> result.word_match, len(result.concepts)
    (1.0, 3)

    Attributes:
        score: What the results are ordered by. Higher is better.
        semantic: The part of it that comes from the model.
        word_match: The share of the query's words that the item itself has, from 0 to 1.
        image: The picture's file, if the item has one.
        text, label: All its captions, joined by spaces, and all its labels, joined by "|".
        concepts: The classes that the model finds likeliest, with their probabilities.
        columns: The item's filled cells in the source's other columns.
        probability: That it is what the words ask for; None unless `match` had words.
        reason: Whether it was found for its "caption" (or another field), its "picture" or "both".
    """

    id: str
    score: float
    semantic: float
    word_match: float
    image: str | None
    text: str
    label: str
    concepts: dict[str, float]
    columns: dict[str, str]
    probability: float | None = None
    reason: Reason | None = None


@dataclass(frozen=True)
class Example:
    """A picture to search by: one row of features, and what tells its copies."""

    features: Features
    perceptual_hash: bytes
    digest: str


@dataclass(frozen=True)
class Query:
    """What a user asks, as `Searcher.search` takes it. With nothing to look for, it browses."""

    text: str = ""
    exclude: Sequence[str] = ()
    image: str | Path | bytes | Example | None = None
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    where: Where | None = None
    target: Target = "images"
    method: str | None = None

    @property
    def browses(self) -> bool:
        return not (self.text or self.exclude or self.image or self.like or self.unlike)


@dataclass(frozen=True)
class Answer:
    """A page of results.

    Attributes:
        total: How many items pass the filters.
        matches: How many of the first are likely matches, where the method can tell.
        concepts: The query's likeliest classes.
    """

    results: list[Result]
    total: int
    matches: int | None = None
    concepts: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Wish:
    """A query with its examples looked up and encoded.

    Attributes:
        liked, unliked: The features of example pictures; there may be no rows.
        liked_texts, unliked_texts: Those of examples that are a text alone.
        target: What the ranked items are seen by.
        allowed: The mask of the rows that may be found.
    """

    text: str
    exclude: Sequence[str]
    liked: Features
    unliked: Features
    liked_texts: Features
    unliked_texts: Features
    target: Modality
    allowed: Array

    @property
    def modalities(self) -> list[Modality]:
        """Those that it asks in."""
        texts = self.text or self.exclude or len(self.liked_texts) or len(self.unliked_texts)
        asked: dict[Modality, object] = {
            "image": len(self.liked) or len(self.unliked),
            "text": texts,
        }
        return [modality for modality, given in asked.items() if given]


class Ranked(NamedTuple):
    """Rows of an index, best first, with the fields of their results."""

    rows: Array
    scores: Array
    semantic: Array
    word_match: Array
    probability: Array | None = None
    reasons: Sequence[Reason] | None = None
    matches: int | None = None
