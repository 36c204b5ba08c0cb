"""Per-item work, spread over this machine's cores or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from semalign.core.arrays import blocks
from semalign.core.errors import InputError
from semalign.core.estimator import Count, Settings
from semalign.core.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

VARIABLES = {"count": "SEMALIGN_WORKERS", "scheduler": "SEMALIGN_SCHEDULER"}
TASKS_PER_THREAD = 4


class Workers(Settings):
    """Where per-item work runs. Results never depend on it.

    Local workers are threads: Pillow, OpenCV and BLAS release the interpreter's lock, and a
    thread has nothing to import or copy.

    Args:
        count: The number of local threads. None takes every core that the process may use.
        scheduler: The address of a Dask scheduler, whose workers then do the work instead.
    """

    count: Count | None = None
    scheduler: str | None = None

    @classmethod
    def from_environment(cls) -> Self:
        """Read SEMALIGN_WORKERS and SEMALIGN_SCHEDULER, which DVC's cache does not see."""
        workers = cls()
        for name, variable in VARIABLES.items():
            try:
                workers.set_params(**{name: os.environ.get(variable, "").strip() or None})
            except InputError as error:
                raise InputError(variable + str(error).removeprefix(name)) from None
        return workers

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str, batch: int = 8
    ) -> Iterator[Result]:
        """Yield `function(item)` in order, working only a few tasks of `batch` items ahead."""
        return self.map_batches(partial(_each, function), items, title, batch)

    def map_batches(
        self,
        function: Callable[[Sequence[Item]], list[Result]],
        items: Sequence[Item],
        title: str,
        batch: int = 8,
    ) -> Iterator[Result]:
        """As `map`, for a function of several items. A lone item, as a query is, runs here."""
        if len(items) <= 1:
            return iter(function(items))
        tasks = (items[rows] for rows in blocks(len(items), batch))
        run = self._on_cluster if self.scheduler else self._on_threads
        results = chain.from_iterable(run(function, tasks))
        return iter(progress(results, title, len(items)))

    def _on_threads(self, work: Callable[[Any], Result], tasks: Iterable[Any]) -> Iterator[Result]:
        count = self.count or _usable_cores()
        _reuse_freed_memory()
        with threadpool_limits(1), ThreadPoolExecutor(count) as pool:
            futures = (pool.submit(work, task) for task in tasks)
            try:
                for future in _ahead(futures, TASKS_PER_THREAD * count):
                    yield future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _on_cluster(self, work: Callable[[Any], Result], tasks: Iterable[Any]) -> Iterator[Result]:
        from semalign.encoders.cluster import connect

        with connect(str(self.scheduler), work) as cluster:
            for sent in _ahead(map(cluster.submit, tasks), TASKS_PER_THREAD * cluster.threads()):
                yield cluster.result(*sent)


def _each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]


def _ahead(values: Iterable[Item], lead: int) -> Iterator[Item]:
    """The same values, each drawn `lead` steps before it is yielded."""
    waiting: deque[Item] = deque()
    for value in values:
        waiting.append(value)
        if len(waiting) > lead:
            yield waiting.popleft()
    yield from waiting


def _reuse_freed_memory() -> None:
    """Spare each image's temporary arrays their page faults, which cost as much as SIFT itself.

    glibc returns large freed blocks to the system, and takes "large" from the largest block
    freed so far, up to 32 MB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    np.empty(30_000_000, np.uint8)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
