"""Fit one modality's classifier, and give every item its semantic multinomial."""

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.core.files import read_json, read_tree, write_tree
from semalign.core.registry import CLASSIFIERS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.lab.semantics.names import prompts


def main(params: Params, modality: Modality) -> None:
    features, training = Features.load(paths.features(modality)), read_tree(paths.TRAINING)
    rows, labels = training["rows"], training["labels"]
    learned = labels[features.present[rows]].any(axis=0).sum() > 1
    if not learned:
        smn = np.ones((len(features), labels.shape[1])) / labels.shape[1]
        training_smn = smn[rows]
        write_tree(paths.classifier(modality), None)
    else:
        hints = _hints_from_texts(rows, labels) if modality == "image" else None
        names = _class_names(features) if params.class_names else None
        classifier = params.build(CLASSIFIERS[params.classifier].cls, params.classifier)
        out_of_fold = classifier.fit_transform(
            features[rows], labels, training["groups"], training["multilabel"], hints, names
        )
        smn = classifier.transform(features)
        training_smn = out_of_fold if params.out_of_fold else smn[rows]
        classifier.save(paths.classifier(modality))
    about = {"present": features.present, "space": features.space, "learned": learned}
    write_tree(paths.smn(modality), {"all": smn, "training": training_smn, **about})


def _hints_from_texts(rows: Array, labels: Array) -> Array:
    """Each training item's text SMN, or its labels where it has none."""
    texts = read_tree(paths.smn("text"))
    return np.where(texts["present"][rows, None] & texts["learned"], texts["training"], labels)


def _class_names(features: Features) -> Array:
    """The vectors of the classes' names, in the space of these features."""
    from semalign.encoders.encoder import TextEncoder

    if features.space and read_tree(paths.encoder("text")) is not None:
        names = TextEncoder.load(paths.encoder("text")).transform(prompts(read_json(paths.CLASSES)))
        if names.shares_space_with(features):
            return names.values
    raise InputError("class_names needs one joint model as image_encoder and text_encoder")
