"""One collection that is indexed once, small ones that a test may change, and a browser."""

import csv
import os
import shutil
from contextlib import ExitStack
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from controls import settle
from playwright.sync_api import expect, sync_playwright
from tiny import draw_collection
from web.serving import TOKEN, client_of, served, settled

from semalign.index.update import update_index
from semalign.web.session import Session

MARKUP = "<img src=x onerror=\"document.title='ran'\"> <b>bold</b>"
STORY = "=A long story, " + "and then some more of it, " * 20 + "the end"
PHONE = {"has_touch": True, "is_mobile": True}
SCREENS = {
    "desktop": {"viewport": {"width": 1200, "height": 700}},
    "phone": {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark", **PHONE},
    "small phone": {"viewport": {"width": 320, "height": 640}, **PHONE},
}
# The shell is the same engine. It opens no window for each test, which saves over half the time.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
FRUGAL = [  # Fewer processes and threads, for a machine whose cores are busy with other tests
    "--in-process-gpu",
    "--disable-software-rasterizer",
    "--enable-features=NetworkServiceInProcess2",
    "--js-flags=--single-threaded",
    "--num-raster-threads=1",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def collection(tmp_path_factory, tiny_model):
    """132 drawn pictures in three folders, each a week older than the last; and a copy of one.

    Those in "old" have a caption and their colour as a label. Its 003 alone mentions Barbara.
    Those in "new/trip" were taken in Lisbon.
    """
    source = tmp_path_factory.mktemp("web") / "photos"
    drawn = draw_collection(source / "old", 48)
    drawn += draw_collection(source / "new", 60, start=48)
    drawn += draw_collection(source / "new/trip", 24, start=108)
    kinds = {picture.path.relative_to(source).as_posix(): picture for picture in drawn}
    rows = []
    for number, (name, picture) in enumerate(kinds.items()):
        day = date(2021, 12, 28) - timedelta(weeks=number)
        rows.append({"image": name, "form": picture.shape, "date": day})
        if name.startswith("old"):
            rows[-1] |= {"text": picture.caption, "label": picture.colour}
        if name.startswith("new/trip"):
            rows[-1] |= {"city": "Lisbon"}
    rows[3]["text"] += " Barbara"
    rows[5]["form"] = MARKUP
    rows += [rows[5] | {"text": STORY}, {"image": "new/copy.png"}]
    shutil.copy(drawn[0].path, source / "new/copy.png")
    kinds["new/copy.png"] = drawn[0]
    with (source / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["image", "text", "label", "form", "date", "city"])
        writer.writeheader()
        writer.writerows(rows)
    (source / "CREDIT.txt").write_text("Drawn for the tests")
    index = source.with_name("index")
    update_index(source, index, encoder=str(tiny_model), read_text=False)
    return SimpleNamespace(source=source, index=index, kinds=kinds, markup=MARKUP, story=STORY)


@pytest.fixture(autouse=True)
def no_edits(tmp_path, monkeypatch):
    monkeypatch.setattr("semalign.index.edit_log.data_folder", lambda: tmp_path)


@pytest.fixture(autouse=True)
def with_probabilities(monkeypatch):
    """Percentages show only for the default encoder, for which the tiny one stands in."""
    monkeypatch.setattr("semalign.search.match.is_calibrated", lambda index: True)


@pytest.fixture
def session(collection):
    return Session.of_index(collection.index)


@pytest.fixture
def client(session):
    return client_of(session)


@pytest.fixture
def scanned(tiny_model):
    """Makes a session of some folders, and waits for its first scan."""

    def scanned(*sources):
        session = Session.of_sources(sources, encoder=str(tiny_model), read_text=False)
        settled(client_of(session))
        return session

    return scanned


@pytest.fixture
def album(tmp_path, scanned):
    """A folder of 12 pictures that the test may change, with its session and a client."""
    source = tmp_path / "album"
    draw_collection(source, 12)
    session = scanned(source)
    return SimpleNamespace(source=source, session=session, client=client_of(session))


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET + FRUGAL)


@pytest.fixture
def visit(browser):
    """Opens a session's page. By the test's end it has had no error, and asked no other server."""
    errors = []
    foreign = []
    with ExitStack() as stack:

        def visit(session, view="", screen="desktop"):
            address = stack.enter_context(served(session))
            context = stack.enter_context(browser.new_context(base_url=address, **SCREENS[screen]))
            context.on("weberror", lambda error: errors.append(error.error))
            context.on(
                "request",
                lambda sent: sent.url.startswith((address, "data:")) or foreign.append(sent.url),
            )
            page = context.new_page()
            page.goto(f"/?token={TOKEN}&{view}")
            return page

        yield visit
    assert errors == foreign == []


@pytest.fixture(scope="session")
def audit():
    """Checks a page with axe, and that it needs no sideways scrolling."""
    axe = Axe()

    def audit(page):
        settle(page)
        page.wait_for_function("() => !document.getAnimations().length")
        found = axe.run(page).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return audit
