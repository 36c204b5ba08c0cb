"""From ranked rows to what a user is shown."""

from collections.abc import Iterator, Sequence

from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.terms import subject
from semalign.lab.methods.items import Items
from semalign.search.records import Ranked, Result, Wish

TOP_CONCEPTS = 3
TABLE_FIELDS = ("id", "image", "text", "label", "score", "probability")


def results(index: Index, ranked: Ranked, start: int = 0) -> list[Result]:
    places, rows = range(start, len(ranked.rows)), ranked.rows[start:]
    likeliest = concepts(index.model, index.encoded(rows))
    return [
        Result(
            id=item.id,
            score=float(ranked.scores[place]),
            semantic=float(ranked.semantic[place]),
            word_match=float(ranked.word_match[place]),
            image=item.path or None,
            text=item.text,
            label="|".join(item.labels),
            concepts=classes,
            columns=dict(item.columns),
            probability=None if ranked.probability is None else float(ranked.probability[place]),
            reason=None if ranked.reasons is None else ranked.reasons[place],
        )
        for place, item, classes in zip(places, index.catalogue.items(rows), likeliest, strict=True)
    ]


def concepts(model: Model, items: Items) -> list[dict[str, float]]:
    """The likeliest classes of each item, by all that it has."""
    return [
        {model.classes[column]: float(smn[column]) for column in top_k(smn, TOP_CONCEPTS)}
        for smn in model.probabilities(items)
    ]


def query_concepts(model: Model, wish: Wish) -> dict[str, float]:
    """Those of its words, or else of its first example."""
    if wish.text:
        is_read = model.classifier("text") and (encoder := model.encoder("text"))
        if not (is_read and encoder.knows(subject(wish.text))):
            return {}
        return concepts(model, model.alone("text", model.text_features([subject(wish.text)])))[0]
    if len(wish.liked):
        return concepts(model, model.alone("image", wish.liked[:1]))[0]
    if len(wish.liked_texts):
        return concepts(model, model.alone("text", wish.liked_texts[:1]))[0]
    return {}


def table_of(found: Sequence[Result]) -> Iterator[list[object]]:
    """A header, and a row for each result."""
    others = list(dict.fromkeys(name for result in found for name in result.columns))
    yield [*TABLE_FIELDS, *(f"source_{name}" if name in TABLE_FIELDS else name for name in others)]
    for result in found:
        yield [*(getattr(result, name) for name in TABLE_FIELDS), *map(result.columns.get, others)]
