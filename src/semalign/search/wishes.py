"""From a query as a user gives it to one that can be ranked."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array
from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.index.index import Index
from semalign.index.segments.vectors import stacked
from semalign.search.records import Example, Query, Target, Wish

TARGETS: dict[Target, Modality] = {"images": "image", "texts": "text"}
MAX_QUERY_CHARACTERS = 10_000
MAX_EXAMPLES = 1000


def wish_of(index: Index, query: Query) -> tuple[Wish, Example | None]:
    """The wish; and its picture, if it asks by one picture and nothing else."""
    _check(index, query)
    target = TARGETS[query.target]
    allowed = index.catalogue.where(query.where) & index.shelf(target).present
    like, unlike = _rows(index, query.like), _rows(index, query.unlike)
    marked = np.concatenate([like, unlike])
    # A picture may find its own text, and not itself.
    allowed[marked[index.images.present[marked] == (target == "image")]] = False
    (liked, liked_texts), (unliked, unliked_texts) = (
        _examples(index, like),
        _examples(index, unlike),
    )
    example = None
    if query.image:
        example = (
            query.image if isinstance(query.image, Example) else example_of(index, query.image)
        )
        liked = stacked([liked, example.features])
    elif len(like) == 1:
        [item] = index.catalogue.items(like)
        example = Example(liked, item.perceptual_hash, item.digest)
    exclude = [words for words in query.exclude if words.strip()]
    text = query.text.strip()
    wish = Wish(text, exclude, liked, unliked, liked_texts, unliked_texts, target, allowed)
    is_one_picture = wish.modalities == ["image"] and len(liked) == 1 and not len(unlike)
    return wish, example if is_one_picture else None


def example_of(index: Index, picture: str | Path | bytes) -> Example:
    from semalign.media.facts import look_at

    source = picture if isinstance(picture, bytes) else str(picture)
    look, features = look_at(source), index.model.needed_encoder("image").transform([source])
    if isinstance(source, bytes):
        return Example(features, look, hashlib.sha256(source).hexdigest())
    return Example(features, look, file_digest(Path(source)))


def _check(index: Index, query: Query) -> None:
    if query.target not in TARGETS:
        raise InputError(f"target should be 'images' or 'texts', but is {query.target!r}")
    if not index.shelf(TARGETS[query.target]).present.any():
        raise InputError(f"the index holds no {query.target}")
    if sum(map(len, [query.text, *query.exclude])) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters")
    if len(query.like) + len(query.unlike) > MAX_EXAMPLES:
        raise InputError(f"the query has more than {MAX_EXAMPLES:,} examples")
    if both := set(query.like) & set(query.unlike):
        raise InputError(f"{min(both)!r} is both liked and unliked")


def _rows(index: Index, ids: Sequence[str]) -> Array:
    return np.array([index.catalogue.row(name) for name in dict.fromkeys(ids)], int)


def _examples(index: Index, rows: Array) -> tuple[Features, Features]:
    """An item stands for its picture, or for its text if it has none."""
    has_picture = index.images.present[rows]
    return index.images.features(rows[has_picture]), index.texts.features(rows[~has_picture])
