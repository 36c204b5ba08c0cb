import numpy as np
import pytest
from synthetic import collection, mean_ap

from semalign.core.errors import InputError
from semalign.lab.methods.baselines.sm import SemanticMatching
from semalign.lab.methods.custom import CustomMethod
from semalign.lab.methods.tasks import Task

TRAINING, ITEMS, LABELS = collection()


class Identity:
    reads = "smn"

    def fit(self, images, texts, labels):
        assert len(images) == len(texts) == len(labels) == len(TRAINING)

    def transform_image(self, images):
        return images

    transform_text = transform_image


def test_an_estimator_that_returns_its_smns_scores_as_semantic_matching():
    own = CustomMethod.wrapping(Identity()).train(TRAINING)
    builtin = SemanticMatching(distance="dot").train(TRAINING)
    for task in builtin.tasks:
        assert mean_ap(own, ITEMS, LABELS, task) == mean_ap(builtin, ITEMS, LABELS, task)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("transform_text", None, "should have the methods transform_text"),
        ("reads", "pixels", "'features' or 'smn'"),
        ("transform_text", lambda texts: texts[1:], "79 rows for 80 items"),
        ("transform_text", lambda texts: texts * np.nan, "transform_text holds NaN"),
    ],
)
def test_a_faulty_estimator_is_told_its_fault(name, value, message):
    estimator = Identity()
    setattr(estimator, name, value)
    with pytest.raises(InputError, match=message):
        CustomMethod.wrapping(estimator).train(TRAINING).embed_queries(ITEMS, Task.TEXT_TO_IMAGE)
