"""Labels as an indicator matrix, and stratified draws that keep duplicates together."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semalign.core.arrays import Array, dense
from semalign.core.errors import InputError


def indicator(labels: Any) -> tuple[Array, Array]:
    """The (n, L) boolean matrix and the L sorted classes of a label vector or indicator matrix.

    An item without a label is None, NaN, NA or "" in a vector, and a row of zeros in a matrix.
    """
    from pandas import notna

    matrix = dense(labels)
    if matrix.ndim == 2 and matrix.shape[1] > 1:
        if not np.isin(matrix, (0, 1)).all():
            raise InputError("a label matrix should hold only 0 and 1")
        return matrix.astype(bool), np.arange(matrix.shape[1])
    names = np.asarray(labels, object).ravel()  # Among strings, NumPy would make NaN a word.
    known = notna(names)
    known[known] = names[known] != ""
    classes, codes = np.unique(names[known].tolist(), return_inverse=True)
    matrix = np.zeros((len(names), len(classes)), bool)
    matrix[known, codes] = True
    return matrix, classes


def is_multilabel(labels: Array) -> bool:
    """Whether any row of an indicator matrix has several labels."""
    return bool((labels.sum(axis=1) > 1).any())


def shared_labels(queries: Array, gallery: Array) -> Array:
    """(queries, gallery): the number of labels that each pair has in common."""
    return queries.astype(np.float32) @ gallery.astype(np.float32).T


def draw(labels: Array, groups: Array, fraction: float, seed: int) -> Array:
    """A mask of about `fraction` of each class's groups. A larger fraction contains a smaller.

    A class keeps at least one group on each side, unless it has only one or `fraction` is 1.
    """
    rank, size, _ = _shuffled_strata(labels, groups, seed)
    wanted = np.clip(np.round(fraction * size), size > 1, size - (fraction < 1))
    return (rank < wanted) & labels.any(axis=1)


def folds(labels: Array, groups: Array, count: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """The rows to fit on and to hold out, in each of at most `count` stratified folds."""
    _, _, position = _shuffled_strata(labels, groups, seed)
    fold = position % count
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)


def _shuffled_strata(labels: Array, groups: Array, seed: int) -> tuple[Array, Array, Array]:
    """Shuffle the groups within strata; a group's stratum is the rarest label in it.

    Returns, per item: its group's rank in the stratum, the stratum's size, and the group's
    position when the strata are laid end to end.
    """
    names, group = np.unique(groups, return_inverse=True)
    group_labels = np.zeros((len(names), labels.shape[1]), bool)
    items, classes = labels.nonzero()
    group_labels[group[items], classes] = True
    rarest = np.where(group_labels, labels.sum(axis=0), np.inf).argmin(axis=1)
    stratum = np.where(group_labels.any(axis=1), rarest, labels.shape[1])
    position = np.lexsort((np.random.default_rng(seed).random(len(names)), stratum)).argsort()
    sizes = np.bincount(stratum)
    rank = position - (sizes.cumsum() - sizes)[stratum]
    return rank[group], sizes[stratum][group], position[group]
