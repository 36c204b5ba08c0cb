import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from semalign.core.errors import ConvergenceError, InputError
from semalign.core.features import Features
from semalign.lab.methods.baselines import fitting
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import method_class


def test_running_out_of_iterations_is_an_error(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_ITERATIONS", 3)
    with pytest.raises(ConvergenceError, match="mmdt did not converge"):
        fitting.minimise("mmdt", lambda x: (rosen(x), rosen_der(x)), np.zeros(5))


@pytest.mark.parametrize(
    ("name", "count", "classes", "limit"),
    [
        ("dt_symm", 300, 257, "256 classes"),
        ("dt_asymm", 300, 257, "256 classes"),
        ("mmdt", 20_001, 100, "2,000,000 training items"),
        ("tti", 10_001, 100, "1,000,000 training items"),
        ("mcu", 8001, 2, "8,000 training pairs"),
    ],
)
def test_training_sets_past_a_limit_are_refused_by_name(name, count, classes, limit):
    rows = np.arange(count)
    labels = np.eye(classes, dtype=bool)[rows % classes]
    view = View(Features.of(rows[:, None]), labels.astype(float))
    with pytest.raises(InputError, match=f"{name} takes at most {limit}"):
        method_class(name)().train(Training(view, view, labels, rows, False))
