"""Work on many items, spread over this machine's cores or a Dask cluster."""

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

Input = TypeVar("Input")
Output = TypeVar("Output")

VARIABLES = {"count": "SEMALIGN_WORKERS", "scheduler": "SEMALIGN_SCHEDULER"}
TASKS_PER_THREAD = 4


class Workers(Settings):
    """Where work on many items runs. Results never depend on it.

    Local workers are threads: Pillow, OpenCV, BLAS and ONNX Runtime release the interpreter's
    lock, and a thread has nothing to import or copy.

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

    @property
    def threads(self) -> int:
        """The number of local threads."""
        if self.count:
            return self.count
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def uses_cluster(self, item_count: int) -> bool:
        """Whether so many items go to the cluster. A lone one, as a query is, never does."""
        return bool(self.scheduler) and item_count > 1

    def map(
        self,
        function: Callable[[Input], Output],
        items: Sequence[Input],
        title: str,
        batch: int = 8,
    ) -> Iterator[Output]:
        """Yield `function(item)` in order, working only a few tasks of `batch` items ahead."""
        return self.map_batches(partial(_apply_to_each, function), items, title, batch)

    def map_batches(
        self,
        function: Callable[[Sequence[Input]], list[Output]],
        items: Sequence[Input],
        title: str,
        batch: int = 8,
    ) -> Iterator[Output]:
        """As `map`, for a function that takes a batch of items and returns a result for each."""
        if len(items) <= 1:
            return iter(function(items) if items else [])
        tasks = (items[rows] for rows in blocks(len(items), batch))
        run = self._on_cluster if self.uses_cluster(len(items)) else self._on_threads
        results = chain.from_iterable(run(function, tasks))
        return iter(progress(results, title, len(items)))

    def _on_threads(self, work: Callable[[Any], Output], tasks: Iterable[Any]) -> Iterator[Output]:
        _reuse_freed_memory()
        with threadpool_limits(1), ThreadPoolExecutor(self.threads) as pool:
            futures = (pool.submit(work, task) for task in tasks)
            try:
                for future in _prefetched(futures, TASKS_PER_THREAD * self.threads):
                    yield future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _on_cluster(self, work: Callable[[Any], Output], tasks: Iterable[Any]) -> Iterator[Output]:
        from semalign.encoders.cluster import connect

        with connect(str(self.scheduler), work) as cluster:
            submitted = ((task, cluster.submit(task)) for task in tasks)
            for task, future in _prefetched(submitted, TASKS_PER_THREAD * cluster.threads()):
                yield cluster.result(task, future)


def _apply_to_each(function: Callable[[Input], Output], items: Sequence[Input]) -> list[Output]:
    return [function(item) for item in items]


def _prefetched(values: Iterable[Input], lead: int) -> Iterator[Input]:
    """The same values, each drawn `lead` steps before it is yielded."""
    waiting: deque[Input] = deque()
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
