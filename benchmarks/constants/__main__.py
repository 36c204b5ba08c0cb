"""`python -m benchmarks.constants DATA words|labels`: choose constants, and check the source's."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.constants import goals
from benchmarks.constants.training import Training
from semalign.relevance import bumps, marks, match, zero_shot
from semalign.search import calibration, guesses

ROUNDS, MARGIN = 3, 0.0005
"""Scores within the margin are as good as each other."""
VARIANCES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
Values = dict[str, Any]
Grids = dict[str, Sequence[Any]]

WORDS: dict[Callable[[Training], goals.Exercises], Grids] = {
    goals.word_calibration: {
        "slope": (1.0, 1.1, 1.2, 1.3, 1.4),
        "intercept": (-4.2, -4.05, -3.9, -3.75, -3.6),
    },
    goals.word_start: {
        "LOW_PEAK_SLOPE": (0.25, 0.5, 0.75, 1.0, 1.25),
        "HIGH_PEAK_SLOPE": (0.0, 0.25, 0.5, 0.75, 1.0),
        "PLAIN_SLOPE": (0.8, 1.0, 1.2, 1.4, 1.6),
        "PLAIN_INTERCEPT": (-5.0, -4.5, -4.0, -3.5, -3.0),
        "WIDESPREAD": (0.05, 0.1, 0.2, 0.4, 0.8),
        "PRESENT_ON_AVERAGE": (0.5, 1.0, 1.5, 2.0, 2.5),
        "PRESENT_AT_BEST": (2.0, 2.5, 3.0, 3.5, 4.0),
        "SHARPNESS": (2.0, 2.5, 3.0, 3.5, 4.0),
    },
    goals.word_learning: {
        "commonness": (0.0, 0.25, 0.5, 0.75, 1.0),
        "variances": [(first, *(v for v in VARIANCES if v != first)) for first in VARIANCES[:3]],
        "RATE_SHARE": (0.1, 0.25, 0.5, 1.0, 2.0),
        "WEIGHT_VARIANCE": (0.01, 0.03, 0.1, 0.3, 1.0),
        "KNOWS_WORD": (-2, 0, 2, 4, 6),
        "SILENCES": (10, 30, 100, 300, 1000),
        "DEPENDENCE": (0.0, 0.5, 1.0, 2.0, 4.0),
        "LIFT_WITH_PRIOR": (0, 1, 2, 4, 6),
        "UNSAID": (0.0, 0.1, 0.25, 0.5, 0.75),
    },
    goals.marks: {
        "MARK_VARIANCE": (4.0, 8.0, 16.0, 32.0, 64.0),
        "LOCALITY": (0.5, 1.0, 2.0, 4.0, 8.0),
        "LIKENESS": (0.0, 1.0, 2.0, 4.0, 8.0),
    },
}
LABELS: dict[Callable[[Training], goals.Exercises], Grids] = {
    goals.label_start: {
        "BARE_FIT": (0.05, 0.06, 0.065, 0.07, 0.075, 0.08, 0.09),
        "TYPICAL_FIT": (0.08, 0.09, 0.1, 0.11, 0.12),
        "SHARPNESS": (25.0, 50.0, 100.0, 200.0, 400.0),
        "MAX_STRANGERS": (0.1, 0.2, 0.3, 0.4, 0.5),
    },
    goals.label_learning: {
        "SCALE": (30.0, 40.0, 50.0, 65.0, 80.0, 100.0),
        "PENALTY": (0.001, 0.003, 0.01, 0.03, 0.1),
        "LOCALITY": (0.25, 0.5, 1.0, 2.0, 4.0),
        "SELF_TAUGHT": (0.0, 1.0, 2.0, 4.0, 8.0),
        "ROUNDS": (1, 2, 3, 5, 8),
        "VOUCHERS": (1, 2, 3, 5, 10),
        "LIFT": (50.0, 100.0, 200.0, 300.0, 400.0),
        "GUESSES": (0, 1, 2, 4, 8),
        "ENOUGH": (1, 3, 5, 10, 20),
        "CLOSE": (0.1, 0.3, 0.5, 0.7, 0.9),
        "UNSUPPORTED": (0.4, 0.6, 0.8, 1.0, 1.2),
        "LIKENESS": (0.05, 0.1, 0.15, 0.2, 0.25),
        "NEIGHBOUR_SHARE": (0.005, 0.01, 0.02, 0.04, 0.08),
        "NEIGHBOUR_WEIGHT": (0.0, 0.25, 0.5, 0.75, 1.0),
    },
}
METHODS = {
    "words": (WORDS, [match.Match, match, marks, guesses]),
    "labels": (LABELS, [zero_shot, bumps]),
}


@contextmanager
def trying(values: Values, owners: Sequence[object]) -> Iterator[None]:
    parameters = {name: values[name] for name in values if name in match.Match.parameter_names()}
    with ExitStack() as stack:
        stack.enter_context(patch.object(calibration, "Match", partial(match.Match, **parameters)))
        for name, value in values.items():
            stack.enter_context(patch.object(_owner(name, owners), name, value))
        yield


def chosen(method: str, training: Training) -> Values:
    """From the middle of every grid, each constant in turn moves to a good value."""
    groups, owners = METHODS[method]
    values = {name: grid[len(grid) // 2] for g in groups.values() for name, grid in g.items()}
    exercises = {goal: list(goal(training)) for goal in groups}

    def score(goal: Any, **change: Any) -> float:
        with trying(values | change, owners):
            return float(np.mean([exercise() for exercise in exercises[goal]]))

    for _ in range(ROUNDS):
        before = dict(values)
        for goal, grids in groups.items():
            current = score(goal)
            for name, grid in grids.items():
                scores = {values[name]: current}
                scores |= {v: score(goal, **{name: v}) for v in grid if v != values[name]}
                values[name] = _nearest_good(grid, scores, values[name])
                current = scores[values[name]]
                print(name, *(f"{v}: {scores[v]:.4f}" for v in grid), sep="   ", flush=True)
        if values == before:
            break
    return values


def _nearest_good(grid: Sequence[Any], scores: dict[Any, float], start: Any) -> Any:
    good = [value for value in grid if scores[value] >= max(scores.values()) - MARGIN]
    return min(good, key=lambda v: (abs(grid.index(v) - grid.index(start)), -scores[v]))


def _owner(name: str, owners: Sequence[object]) -> object:
    [owner] = (owner for owner in owners if hasattr(owner, name))
    return owner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences and groceries")
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("--stamps", type=Path, default="/usr/share/tuxpaint/stamps")
    options = parser.parse_args()
    values = chosen(options.method, Training.read(options.data, options.stamps))
    _, owners = METHODS[options.method]
    if stale := [f"{n} = {v}" for n, v in values.items() if getattr(_owner(n, owners), n) != v]:
        raise SystemExit("The source should have:\n" + "\n".join(stale))
    print("The source has these values.")


if __name__ == "__main__":
    main()
