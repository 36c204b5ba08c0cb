"""Running decoders in helper processes, so that a crash or a hang costs one file and not the run.

Each call borrows an idle helper or starts one, so there are as many as there are busy threads.
`multiprocessing` is not used, since it would run a user's unguarded script again in each helper.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from semalign.media.formats import UnreadableError

T = TypeVar("T")

TIMEOUT_SECONDS = 30
"""How long a helper may work on one picture, or between two frames of a video."""
MEMORY_BYTES = 4 * 2**30

_idle: dict[int, list["_Helper"]] = defaultdict(list)
"""By the process that started them. A forked child must not share its parent's."""


def call(function: Callable[..., T], *arguments: object) -> T:
    """What a module's function returns or raises, when it runs in a helper."""
    results: list[T] = list(iterate(_once, function, *arguments))
    return results[0]


def iterate(function: Callable[..., Iterator[T]], *arguments: object) -> Generator[T, None, None]:
    """What a module's generator yields or raises, when it runs in a helper."""
    helper = _borrow()
    try:
        event, value = helper.exchange((function, arguments))
        while event == "yield":
            yield value
            event, value = helper.exchange()
    except BaseException:  # The caller may also have stopped listening.
        helper.stop()
        raise
    _idle[os.getpid()].append(helper)
    if event == "raise":
        raise value


class _Helper:
    """A Python process that answers pickled requests on its standard input and output."""

    def __init__(self) -> None:
        import_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path if folder)
        self.process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # In the user's folder it would import any module there, and keep the disk busy.
            cwd=Path(sys.executable).parent,
            env=os.environ | {"PYTHONPATH": import_path, "OPENBLAS_NUM_THREADS": "1"},
        )
        self._has_timed_out = False

    def exchange(self, request: object = None) -> tuple[str, Any]:
        """Send the request, if there is one, and wait for the next answer."""
        assert self.process.stdin
        assert self.process.stdout
        watchdog = threading.Timer(TIMEOUT_SECONDS, self._time_out)
        watchdog.daemon = True
        watchdog.start()
        try:
            if request:
                pickle.dump(request, self.process.stdin)
                self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            fault = "crashed its decoder"
            if self._has_timed_out:
                fault = f"kept its decoder busy for more than {TIMEOUT_SECONDS} seconds"
            raise UnreadableError(fault, is_lasting=False) from None
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()

    def _time_out(self) -> None:
        self._has_timed_out = True
        self.process.kill()


def _borrow() -> _Helper:
    while True:
        try:
            helper = _idle[os.getpid()].pop()
        except IndexError:
            return _Helper()
        if helper.process.poll() is None:
            return helper
        helper.stop()


@atexit.register
def _stop_idle_helpers() -> None:
    for helper in _idle.pop(os.getpid(), []):
        helper.stop()


def _once(function: Callable[..., T], *arguments: object) -> Iterator[T]:
    yield function(*arguments)


def _serve() -> None:
    """A helper's life. It ends with an EOFError when its parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.

    def answer(event: str, value: object) -> None:
        answers.write(pickle.dumps((event, value)))
        answers.flush()

    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            for value in function(*arguments):
                answer("yield", value)
            answer("return", None)
        except Exception as error:
            answer("raise", UnreadableError.caused_by(error))
