"""A query as a user gives it, and the same with its filters applied and its examples encoded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality, stacked
from semalign.index.filters import Where
from semalign.index.index import Index
from semalign.media.copies import PictureFile
from semalign.search.typed_filters import Understood, understand

Target = Literal["images", "texts"]
Sort = Literal["relevance", "newest", "oldest"]
TARGETS: dict[Target, Modality] = {"images": "image", "texts": "text"}
SORTS: tuple[Sort, ...] = ("relevance", "newest", "oldest")

MAX_QUERY_CHARACTERS = 10_000
MAX_EXCLUDED = 20
MAX_EXAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Example:
    """A picture to search by: one row of features, and its file, which tells its copies."""

    features: Features
    file: PictureFile


@dataclass(frozen=True)
class Query:
    """What a user asks, as `Searcher.search` takes it. With nothing to look for, it browses.

    Attributes:
        keeps_liked: The liked items come first, and are not left out.
    """

    text: str = ""
    exclude: Sequence[str] = ()
    image: str | Path | bytes | Example | None = None
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    where: Where | None = None
    target: Target = "images"
    method: str | None = None
    sort: Sort = "relevance"
    keeps_liked: bool = False

    @property
    def browses(self) -> bool:
        """Whether it only lists items."""
        return not (self.text or self.exclude or self.image or self.like or self.unlike)


@dataclass(frozen=True, eq=False)
class EncodedQuery:
    """What a ranker is given.

    Attributes:
        text, exclude: The words to find and to avoid, less those that became filters.
        liked, unliked: The features of example pictures; there may be no rows.
        liked_texts, unliked_texts: Those of examples that are a text alone.
        like_rows, unlike_rows: The examples that are items of the index.
        target: What the ranked items are seen by.
        filtered: The mask of the rows that pass the filters.
        allowed: The same without the examples, which are not found again.
        picture: The example, if the query is one picture and nothing else.
    """

    text: str
    exclude: Sequence[str]
    liked: Features
    unliked: Features
    liked_texts: Features
    unliked_texts: Features
    like_rows: Array
    unlike_rows: Array
    target: Modality
    filtered: Array
    allowed: Array
    picture: Example | None = None
    understood: Understood = field(default_factory=Understood)

    @property
    def modalities(self) -> list[Modality]:
        """Those that it asks in. There are none if it only lists items."""
        modalities: list[Modality] = []
        if len(self.liked) or len(self.unliked):
            modalities.append("image")
        if self.text or self.exclude or len(self.liked_texts) or len(self.unliked_texts):
            modalities.append("text")
        return modalities


def encode_query(index: Index, query: Query) -> EncodedQuery:
    """Check a query, apply its filters, and look up or encode its examples."""
    _check(index, query)
    understood, passes = understand(query.text, index.catalogue)
    exclude = [words for words in (*query.exclude, *understood.exclude) if words.strip()]
    if len(exclude) > MAX_EXCLUDED:
        raise InputError(f"the query leaves out more than {MAX_EXCLUDED} things")
    target = TARGETS[query.target]
    filtered = passes & index.catalogue.where(query.where) & index.vectors(target).present

    like_rows = _rows(index, query.like)
    unlike_rows = _rows(index, query.unlike)
    marked = np.concatenate([like_rows, unlike_rows])
    allowed = filtered.copy()
    # A picture may find its own text, and not itself.
    allowed[marked[index.images.present[marked] == (target == "image")]] = False

    liked, liked_texts = _features_of_examples(index, like_rows)
    unliked, unliked_texts = _features_of_examples(index, unlike_rows)
    example = None
    if query.image:
        example = encode_example(index, query.image)
        liked = stacked([liked, example.features])
    elif len(like_rows) == len(liked) == 1:
        [item] = index.catalogue.items(like_rows)
        file = PictureFile(item.path, item.digest, item.perceptual_hash, item.kind)
        example = Example(liked, file)
    is_alone = len(marked) + bool(query.image) == 1 and not (understood.text or exclude)
    return EncodedQuery(
        text=understood.text,
        exclude=exclude,
        liked=liked,
        unliked=unliked,
        liked_texts=liked_texts,
        unliked_texts=unliked_texts,
        like_rows=like_rows,
        unlike_rows=unlike_rows,
        target=target,
        filtered=filtered,
        allowed=allowed,
        picture=example if is_alone else None,
        understood=understood,
    )


def encode_example(index: Index, picture: str | Path | bytes | Example) -> Example:
    """Read and encode a picture to search by, from its path or its file's bytes."""
    if isinstance(picture, Example):
        return picture
    file = picture if isinstance(picture, bytes) else str(picture)
    encoder = index.encoders.needed("image")
    encoded = encoder.example(file)
    facts = encoded.facts
    features = encoder.features(encoded.embedding.vector[None])
    return Example(features, PictureFile(file, facts.digest, facts.perceptual_hash, facts.kind))


def _check(index: Index, query: Query) -> None:
    if query.target not in TARGETS:
        raise InputError(f"target should be 'images' or 'texts', but is {query.target!r}")
    if query.sort not in SORTS:
        raise InputError(f"sort should be one of {', '.join(SORTS)}, but is {query.sort!r}")
    if not index.vectors(TARGETS[query.target]).present.any():
        raise InputError(f"the index holds no {query.target}")
    if sum(map(len, [query.text, *query.exclude])) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters")
    if len(query.like) + len(query.unlike) > MAX_EXAMPLES:
        raise InputError(f"the query has more than {MAX_EXAMPLES:,} examples")
    both = set(query.like) & set(query.unlike)
    if both:
        raise InputError(f"{min(both)!r} is both liked and unliked")


def _rows(index: Index, ids: Sequence[str]) -> Array:
    return np.array([index.catalogue.row(item_id) for item_id in dict.fromkeys(ids)], int)


def _features_of_examples(index: Index, rows: Array) -> tuple[Features, Features]:
    """An item stands for its picture, or for its text if it has none."""
    has_picture = index.images.present[rows]
    return index.images.features(rows[has_picture]), index.texts.features(rows[~has_picture])
