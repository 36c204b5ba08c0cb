"""The `Match` of an index, which is stored with it so that a search encodes only its own words."""

from collections import Counter
from collections.abc import Sequence
from copy import copy

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.digests import short_digest
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.terms import STOP_WORDS, terms
from semalign.relevance.match import Match
from semalign.sources.items import Item

PICTURES, COMMON, WORDS = 1000, 200, 32


def is_joint(model: Model) -> bool:
    """Whether one pretrained network reads its pictures and its texts."""
    image, text = (getattr(model.encoder(side), "model", None) for side in ("image", "text"))
    return image is not None and image == text


def calibrated(index: Index, earlier: Index | None) -> Match:
    """Of the work that an earlier state of the index did, only what is out of date is redone."""
    same = earlier and earlier.header.fingerprints.get("text_encoder")
    is_usable = earlier is index or same == index.model.fingerprints["text_encoder"]
    if not (match := copy(earlier.match) if earlier and is_usable else None):
        match = Match()
        if is_joint(index.model):
            match.read_common_words(lambda texts: index.model.text_features(texts).values)
    vars(match)["pictures_"] = len(rows := described_pictures(index))
    rows = rows[sample_rows(len(rows), PICTURES, seed=0)]
    items = index.catalogue.stored_items(rows)
    said = [(item.digest, item.captions, item.labels) for item in items]
    lesson = short_digest([index.model.fingerprints["image_encoder"], said])
    if vars(match).get("lesson_") != lesson:
        match.fit(index.images.features(rows).euclidean(), _common_words(items))
        vars(match)["lesson_"] = lesson
    return match


def current_match(index: Index) -> Match:
    """The stored one, unless edits have changed the number of described pictures by a fifth."""
    before = vars(index.match).get("pictures_", -1) if index.match else -1
    is_near = abs(len(described_pictures(index)) - before) <= before / 5
    return index.match if is_near else calibrated(index, index)


def described_pictures(index: Index) -> Array:
    rows = index.catalogue.described()
    return rows[index.images.present[rows]]


def _common_words(items: Sequence[Item]) -> Array:
    """(items, words): which of some common words each holds."""
    held = [set(terms(" ".join([*item.captions, *item.labels]))) - STOP_WORDS for item in items]
    usage = Counter(term for found in held for term in sorted(found))
    common = [term for term, count in usage.most_common(COMMON) if count >= 3]
    words = [common[place] for place in sample_rows(len(common), WORDS, seed=0)]
    return np.array([[word in found for word in words] for found in held], np.float32)
