"""The stages `smn@image` and `smn@text`."""

import json

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.core.registry import CLASSIFIERS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import is_fitted, read_features, write_unfitted
from semalign.lab.pipeline.matrices import read_matrices, write_matrices
from semalign.lab.pipeline.params import Params


def main(params: Params, modality: Modality) -> None:
    """Fit one modality's classifier, and give every item its semantic multinomial (SMN).

    With fewer than two labelled classes there is no classifier, and every SMN is uniform.
    """
    features = read_features(modality)
    training = read_matrices(paths.TRAINING)
    rows = training["rows"]
    labels = training["labels"]
    members = {
        "id": read_matrices(paths.features(modality), "id")["id"],
        "classes": training["classes"],
        "present": features.present,
        "model": features.space,
        "training_id": training["id"],
    }
    if labels[features.present[rows]].any(axis=0).sum() < 2:
        uniform = np.ones((len(features), labels.shape[1])) / labels.shape[1]
        members |= {"smn": uniform, "training_smn": uniform[rows]}
        write_unfitted(paths.classifier(modality))
    else:
        hints = text_smns_or_labels(rows, labels) if modality == "image" else None
        names = name_vectors(training["classes"].tolist(), features) if params.class_names else None
        classifier = params.build(CLASSIFIERS[params.classifier].cls, params.classifier)
        out_of_fold = classifier.fit_transform(
            features[rows], labels, training["group"], training["multilabel"], hints, names
        )
        smn = classifier.transform(features)
        members |= {
            "smn": smn,
            "training_smn": out_of_fold if params.out_of_fold else smn[rows],
            "classifier": params.classifier,
            "tuned": json.dumps(classifier.tuned_values()),
        }
        classifier.save(paths.classifier(modality))
    write_matrices(paths.smn(modality), members)


def text_smns_or_labels(rows: Array, labels: Array) -> Array:
    """Each training item's text SMN, or its labels where it has none."""
    texts = read_matrices(paths.smn("text"))
    has_smn = texts["present"][rows, None] & ("classifier" in texts)
    return np.where(has_smn, texts["training_smn"], labels)


def name_vectors(classes: list[str], features: Features) -> Array:
    """The vectors of the classes' names, in the space of these features."""
    from semalign.encoders.encoder import TextEncoder
    from semalign.index.vocabulary import word_vectors

    if features.space and is_fitted(paths.encoder("text")):
        encoder = TextEncoder.load(paths.encoder("text"))
        if encoder.transform(classes[:1]).shares_space_with(features):
            return word_vectors(encoder, classes)
    raise InputError("class_names needs one joint model as image_encoder and text_encoder")
