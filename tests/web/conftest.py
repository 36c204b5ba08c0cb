"""One small collection, indexed once; a session on it for each test; and a browser."""

import csv
import os
import shutil
from contextlib import contextmanager
from threading import Thread
from types import SimpleNamespace

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from tiny import draw_collection

from semalign.index.indexing import update_index
from semalign.web.server import create_app, listen
from semalign.web.session import Session

MARKUP = "<img src=x onerror=\"document.title='ran'\"> <b>bold</b>"
STORY = "=A long story, " + "and then some more of it, " * 20 + "the end"
SCREENS = {
    "desktop": {"viewport": {"width": 1200, "height": 700}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"},
}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def collection(tmp_path_factory, tiny_model):
    """132 drawn pictures in three folders, and a copy of the first.

    Those in "old" have a caption and their colour as a label. Its 003 alone mentions Barbara.
    """
    source = tmp_path_factory.mktemp("web") / "photos"
    drawn = draw_collection(source / "old", 48) + draw_collection(source / "new", 60, 48)
    drawn += draw_collection(source / "new/trip", 24, 108)
    kinds = {picture.path.relative_to(source).as_posix(): picture for picture in drawn}
    rows = [
        [name, picture.caption, picture.colour, picture.shape]
        if name.startswith("old")
        else [name, "", "", picture.shape]
        for name, picture in kinds.items()
    ]
    rows[3][1] += " Barbara"
    rows[5][3] = MARKUP
    rows.append(["old/005.png", STORY, *rows[5][2:]])
    rows.append(["new/copy.png", "", "", ""])
    shutil.copy(drawn[0].path, source / "new/copy.png")
    kinds["new/copy.png"] = drawn[0]
    with (source / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image", "text", "label", "form"], *rows])
    (source / "CREDIT.txt").write_text("Drawn for the tests")
    update_index(source, source.with_name("index"), encoder=str(tiny_model))
    index = source.with_name("index")
    return SimpleNamespace(source=source, index=index, kinds=kinds, markup=MARKUP, story=STORY)


@pytest.fixture(autouse=True)
def no_edits(tmp_path, monkeypatch):
    monkeypatch.setattr("semalign.index.edits.data_folder", lambda: tmp_path / "home/data")


@pytest.fixture
def session(collection):
    return Session.of_index(collection.index)


@pytest.fixture
def client(session):
    return TestClient(create_app(session), base_url="http://localhost:8000")


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def _served(session):
    server = uvicorn.Server(uvicorn.Config(create_app(session), log_level="warning"))
    with listen("127.0.0.1", 0) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(params=SCREENS)
def page(request, browser, session):
    """A blank tab. By the test's end it must have had no error, and asked no other server."""
    errors, asked = [], []
    with (
        _served(session) as address,
        browser.new_context(base_url=address, **SCREENS[request.param]) as context,
    ):
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda sent: asked.append(sent.url))
        yield context.new_page()
    assert not errors
    assert all(url.startswith(address) for url in asked)


@pytest.fixture(scope="session")
def audit():
    """Checks a page with axe, and that it needs no sideways scrolling."""
    axe = Axe()

    def audit(page):
        expect(page.locator("#busy")).to_be_hidden()
        page.wait_for_function("() => !document.getAnimations().length")
        found = axe.run(page).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return audit
