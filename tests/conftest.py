import os
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest

BENCHMARK_DATA = Path(
    os.environ.get("SEMALIGN_DATA", Path(__file__).parents[2] / "shared" / "data")
)
MARKUP = "<img src=x onerror=\"document.title='ran'\"> <b>bold</b>"


@pytest.fixture(scope="session")
def benchmark_data():
    """Finds a path in the public benchmark data; skips without it, or fails in CI."""

    def find(name):
        path = BENCHMARK_DATA / name
        if not path.exists():
            missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            missing(f"needs {name} in the folder that SEMALIGN_DATA names")
        return path

    return find


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test touches the user's indexes, edits or vector store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMALIGN_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a tiny joint network that knows the pictures of `tiny.draw`."""
    import tiny

    return tiny.copy_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project that no test changes. Item 3, of columns, alone mentions Barbara."""
    from search.patterns import train, write_collection, write_rows

    folder = tmp_path_factory.mktemp("project")
    rows = write_collection(folder / "photos")
    rows[3]["text"] += " Barbara"
    rows[5]["text"] += f" {MARKUP}"
    rows[5]["box"] = MARKUP
    write_rows(folder / "photos/manifest.csv", rows)
    with chdir(folder):
        items, methods = train("photos", Path())
    return SimpleNamespace(folder=folder, rows=rows, items=items, methods=methods, markup=MARKUP)


@pytest.fixture
def project(trained, tmp_path, monkeypatch):
    """A copy of that project, as the working directory."""
    monkeypatch.chdir(shutil.copytree(trained.folder, tmp_path / "project"))
    return Path.cwd()


@pytest.fixture
def run(capsys):
    """Runs a command, checks its exit status, and gives what it printed."""
    from semalign.cli import main

    def run(*arguments, status=0):
        try:
            main([str(argument) for argument in arguments])
            ended = 0
        except SystemExit as stop:
            ended = stop.code
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return printed

    return run
