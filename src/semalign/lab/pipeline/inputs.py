"""What the methods read: features and SMNs, of the training items or of all."""

from collections import defaultdict
from dataclasses import replace

from semalign.core.features import Features, Modality
from semalign.core.files import read_tree
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def read_items(with_features: bool = True) -> Items:
    """Every item, as the fitted classifiers see it."""
    return Items(_view("image", with_features), _view("text", with_features))


def read_training(with_features: bool = True) -> Training:
    training = read_tree(paths.TRAINING)
    rows = training.pop("rows")

    def view(modality: Modality) -> View:
        features = _view(modality, with_features).features[rows]
        return View(features, read_tree(paths.smn(modality))["training"])

    return Training(view("image"), view("text"), **training)


def left_out(params: Params) -> str:
    """One line on the methods whose needs the training items do not meet; "" if there are none."""
    training, methods = read_training(with_features=False), defaultdict(list)
    for name in params.fitted_methods:
        if unmet := params.method(name).unmet(training):
            methods[" and ".join(need.value for need in unmet)].append(name)
    reasons = [f"{', '.join(names)}, for want of {needs}" for needs, names in methods.items()]
    return f"left out: {'; '.join(reasons)}" if reasons else ""


def _view(modality: Modality, with_features: bool) -> View:
    stored = read_tree(paths.smn(modality))
    if with_features:
        return View(Features.load(paths.features(modality)), stored["all"])
    return View(replace(Features.blank(stored["present"]), space=stored["space"]), stored["all"])
