"""Whichever write a command is killed at or fails at, the old state or the new is left, whole."""

import os
import random
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest
from search.patterns import contents, draw_pattern, train, write_collection, write_rows

from semalign.cli import main

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
WRITES = {"os.rename", "os.remove", "os.rmdir", "os.link", "os.truncate", "sqlite3.connect"}
FINISHED, INTERRUPTED = 0, 9


def interrupt(arguments, at, kills):
    """Run a command in a child that dies, or meets a full disk, at its write number `at`."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    writes = count()

    def watch(event, details):
        is_write = event in WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        # The caches cost only time, and tests/core/test_cache.py damages them.
        if is_write and "home/cache" not in str(details[0]) and next(writes) == at:
            if kills:
                os._exit(INTERRUPTED)
            raise OSError(28, "No space left on device")

    status = 1  # A traceback.
    try:
        sys.dont_write_bytecode = True
        sys.addaudithook(watch)
        main(arguments)
        status = FINISHED if next(writes) <= at else INTERRUPTED
    except SystemExit:
        status = INTERRUPTED
    finally:
        os._exit(status)


def changed_source():
    rows = write_collection(Path("new"), 6, seed=1)
    main(["index", "new", "--out", "out"])
    draw_pattern(Path("new/1.png"), "rows", 50)
    write_rows(Path("new/manifest.csv"), [rows[0] | {"text": "another"}, *rows[1:5]])
    return ["index", "new", "--out", "out"], lambda: contents("out")


def changed_model():
    changed_source()
    train("photos", Path(), ["posterior"], words=8)
    return ["index", "new", "--out", "out"], lambda: contents("out")


def migration():
    shutil.rmtree("photos")
    for name in ("photos", "standalone"):
        shutil.copytree(FORMAT_1 / name, name)
    shutil.rmtree("data")
    return ["index", "photos", "--out", "standalone"], lambda: contents("standalone")


def suggestions():
    write_collection(Path("new"), 6, seed=1)
    out = Path("suggested.csv")
    return ["label", "new", "--out", str(out)], lambda: out.exists() and out.read_text()


@pytest.mark.parametrize("prepare", [changed_source, changed_model, migration, suggestions])
def test_an_interrupted_command_leaves_the_old_state_or_the_new(project, monkeypatch, prepare):
    monkeypatch.setenv("SEMALIGN_HOME", str(project / "home"))
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It is slow, and matters only in a power cut.
    arguments, state = prepare()
    start, old = shutil.copytree(project, project.with_name("start")), state()
    main(arguments)
    new, seeded = state(), random.Random(0)
    assert new != old
    for at in count():
        shutil.rmtree(project)
        os.chdir(shutil.copytree(start, project))
        status = interrupt(arguments, at, kills=seeded.random() < 0.6)
        assert status in (FINISHED, INTERRUPTED), at
        assert state() in (old, new), at
        if status == FINISHED:
            break
        if state() == old:
            main(arguments)
        assert state() == new, at
    assert at > 3
