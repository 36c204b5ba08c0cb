"""Progress and time left, for work that a user waits on."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

BAR = "{desc}: {n_fmt} of {total_fmt} |{bar:20}| {remaining} left"


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds; redraw it seldom in a log file."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    # Steps arrive in bursts, so the time left comes from the mean speed.
    return tqdm(
        steps, title, total, leave=False, mininterval=interval, delay=2, smoothing=0, bar_format=BAR
    )
