"""Progress and time left, for work that a user waits on."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

BAR = "{desc}: {n_fmt} of {total_fmt} |{bar:20}| {remaining} left"


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds; redraw it seldom in a log file."""
    from tqdm import tqdm

    is_terminal = sys.stderr.isatty()
    return tqdm(
        steps,
        title,
        total,
        leave=False,
        delay=2,
        mininterval=0.2 if is_terminal else 10,
        position=None if is_terminal else 0,  # A nested bar would write escape codes.
        smoothing=0,  # Steps arrive in bursts, so the time left comes from the mean speed.
        bar_format=BAR,
    )
