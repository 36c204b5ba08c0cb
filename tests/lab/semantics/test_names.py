import numpy as np
import pytest

from semalign.core.arrays import unit_rows
from semalign.core.features import Features
from semalign.lab.semantics.classifier import Classifier
from semalign.lab.semantics.kernel import KernelClassifier

RNG = np.random.default_rng(0)
NAMES, NONSENSE = RNG.normal(size=(2, 4, 100)) / 10
LABELS = np.eye(4, dtype=bool)[np.arange(1040) % 4]
FEATURES = Features.of(unit_rows(LABELS @ NAMES + RNG.normal(0, 0.4, (1040, 100))))


def accuracy(names, multilabel, folder):
    classifier = KernelClassifier()
    classifier.fit_transform(FEATURES[:40], LABELS[:40], multilabel=multilabel, names=names)
    classifier.save(folder / "classifier.npz")
    smn = Classifier.load(folder / "classifier.npz").transform(FEATURES[40:])
    return LABELS[40:][np.arange(1000), smn.argmax(axis=1)].mean()


@pytest.mark.parametrize("multilabel", [False, True])
def test_true_names_help_few_labels_and_nonsense_does_little_harm(multilabel, tmp_path):
    alone, named, misled = (accuracy(n, multilabel, tmp_path) for n in (None, NAMES, NONSENSE))
    assert named > alone + 0.1
    assert misled > alone - 0.05
