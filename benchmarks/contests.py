"""Pieces of work that we and a stock alternative do on the same input.

A contest prepares its input and returns the two calls. This module times one of them, in a
process of its own so that its memory can be measured.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.harness import ROOT, Row, run
from semalign import RIS, load_dataset

Calls = tuple[Callable[[], object], Callable[[], object]]
REPEATS = 15
PATIENCE = 10
"""The median is over 15 calls, or as many as start within 10 seconds; at least one."""
CONTESTS = {
    "sift": ("Dense SIFT, 200 Pascal images", "`cv2.SIFT.compute`, same grid"),
    "pfar_solve": ("PFAR solve, Wikipedia images", "SciPy's `cg`, same preconditioner"),
    "mean_average_precision": ("mAP, 5,000 × 5,000", "scikit-learn, query by query"),
    "ris_on_pascal": ("ADMM, Pascal's 20 operators", "quadprog"),
}


def rows(data: Path, work: Path) -> Iterator[Row]:
    """To follow `sweeps.rows`, whose run on Pascal it reads."""
    for name, titles in CONTESTS.items():
        command = sys.executable, "-m", "benchmarks.contests", name
        costs = (run(ROOT, *command, side, data, work / "whole") for side in ("ours", "stock"))
        yield *titles, *(replace(cost, seconds=float(cost.output)) for cost in costs)


def sift(data: Path, project: Path) -> Calls:
    """Our pooled dense SIFT against OpenCV's, on the same grid."""
    from semalign.encoders.workers import Workers
    from semalign.lab.features.sift import DenseSift
    from semalign.media.decoding import decode

    paths = sorted(map(str, (data / "pascal-sentences").glob("*/*.jpg")))[::5]
    images = [DenseSift().shrink(decode(path)) for path in paths]

    def describe(sift: DenseSift) -> list[int]:
        return list(Workers().map(lambda image: len(sift.describe(image)), images, "sift"))

    return lambda: describe(DenseSift()), lambda: describe(DenseSift(backend="opencv"))


def pfar_solve(data: Path, project: Path) -> Calls:
    """Conjugate gradients on all columns at once against SciPy's, column by column."""
    from scipy.sparse import block_diag
    from scipy.sparse.linalg import cg

    from semalign.lab.methods.pfar.manifold import Manifold
    from semalign.lab.methods.pfar.solver import CG_TOLERANCE, solve
    from semalign.lab.methods.reduction import Reduction

    dataset = load_dataset(data / "wikipedia")
    train = (dataset.items["split"] == "train").to_numpy()
    points, targets = dataset.features["image"].euclidean()[train], dataset.labels[train]
    manifold = Manifold(Reduction().fit(points).transform(points), 8, 8, "binary")
    diagonal, coupling = manifold._matrix(targets.any(axis=1), 0.1, 0.001)
    matrix = (block_diag(diagonal) + coupling).tocsr()
    inverse = block_diag(np.linalg.inv(diagonal)).tocsr()
    right = np.kron(targets, np.eye(diagonal.shape[1], 1))
    return (
        lambda: solve(diagonal, coupling, targets),
        lambda: [cg(matrix, column, rtol=CG_TOLERANCE, M=inverse) for column in right.T],
    )


def mean_average_precision(data: Path, project: Path) -> Calls:
    """Our tie-aware AP against scikit-learn's."""
    from sklearn.metrics import average_precision_score

    from semalign.evaluation import average_precision

    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=5000)
    relevant = labels[:, None] == labels
    scores = rng.normal(size=relevant.shape) + relevant
    return (
        lambda: average_precision(scores, relevant),
        lambda: list(map(average_precision_score, relevant, scores)),
    )


def ris_on_pascal(data: Path, project: Path) -> Calls:
    """ADMM against quadprog."""
    smns = [np.load(project / f"data/smn/{side}.npz")["training_smn"] for side in ("image", "text")]
    labels = np.load(project / "data/split/training.npz")["labels"]
    admm, quadprog = RIS(solver="admm"), RIS(solver="quadprog")
    return lambda: admm.fit(*smns, labels), lambda: quadprog.fit(*smns, labels)


def median_seconds(call: Callable[[], object]) -> float:
    """The median time of a call."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times)


if __name__ == "__main__":
    contest, side, data, project = sys.argv[1:]
    print(median_seconds(globals()[contest](Path(data), Path(project))[side == "stock"]))
