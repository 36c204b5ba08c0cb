import numpy as np
import pytest
from sklearn.cross_decomposition import CCA
from synthetic import collection

from semalign.core.features import Features
from semalign.core.registry import CLASSIFIERS
from semalign.lab.methods.baselines.scm import SemanticCorrelationMatching


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_it_is_the_runs_classifier_on_canonical_variates(classifier):
    training, items, _ = collection()
    method = SemanticCorrelationMatching(ridge=1e-9, components=2, classifier=classifier)
    method.train(training)

    fitted, new = (
        [view.features.euclidean() for view in (s.image, s.text)] for s in (training, items)
    )
    cca = CCA(2, tol=1e-14, max_iter=10_000).fit(*fitted)
    variates = zip(("image", "text"), cca.transform(*fitted), cca.transform(*new), strict=True)
    for modality, known, unknown in variates:
        spread = known.std(axis=0)
        model = CLASSIFIERS[classifier].cls().fit(Features.of(known / spread), training.labels)
        expected = model.transform(Features.of(unknown / spread))
        np.testing.assert_allclose(
            method.project(items.view(modality), modality), expected, atol=2e-3
        )
