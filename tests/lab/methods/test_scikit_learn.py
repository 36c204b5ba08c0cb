"""The public estimators inside scikit-learn's model selection."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from synthetic import collection

from semalign import PFAR, RIS

TRAINING = collection()[0]


def test_grid_search_finds_that_ris_should_move_images():
    def closeness(ris, images, texts):
        return -np.mean((ris.transform(images, texts) - texts) ** 2)

    search = GridSearchCV(RIS(), {"rho": [1e4, 0.01]}, scoring=closeness, cv=2, error_score="raise")
    search.fit(TRAINING.image.smn, TRAINING.text.smn, labels=TRAINING.labels)
    assert search.best_params_ == {"rho": 0.01}
    assert search.transform(TRAINING.image.smn).shape == TRAINING.labels.shape


def test_grid_search_finds_that_pfar_should_not_be_flat():
    def agreement(pfar, images, texts):
        return np.vecdot(pfar.transform_image(images), pfar.transform_text(texts)).mean()

    pfar, grid = PFAR(dimension=1, image_mu2=1e3), {"image_mu1": [1e4, 0.1]}
    search = GridSearchCV(pfar, grid, scoring=agreement, cv=2, error_score="raise")
    search.fit(
        TRAINING.image.features.values, TRAINING.text.features.values, labels=TRAINING.labels
    )
    assert search.best_params_ == {"image_mu1": 0.1}
