"""From ranked rows to what a user is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.terms import subject
from semalign.search.query import EncodedQuery
from semalign.search.ranker import Ranking, Reason
from semalign.search.trained import trained_model
from semalign.search.typed_filters import Understood
from semalign.sources.items import MediaKind

TOP_CONCEPTS = 3
TABLE_FIELDS = ("id", "image", "text", "label", "score", "probability")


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
        image: The item's file, if it has one.
        text, label: All its captions, joined by spaces, and all its labels, joined by "|".
        concepts: The classes that a trained model finds likeliest, with their probabilities.
        columns: The item's filled cells in the source's other columns, and its metadata.
        probability: That it shows what the words ask for; None unless `match` can tell.
        reason: What it was found for, where `match` had words.
        box: The left, top, right and bottom of its best region, from 0 to 1.
        time: Its best moment, in seconds into a video.
        offline: Whether its source is out of reach, as on an unplugged disk.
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
    kind: MediaKind = "picture"
    box: tuple[float, ...] | None = None
    time: float | None = None
    offline: bool = False


@dataclass(frozen=True)
class Answer:
    """A page of results.

    Attributes:
        total: How many items pass the filters.
        matches: How many of the first are likely matches, where the method can tell.
        concepts: The query's likeliest classes.
        understood: What its typed words were taken for.
    """

    results: list[Result]
    total: int
    matches: int | None = None
    concepts: dict[str, float] = field(default_factory=dict)
    understood: Understood = field(default_factory=Understood)


def results(index: Index, ranking: Ranking) -> list[Result]:
    """A result for each row of a ranking."""
    offline = {str(source.path) for source in index.sources if source.is_offline}
    model = trained_model(index)
    probabilities = model.class_probabilities(index, ranking.rows) if model else None
    found = []
    for position, item in enumerate(index.catalogue.items(ranking.rows)):
        box = _entry(ranking.boxes, position)
        found.append(
            Result(
                id=item.id,
                score=float(ranking.scores[position]),
                semantic=float(ranking.semantic[position]),
                word_match=float(ranking.word_match[position]),
                image=item.path or None,
                text=item.text,
                label="|".join(item.labels),
                concepts=_likeliest(index, probabilities, position),
                columns=dict(item.columns),
                probability=_entry(ranking.probability, position),
                reason=ranking.reasons[position] if ranking.reasons else None,
                kind=item.kind,
                box=None if box is None else tuple(round(edge, 4) for edge in box),
                time=_entry(ranking.times, position),
                offline=item.source in offline,
            )
        )
    return found


def query_concepts(index: Index, query: EncodedQuery) -> dict[str, float]:
    """The likeliest classes of its words, or else of its first example."""
    model = trained_model(index)
    if not model:
        return {}
    probabilities = None
    if query.text:
        words = subject(query.text)
        encoder = index.encoders.text
        if model.classifies("text") and encoder and encoder.knows(words):
            probabilities = model.probabilities("text", encoder.transform([words]))
    elif len(query.liked):
        probabilities = model.probabilities("image", query.liked[:1])
    elif len(query.liked_texts):
        probabilities = model.probabilities("text", query.liked_texts[:1])
    return _likeliest(index, probabilities, 0)


def table_of(found: Sequence[Result]) -> Iterator[list[object]]:
    """A header, and a row for each result."""
    others = list(dict.fromkeys(name for result in found for name in result.columns))
    yield [*TABLE_FIELDS, *(f"source_{name}" if name in TABLE_FIELDS else name for name in others)]
    for result in found:
        yield [*(getattr(result, name) for name in TABLE_FIELDS), *map(result.columns.get, others)]


def _likeliest(index: Index, probabilities: Array | None, position: int) -> dict[str, float]:
    if probabilities is None or index.model is None:
        return {}
    classes = index.model.record.classes
    own = probabilities[position]
    return {classes[column]: float(own[column]) for column in top_k(own, TOP_CONCEPTS)}


def _entry(values: Array | None, position: int) -> Any:
    """A number or a list of them, or None where there is none."""
    if values is None or np.isnan(values[position]).any():
        return None
    return values[position].tolist()
