"""The model of an index that was given none: a pretrained encoder, and what the source teaches."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.digests import short_digest
from semalign.core.estimator import Estimator
from semalign.core.features import MODALITIES, Features
from semalign.core.files import write_tree
from semalign.core.labels import is_multilabel
from semalign.core.registry import CLASSIFIERS, MAIN_METHODS
from semalign.index.destination import copy_model
from semalign.index.index import Index
from semalign.index.manifest import CORE, Manifest
from semalign.index.model import Model
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import method_class

TRAINING_ROWS = 5000
MAX_CLASSES = 200
MIN_CLASS_SIZE = 5


def untaught_model(encoder: str | None, folder: Path) -> Model:
    from semalign.encoders.neural import NeuralImageEncoder

    image = (NeuralImageEncoder(model=encoder) if encoder else NeuralImageEncoder()).pinned()
    parts = {"image_encoder": image, "text_encoder": image.text_half()}
    return _stored(parts, [], "", folder)


def taught_model(index: Index) -> Model:
    """Fit classifiers and methods on the index's labels, unless its model has done so already."""
    classes, rows, labels = _examples(index)
    items = index.catalogue.stored_items(rows)
    lesson = short_digest([classes, sorted((i.digest, i.captions, i.labels) for i in items)])
    if lesson == index.model.manifest.lesson:
        return index.model
    parts = {f"{modality}_encoder": index.model.encoder(modality) for modality in MODALITIES}
    groups = np.unique([item.key for item in items], return_inverse=True)[1]
    views = []
    for modality, features in zip(MODALITIES, _features(index, rows), strict=True):
        smn = np.ones(labels.shape) / max(len(classes), 1)
        if features.values.size and labels[features.present].any(axis=0).sum() > 1:
            parts[f"{modality}_classifier"] = classifier = CLASSIFIERS["logistic"].cls()
            smn = classifier.fit_transform(features, labels, groups)
        views.append(View(features, smn))
    training = Training(views[0], views[1], labels, groups, is_multilabel(labels))
    for name in (*MAIN_METHODS, "zero_shot"):
        if not (method := method_class(name)()).unmet(training):
            parts[f"methods/{name}"] = method.train(training)
    return _stored(parts, classes, lesson, index.folder)


def _examples(index: Index) -> tuple[list[str], Array, Array]:
    """The common labels, a sample of the rows that have one, and those rows' label matrix."""
    names, rows, codes = index.catalogue.column("label")
    common = Counter(codes.tolist()).most_common(MAX_CLASSES)
    kept = sorted((code for code, size in common if size >= MIN_CLASS_SIZE), key=names.__getitem__)
    kept = kept if len(kept) > 1 else []
    chosen = np.unique(rows[np.isin(codes, kept)])
    chosen = chosen[sample_rows(len(chosen), TRAINING_ROWS, seed=0)]
    labels = np.zeros((len(chosen), len(kept)), bool)
    for column, code in enumerate(kept):
        labels[:, column] = np.isin(chosen, rows[codes == code])
    return [names[code] for code in kept], chosen, labels


def _features(index: Index, rows: Array) -> tuple[Features, Features]:
    """Where there is no caption, texts still lie in the space of a joint encoder."""
    image, text = index.images.features(rows), index.texts.features(rows)
    if text.values.shape[1]:
        return image, text
    absent = np.zeros(len(rows), bool)
    is_joint = index.model.encoder("text") is not None
    return image, image.keeping(absent) if is_joint else replace(text, present=absent)


def _stored(
    parts: Mapping[str, Estimator | None], classes: list[str], lesson: str, folder: Path
) -> Model:
    methods = [name.removeprefix("methods/") for name in parts if name not in CORE]
    with TemporaryDirectory() as name:
        draft = Path(name)
        for part, estimator in (dict.fromkeys(CORE) | dict(parts)).items():
            path = draft / f"{part}.npz"
            estimator.save(path) if estimator else write_tree(path, None)
        return copy_model(Model(draft, Manifest.of(draft, classes, methods, {}, lesson)), folder)
