"""Table 2 of the PFAR paper, on Wikipedia's published features."""

import numpy as np
import pytest
from scipy.io import loadmat

from semalign.core.features import Features
from semalign.core.ranking import average_precision
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import method_class
from semalign.lab.methods.tasks import Task


def split(variables, part):
    labels = variables[f"L_{part}"].astype(bool)
    views = (
        View(Features.of(variables[f"{side}_{part}"]), np.zeros(labels.shape)) for side in "IT"
    )
    return Training(*views, labels, np.arange(len(labels)), False)


@pytest.mark.parametrize(("name", "published"), [("cca", (0.246, 0.196)), ("scm", (0.274, 0.225))])
def test_defaults_come_within_a_hundredth_of_the_paper_or_beat_it(name, published, benchmark_data):
    variables = loadmat(benchmark_data("feature-files/wiki-one-hot.mat"))
    method, test = method_class(name)().train(split(variables, "tr")), split(variables, "te")
    for task, figure in zip((Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE), published, strict=True):
        scores = method.embed_queries(test, task) @ method.embed_gallery(test, task).T
        assert average_precision(scores, test.labels @ test.labels.T).mean() > figure - 0.01
