"""Runs a stage against the `src/` that lies beside it."""

import gc
import sys
from importlib import import_module
from pathlib import Path

# A queued experiment runs in a copy of the project, while the installed package still points at
# the workspace. Importing that one would put another revision's results into the run cache.
# This takes the place of the working directory, so no stage imports code that DVC does not watch.
sys.path[0] = str(Path(__file__).resolve().parents[1] / "src")

if __name__ == "__main__":
    # A short stage spends a third of its time searching its libraries' objects for cycles, while
    # it imports them and again as it exits.
    gc.set_threshold(100_000)
    from semalign.core.terminal import plain_errors
    from semalign.lab.pipeline.params import Params

    stage, *arguments = sys.argv[1:]
    with plain_errors():
        import_module(f"stages.{stage}").main(Params.read(), *arguments)
    gc.freeze()
