from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from synthetic import collection, labelled_features, mean_ap

from semalign import PFAR
from semalign.core.errors import InputError
from semalign.core.labels import draw
from semalign.lab.methods.tasks import Task

TRAINING, ITEMS, LABELS = collection()


@pytest.mark.parametrize(
    "params",
    [
        {"distance": "correlation"},
        {"distance": "euclidean"},
        {"extension": "average", "edge_weights": "heat"},
        {"targets": "topics", "distance": "correlation"},
        {"components": None},
    ],
)
def test_every_variant_is_well_above_chance(params):
    assert mean_ap(PFAR(**params).train(TRAINING), ITEMS, LABELS, Task.TEXT_TO_IMAGE) > 0.45


def test_cross_validation_rejects_penalties_that_flatten_the_function():
    pfar = PFAR(
        image_mu1=[1e4, 0.1],
        image_mu2=1e3,
        text_mu1=[0.1, 1e4],
        text_mu2=1e3,
        folds=3,
        dimension=1,
        distance="euclidean",
    )
    chosen = pfar.train(TRAINING).penalties_
    assert (chosen["image"]["mu1"], chosen["text"]["mu1"]) == (0.1, 0.1)


def test_a_labelled_share_is_the_same_as_erasing_the_other_labels():
    shown = draw(TRAINING.labels, TRAINING.groups, 0.2, seed=0)
    erased = PFAR().train(replace(TRAINING, labels=TRAINING.labels & shown[:, None]))
    found = PFAR(labelled_share=0.2).train(TRAINING).project(ITEMS.image, "image")
    assert found == pytest.approx(erased.project(ITEMS.image, "image"))


def test_plain_arrays_sparse_texts_and_named_labels():
    image, text, labels = labelled_features()
    names = np.array(["d", "c", "b", "a"])[labels.argmax(axis=1)]
    pfar = PFAR().fit(image.values[:160], csr_matrix(text.values[:160]), names[:160])
    guessed = pfar.classes_[pfar.transform_text(text.values[160:]).argmax(axis=1)]
    assert (guessed == names[160:]).mean() > 0.85
    with pytest.raises(InputError, match="12 columns; those fitted had 24"):
        pfar.transform_image(text.values)


def test_fit_takes_the_first_distance_and_gives_probabilities():
    pfar = PFAR().fit(TRAINING.image.features, TRAINING.text.features, TRAINING.labels)
    assert pfar.transform_text(ITEMS.text.features).sum(axis=1) == pytest.approx(1)
    assert pfar.get_params() == PFAR().get_params()


def test_differing_row_counts_are_refused():
    with pytest.raises(InputError, match="3 images, 2 texts and 3 labels"):
        PFAR().fit(np.eye(3), np.eye(2), [0, 1, 1])
