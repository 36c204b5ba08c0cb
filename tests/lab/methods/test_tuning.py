from dataclasses import replace

import numpy as np
import pytest
from synthetic import collection, mean_ap

from semalign.core.features import Features
from semalign.lab.methods.baselines.cca import CCA
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.tasks import Task
from semalign.lab.methods.tuning import TUNING_FOLDS

TASK = Task.IMAGE_TO_IMAGE


class Blend(Regulariser):
    """Moves gallery images toward their texts, which tell the class better."""

    grids = ("share", "unused")

    share: float | tuple[float, ...] = (0.0, 1.0)
    unused: int | tuple[int, ...] = 0

    def train(self, training):
        self.seen, self.asked = [], []
        return super().train(training)

    def _prepare(self, training):
        self.seen.append(training)
        return training

    def _solve(self, training, share, unused):
        self.fitted, self.weight = training, share

    def regularise(self, items):
        self.asked.append((self.fitted, items))
        return (1 - self.weight) * items.image.smn + self.weight * items.text.smn

    def embed_queries(self, items, task):
        assert not items.text.present.any()
        return super().embed_queries(items, task)


@pytest.fixture(scope="module")
def training():
    return collection()[0]


def test_the_best_candidate_is_refitted_on_everything(training):
    method = Blend(share=(0.0, 1.0, -1.0), unused=(7, 8)).train(training)
    assert method.chosen_ == {"share": 1.0, "unused": 7, "similarity": "dot", "sharpening": 1}
    assert (method.weight, len(method.fitted)) == (1.0, len(training))


def test_single_values_need_no_folds(training):
    method = Blend(share=0.5, unused=(3,)).train(training)
    assert method.chosen_ == {"share": 0.5, "unused": 3, "similarity": "dot", "sharpening": 1}
    assert len(method.seen) == 1


def test_held_out_items_are_complete_and_share_no_group_with_the_fitted(training):
    rows = np.arange(len(training))
    partial = replace(
        training,
        text=training.text.keeping(rows % 5 > 0),
        labels=training.labels & (rows % 7 > 0)[:, None],
        groups=rows % 80,
    )
    method = Blend().train(partial)
    assert sum(len(held) for _, held in method.asked) == 2 * partial.complete.sum()
    for fitted, held in method.asked:
        assert held.complete.all()
        assert not fitted.complete.all()
        assert not set(fitted.groups) & set(held.groups)


def test_with_nothing_to_judge_by_the_first_candidate_is_taken_with_a_warning(training, caplog):
    unlabelled = replace(training, labels=np.zeros_like(training.labels))
    assert Blend(share=(0.25, 1.0)).train(unlabelled).chosen_["share"] == 0.25
    assert "first candidates" in caplog.text


def test_without_labels_the_own_pair_decides():
    rng = np.random.default_rng(0)
    shared, no_labels = rng.normal(size=(90, 6)), np.zeros((90, 0), bool)
    views = (View(Features.of(shared + rng.normal(0, 0.1, shared.shape)), no_labels) for _ in "it")
    training = Training(*views, no_labels, np.arange(90), False)
    assert CCA(ridge=1, components=(1, 6, 2)).train(training).chosen_["components"] == 6


def test_a_distance_is_chosen_without_another_fit(training):
    method = Blend(share=1.0, similarity=("kl", "dot")).train(training)
    assert len(method.seen) == 1 + TUNING_FOLDS
    maps = {
        name: mean_ap(
            Blend(share=1.0, similarity=name).train(training), training, training.labels, TASK
        )
        for name in method.similarity
    }
    assert method.setting("similarity") == max(maps, key=maps.get) == "dot"
