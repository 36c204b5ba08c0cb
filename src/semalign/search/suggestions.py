"""The labels that a trained model, or the classes' names, suggest for an index's items."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks, dense, sample_rows, unit_rows
from semalign.core.errors import InputError
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.relevance.zero_shot import NameClassifier
from semalign.sources.dataset import MAX_CLASSES

NONE = "none of these"
PROMPTS = ("{}", "a photo of {}", "this is a photo of a {}.")
DECOYS = ("volcano", "violin", "satellite", "dentist", "wrench")
SAMPLE, EXAMPLES, BLOCK = 1000, 10_000, 8192

Rejections = Sequence[tuple[int, str]]
"""Rows, each with a label that it does not have."""


class Suggestion(NamedTuple):
    """A label for a row, with the probability that it is right, and the next likeliest class."""

    row: int
    label: str
    confidence: float
    runner_up: str


def learned(
    index: Index, classes: list[str], rejected: Rejections = (), examples: int = EXAMPLES
) -> NameClassifier:
    """Fit to the names and to about `examples` labelled pictures, shared evenly by the classes."""
    known = refusals(rejected, classes) | _examples(index, classes, examples // len(classes) + 1)
    rows = np.array([row for row in sorted(known) if index.images.present[row]], int)
    possible = np.array([known[row] for row in rows], bool).reshape(-1, len(classes))
    return _named(index, classes).learn(vectors_of(index, rows), possible)


def vectors_of(index: Index, rows: Array) -> Array:
    return dense(index.images.features(rows).euclidean()).astype(np.float32)


def by_names(index: Index, names: Sequence[str] = ()) -> list[Suggestion]:
    """For each picture, one of `names`, or else of the labels in use; or `NONE`."""
    classes = spelled_as_labels(index, names) or labels_in_use(index)
    if not classes:
        raise InputError("the source has no labels: name the classes, as in --classes cat,dog")
    if not index.images.present.any():
        raise InputError("the source has no picture to compare with the classes' names")
    unseen = sorted(set(classes) - set(index.catalogue.counts("label")))
    if unseen and not name_encoder(index.model):
        raise InputError(
            f"no picture has the label {unseen[0]!r}, and the model cannot compare names with "
            "pictures: label some, or choose an --encoder such as google/siglip-base-patch16-224"
        )
    classifier, found = learned(index, classes), []
    for rows, vectors in _pictures(index):
        verdicts = rows, classifier.probabilities(vectors), classifier.strangeness(vectors)
        found += [suggest(*one, classes) for one in zip(*verdicts, strict=True)]
    return found


def by_model(index: Index) -> list[Suggestion]:
    """For each item, what the trained model makes of its picture and its text; or `NONE`."""
    model, rows = index.model, np.arange(len(index))
    if not (classifier := model.classifier("image") or model.classifier("text")):
        raise InputError("the model learned no classes: name some, as in --classes cat,dog")
    shares = (model.probabilities(index.encoded(rows[part])) for part in blocks(len(rows), BLOCK))
    return [
        suggest(*one, model.classes, classifier.multilabel_)
        for one in zip(rows.tolist(), chain.from_iterable(shares), _strangeness(index), strict=True)
    ]


def suggest(
    row: int, shares: Array, strangeness: float, classes: list[str], multilabel: bool = False
) -> Suggestion:
    """The likeliest class, and with several labels every other that is likelier than not.

    The confidence is that of the least sure of them. `shares` take for granted that the item is
    of a known class, and `strangeness` is the probability that it is not.
    """
    order = np.argsort(-shares, kind="stable")
    count = max(1, int(np.sum(shares > 0.5))) if multilabel else 1
    names = [*(classes[number] for number in order[: count + 1]), ""]
    if strangeness > 0.5:
        return Suggestion(int(row), NONE, round(float(strangeness), 3), names[0])
    confidence = float(shares[order[count - 1]] * (1 - strangeness))
    return Suggestion(int(row), "|".join(names[:count]), round(confidence, 3), names[count])


def labels_in_use(index: Index) -> list[str]:
    labels = sorted(index.catalogue.counts("label"))
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"the source has {len(labels):,} labels and the limit is {MAX_CLASSES:,}: "
            "name some with --classes, or keep the commonest with --top-classes"
        )
    return labels


def spelled_as_labels(index: Index, names: Sequence[str]) -> list[str]:
    """Each name once, with "granny smith" as "Granny-Smith" if that label is in use."""
    labels = index.catalogue.counts("label")
    spellings = {_words(name): name for name in [*reversed(names), *labels]}
    return list(dict.fromkeys(n if n in labels else spellings[_words(n)] for n in names))


def name_encoder(model: Model) -> NeuralTextEncoder | None:
    """What reads words into the space of the model's pictures, whatever reads its captions."""
    image = model.encoder("image")
    return image.text_half() if isinstance(image, NeuralImageEncoder) else None


def _named(index: Index, classes: list[str]) -> NameClassifier:
    pictures = np.flatnonzero(index.images.present)
    sample = vectors_of(index, pictures[sample_rows(len(pictures), SAMPLE, seed=0)])
    if not (encoder := name_encoder(index.model)):
        return NameClassifier(np.zeros((len(classes), sample.shape[1]), np.float32), sample)
    texts = [prompt.format(_words(name)) for name in (*classes, *DECOYS) for prompt in PROMPTS]
    vectors = encoder.transform(texts).values.reshape(-1, len(PROMPTS), sample.shape[1])
    names, decoys = np.split(unit_rows(vectors.sum(axis=1)), [len(classes)])
    return NameClassifier(names, sample, decoys)


def _strangeness(index: Index) -> Array:
    """A classifier knows only its own classes, so their names and means say what lies outside."""
    model, strangeness = index.model, np.zeros(len(index))
    means = getattr(model.classifier("image"), "means_", None)
    if means is not None and index.images.present.any() and name_encoder(model):
        classifier = _named(index, model.classes)
        classifier.remember(means, np.eye(len(means), dtype=bool))
        for rows, vectors in _pictures(index):
            strangeness[rows] = classifier.strangeness(vectors)
    return strangeness


def _pictures(index: Index) -> Iterator[tuple[Array, Array]]:
    rows = np.flatnonzero(index.images.present)
    return ((rows[part], vectors_of(index, rows[part])) for part in blocks(len(rows), BLOCK))


def _examples(index: Index, classes: list[str], each: int) -> dict[int, Array]:
    """For at most `each` rows of a class, the mask of their labels."""
    labels, rows, codes = index.catalogue.column("label")
    masks: dict[int, Array] = {}
    for label in set(labels) & set(classes):
        members = rows[codes == labels.index(label)]
        for row in members[sample_rows(len(members), each, seed=0)].tolist():
            masks.setdefault(row, np.zeros(len(classes), bool))[classes.index(label)] = True
    return masks


def refusals(rejected: Rejections, classes: list[str]) -> dict[int, Array]:
    """For each row with a rejected label, the mask of the classes that are left."""
    masks: dict[int, Array] = {}
    for row, label in rejected:
        if label in classes:
            masks.setdefault(row, np.ones(len(classes), bool))[classes.index(label)] = False
    return masks


def _words(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.lower()).strip() or name
