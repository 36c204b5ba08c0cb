"""Choosing among several labels, of which some exclude each other and others go together.

Two kinds of apple each fit the other's pictures, so they must share one probability; "dog" and
"sofa" need not. With odds o, and rivalries R between labels from 0 to 1, label a gets

    P(a) = P(a or a rival) × P(a | a or a rival) = (R o)_a / (1 + (R o)_a) × w_a / (R w)_a.

That is a softmax with "none" if all are rivals, and each label's own probability if none are. In
w = o × exp(pull × cosine), a picture leans to the label whose likely pictures it resembles, as in
soft k-means.
"""

import numpy as np

from semalign.core.arrays import Array, unit_rows
from semalign.relevance.numbers import CLUSTER_PULL, RIVAL_CORRELATIONS

ROUNDS = 2


class Competition:
    """How L labels compete in one collection, judged from m of its pictures.

    Args:
        log_odds: (m, L) of each label by itself.
        points: (m, d) the pictures' unit directions from the collection's centre.
        has_label: (m, L) which labels they are known to have.
    """

    def __init__(self, log_odds: Array, points: Array, has_label: Array) -> None:
        profiles = unit_rows((log_odds - log_odds.mean(axis=0)).T)
        self._rivalries = np.interp(np.abs(profiles @ profiles.T), RIVAL_CORRELATIONS, (0, 1))
        self._rivalries[has_label.T @ has_label] = 0  # Some picture has both.
        np.fill_diagonal(self._rivalries, 1)
        self._centres = np.zeros((log_odds.shape[1], points.shape[1]))
        is_labelled = has_label.any(axis=1, keepdims=True)
        for _ in range(ROUNDS):
            members = np.where(is_labelled, has_label, self.probabilities(log_odds, points))
            self._centres = unit_rows(members.T @ points)

    def probabilities(self, log_odds: Array, points: Array) -> Array:
        """(n, L) that each picture has each label."""
        odds = np.exp(log_odds.clip(-30, 30))
        with_rivals = odds @ self._rivalries
        leanings = odds * np.exp(CLUSTER_PULL * points @ self._centres.T)
        return with_rivals / (1 + with_rivals) * leanings / (leanings @ self._rivalries)
