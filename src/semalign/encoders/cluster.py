"""A connection to a Dask cluster, with errors that say what to check."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from operator import call
from typing import Any

from semalign.core.errors import InputError
from semalign.core.extras import missing_extra

CONNECT_SECONDS = 5
WORKER_SECONDS = 60
POLL_SECONDS = 1


class Cluster:
    """Runs one function on the workers of a scheduler."""

    def __init__(self, client: Any, function: Callable[[Any], Any]) -> None:
        self.client = client
        self._await_worker()
        # The function, with its codebook, is sent once, as the result of a task: unlike
        # scattered data, that is rebuilt when the worker that held it dies.
        self.function = client.submit(partial(partial, function), pure=False)

    def threads(self) -> int:
        """The threads of all workers but those that are paused, as one short of memory is."""
        return sum(worker["nthreads"] for worker in self._workers("running").values())

    def submit(self, task: Any) -> Any:
        """Start the function on one task, and return its future."""
        return self.client.submit(call, self.function, task, pure=False)

    def result(self, task: Any, future: Any) -> Any:
        """Wait for a task, for as long as there is a worker to do it."""
        while not future.done():
            try:
                future.exception(timeout=POLL_SECONDS)
            except TimeoutError:
                self._await_worker()
                if self._is_stranded(future):
                    future = self.submit(task)
        try:
            return future.result()
        except InputError as error:
            raise InputError(f"{error} (on a Dask worker)") from None

    def _is_stranded(self, future: Any) -> bool:
        """Dask leaves a task with a worker that pauses, though others are idle."""
        held = self.client.processing()
        return any(future.key in held.get(address, ()) for address in self._workers("paused"))

    def _workers(self, status: str) -> dict[str, Any]:
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {address: info for address, info in workers.items() if info["status"] == status}

    def _await_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the Dask scheduler has had no running worker for {WORKER_SECONDS} seconds: "
                "start one with `dask worker ADDRESS`, or give paused ones more memory"
            ) from None


@contextmanager
def connect(address: str, function: Callable[[Any], Any]) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`. Failures of the cluster become `InputError`s."""
    with _client(address) as client:
        from distributed import KilledWorker

        try:
            yield Cluster(client, function)
        except KilledWorker:
            raise InputError("a task killed several Dask workers: give them more memory") from None
        except ImportError as error:
            raise InputError(f"a Dask worker lacks a package: {error}") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(f"the Dask scheduler at {address} stopped: run again") from None


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("SEMALIGN_SCHEDULER needs Dask", "cluster") from None
    try:
        # In a thread, since the caller's may already run an event loop, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}: start one with `dask scheduler`, "
            "or unset SEMALIGN_SCHEDULER to work on this machine"
        ) from None


async def _greet(address: str) -> None:
    """Dask's own timeout leaves out its handshake, so a port that stays silent would hang it."""
    from distributed import Security, comm

    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await comm.connect(address, **Security().get_connection_args("client"))
    await connection.close()
