"""Bringing indexes up to date in the background, while they are served."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from threading import Lock, Thread

from semalign.core.errors import SemalignError
from semalign.core.terminal import plain_message
from semalign.sources.text import valid_unicode

Update = Callable[..., Counter[str]]
"""Updates one index. It takes `on_progress` and counts the changes, as `update_index` does."""

SECONDS_BEFORE_ESTIMATE = 3


@dataclass(frozen=True)
class Work:
    """How far a scan has come in one phase. `source` is named where there are several."""

    phase: str
    source: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None


class Scan:
    """Runs the sources' updates one after another, on one thread.

    Attributes:
        work: What it is doing, or None between scans.
        error, changes: What stopped the last scan, and what that one found.
    """

    def __init__(self, updates: Mapping[str, Update]) -> None:
        self.work: Work | None = None
        self.error = ""
        self.changes: Counter[str] = Counter()
        self._updates = updates
        self._running = Lock()
        self._first_time = 0.0
        self._first_done = 0

    def start(self) -> None:
        """Begin a scan, unless one is running."""
        if self._running.acquire(blocking=False):
            self.work = Work("listing")
            self.error = ""
            Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        changes: Counter[str] = Counter()
        for name, update in self._updates.items():
            source = name if len(self._updates) > 1 else ""
            self.work = Work("listing", source)
            try:
                changes.update(update(on_progress=partial(self._report, source)))
            except Exception as error:
                is_a_bug = not isinstance(error, SemalignError | OSError)
                logging.getLogger(__name__).warning("%s", error, exc_info=is_a_bug)
                self.error = f"Indexing stopped: {valid_unicode(plain_message(error))}"
        self.changes = changes
        self.work = None
        self._running.release()

    def _report(self, source: str, phase: str, done: int, total: int) -> None:
        # Stored vectors come first and at once, so the pace counts from a phase's first progress.
        if not self.work or self.work.phase != phase or not self._first_done:
            self._first_time = time.monotonic()
            self._first_done = done
        seconds = time.monotonic() - self._first_time
        gained = done - self._first_done
        is_known = gained > 0 and seconds > SECONDS_BEFORE_ESTIMATE
        seconds_left = seconds * (total - done) / gained if is_known else None
        self.work = Work(phase, source, done, total, seconds_left)
