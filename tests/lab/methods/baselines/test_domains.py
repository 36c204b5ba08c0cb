from dataclasses import replace

import numpy as np
import pytest
from synthetic import collection

from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.lab.methods.baselines.domains import Domains
from semalign.lab.methods.items import Training, View


def test_pairs_are_balanced_and_alike_when_they_share_any_label():
    labels = collection(multilabel=True)[2]
    is_text = np.arange(len(labels)) < 50
    views = (View(Features.blank(present), labels) for present in (~is_text, is_text))
    training = Training(*views, labels, np.arange(len(labels)), True)
    pairs = Domains(training, "dt_symm").pairs(100, seed=0)
    assert (len(pairs.alike), pairs.alike.sum()) == (200, 100)
    np.testing.assert_array_equal(pairs.alike, (pairs.source & pairs.target).any(axis=1))


def test_domains_need_labels_but_no_pairs():
    training, rows = collection()[0], np.arange(160)
    apart = replace(
        training,
        text=training.text.keeping(rows < 60),
        image=training.image.keeping(rows >= 60),
        labels=training.labels & (rows < 150)[:, None],
    )
    domains = Domains(apart, "mmdt")
    np.testing.assert_array_equal(domains.source, training.text.smn[:60])
    np.testing.assert_array_equal(domains.target, training.image.smn[60:150])
    with pytest.raises(InputError, match="mmdt needs labelled training texts"):
        Domains(apart[60:], "mmdt")
