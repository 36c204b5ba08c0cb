"""Bringing an index up to date in the background, while it is served."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock, Thread

from semalign.core.errors import SemalignError

Update = Callable[..., object]
"""Updates an index, and takes `on_progress` as `update_index` does."""

SECONDS_BEFORE_ESTIMATE = 3


@dataclass(frozen=True)
class Work:
    phase: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None


class Scan:
    """Runs one update at a time. `work` is None between them, and `error` is the last one's."""

    def __init__(self, update: Update) -> None:
        self.work: Work | None = None
        self.error = ""
        self._update, self._running = update, Lock()
        self._since = (0.0, 0)

    def start(self) -> None:
        if self._running.acquire(blocking=False):
            self.work, self.error = Work("listing"), ""
            Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            self._update(on_progress=self._report)
        except Exception as error:
            is_a_bug = not isinstance(error, SemalignError | OSError)
            logging.getLogger(__name__).warning("%s", error, exc_info=is_a_bug)
            self.error = f"Indexing stopped: {error}"
        finally:
            self.work = None
            self._running.release()

    def _report(self, phase: str, done: int, total: int) -> None:
        # Stored vectors come first and at once, so a phase's first report says nothing of its pace.
        if not self.work or self.work.phase != phase or not self._since[1]:
            self._since = time.monotonic(), done
        seconds, gained = time.monotonic() - self._since[0], done - self._since[1]
        is_known = gained and seconds > SECONDS_BEFORE_ESTIMATE
        left = seconds * (total - done) / gained if is_known else None
        self.work = Work(phase, done, total, left)
