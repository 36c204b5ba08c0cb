"""Searching on the page in a real browser, at a desktop's width and a phone's."""

import re
from threading import Event

import pytest
from controls import box, button, tile, type_words
from playwright.sync_api import expect

from semalign import Searcher
from semalign.index.indexing import update_index
from semalign.web.session import Session

SEND = """([kind, bytes, text]) => {
    const data = new DataTransfer();
    if (bytes) data.items.add(new File([new Uint8Array(bytes)], "sent.png"));
    if (text) data.setData("text/plain", text);
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent(kind, {dataTransfer: data, bubbles: true})
        : new ClipboardEvent(kind, {clipboardData: data, bubbles: true}));
}"""
UNCOVERED = """() => {
    const {x, y, width, height} = document.activeElement.getBoundingClientRect();
    return [y + 45, y + height - 5].every(
        (at) => document.activeElement.contains(document.elementFromPoint(x + width / 2, at)));
}"""


def choose_filter(page, name):
    if is_phone := button(page, "Filters").is_visible():
        button(page, "Filters").click()
    page.locator("#facets").get_by_role("button", name=name, exact=True).click()
    if is_phone:
        page.touchscreen.tap(340, 450)
        expect(page.locator("#facets")).to_be_hidden()


@pytest.fixture
def expect_results(collection):
    def check(page, **query):
        ids = [result.id for result in Searcher(collection.index).search(k=3, **query)]
        for place, name in enumerate(ids):
            expect(page.locator(".tile a").nth(place)).to_have_attribute("aria-label", name)
        return ids

    return check


def test_browsing_keeps_its_place_and_filters_combine_with_words(page, audit, expect_results):
    page.goto("/")
    expect(page.locator("#summary")).to_have_text("133 pictures")
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 64)
    expect(page.locator("footer")).to_have_text("Drawn for the tests")
    audit(page)
    page.mouse.wheel(0, 100_000)
    expect(tile(page, "new/copy.png")).to_be_in_viewport()
    page.wait_for_function("() => history.state?.place > 100")
    page.reload()
    expect(tile(page, "new/copy.png")).to_be_in_viewport()
    page.mouse.wheel(0, -100_000)
    choose_filter(page, "new 85")
    choose_filter(page, "trip 24")
    expect(page.locator("#summary")).to_have_text("24 pictures")
    type_words(page, "blue")
    expect_results(page, text="blue", where="folder=new/trip")
    assert page.title() == "“blue” · Folder: new/trip · photos · semalign"


def test_a_hundred_thousand_pictures_take_a_screenful_of_elements(page, client):
    model, offsets = client.get("/api/results?k=1").json(), []

    def answer(route):
        offsets.append(first := int(re.search(r"offset=(\d+)|$", route.request.url)[1] or 0))
        places = range(first, min(first + 60, 100_000))
        results = [model["results"][0] | {"id": str(place)} for place in places]
        route.fulfill(json=model | {"total": 100_000, "results": results})

    page.route("**/api/results?*", answer)
    page.goto("/")
    expect(page.locator("#summary")).to_have_text("100,000 pictures")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(tile(page, "99999")).to_be_in_viewport()
    assert page.locator("*").count() < 1000
    assert len(offsets) <= 3


def test_a_search_is_refined_and_its_address_holds_all_of_it(page, audit, expect_results):
    page.goto("/?text=green+cross")
    liked, unliked, _ = expect_results(page, text="green cross")
    expect(page.locator("#summary")).to_contain_text(re.compile(r"\d+ likely matches"))
    expect(page.locator("#line")).to_have_text("Weaker results")
    expect(page.locator(".tile").first).to_contain_text(re.compile(r"\d%(Caption|Picture)"))
    tile(page, unliked).get_by_role("button", name="Not this").click()
    tile(page, liked).get_by_role("button", name="More like this").click()
    query = {"text": "green cross", "like": liked, "unlike": unliked}
    expect_results(page, **query)
    button(page, "Search options").click()
    page.get_by_role("radio", name="Best match").check()
    page.get_by_label("Leave out").fill("bar")
    page.get_by_label("Leave out").blur()
    page.get_by_role("combobox", name="Find").select_option("texts")
    expect_results(page, **query, exclude="bar", target="texts")
    audit(page)
    page.reload()
    expect_results(page, **query, exclude="bar", target="texts")
    length = page.evaluate("history.length")
    type_words(page, "green cross")
    assert page.evaluate("history.length") == length
    page.go_back()
    expect_results(page, **query, exclude="bar")
    other = page.context.new_page()
    other.goto(page.url)
    expect_results(other, **query, exclude="bar")
    assert other.title() == page.title()


def test_a_method_stays_while_it_serves_and_words_can_be_left_out_alone(page, expect_results):
    page.goto("/?text=red&method=pfar")
    expect_results(page, text="red", method="pfar")
    type_words(page, "blue")
    liked, *_ = expect_results(page, text="blue", method="pfar")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("+")
    expect_results(page, text="blue", like=liked)
    page.locator("#select-all").click()
    expect(page.locator("#selection")).to_be_visible()
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Paths").click()
    assert download.value.path().read_text().splitlines()[0].endswith(liked)
    page.go_back()
    expect(page.locator("#chips")).to_have_text("Parallel field alignment")
    page.goto("/?exclude=red")
    expect_results(page, exclude="red")


def test_the_box_says_what_the_results_are_for(page, collection, expect_results):
    picture = collection.source / "old/007.png"
    page.goto("/?text=red")
    expect_results(page, text="red")
    page.evaluate(SEND, ["drop", list(picture.read_bytes()), ""])
    expect_results(page, image=picture)
    page.reload()
    expect_results(page, image=picture)
    expect(page.locator("#chips")).to_have_text("Your picture")
    expect(box(page)).to_have_value("")
    page.evaluate(SEND, ["paste", list(picture.read_bytes()), "Barbara"])
    expect_results(page, text="Barbara")
    expect(box(page)).to_have_value("Barbara")
    expect(page.locator("#chips")).to_be_hidden()
    page.locator("#file").set_input_files(picture)
    expect_results(page, image=picture)
    page.evaluate(SEND, ["drop", list(b"words"), ""])
    expect(page.get_by_role("alert")).to_contain_text("not a picture")
    devtools, folder = page.context.new_cdp_session(page), str(collection.source)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [folder], "dragOperationsMask": 1}
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 400, "data": data})
    expect(page.get_by_role("alert")).to_contain_text("Drop one picture, not a folder")


def test_showing_more_survives_a_lost_server_and_moves_the_focus(page, collection):
    held = []
    page.route("**/api/results?*", lambda route: held.append(route))
    with page.expect_request("**/api/results?*"):
        page.goto("/?text=red")
    expect(page.get_by_role("progressbar", name="Working")).to_be_visible()
    expect(page.locator("#summary")).to_contain_text("Searching")
    page.unroute("**/api/results?*")
    page.reload()
    expect(page.locator("#summary")).to_contain_text("likely")
    page.route("**/api/results?*offset=60*", lambda route: route.abort(), times=1)
    button(page, "Show more").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    names = [result.id for result in Searcher(collection.index).search("red", k=120)]
    expect(tile(page, names[59])).to_be_visible()
    button(page, "Try again").click()
    expect(tile(page, names[60]).get_by_role("link")).to_be_focused()
    assert page.evaluate(UNCOVERED)
    page.keyboard.press("ArrowRight")
    expect(tile(page, names[61]).get_by_role("link")).to_be_focused()
    page.reload()
    button(page, "Show more").scroll_into_view_if_needed()
    expect(tile(page, names[119])).to_be_visible()
    page.wait_for_function("() => history.state?.place > 90")
    tile(page, names[119]).get_by_role("button", name="Not this").click()
    expect(tile(page, names[119])).to_have_count(0)
    assert page.evaluate("scrollY > innerHeight")


class TestWhileIndexing:
    @pytest.fixture
    def session(self, collection, tmp_path, tiny_model):
        """Its scan finds one picture more each time, and ends when `may_end` is set."""
        source, folder = tmp_path / "photos", tmp_path / "index"
        source.mkdir()

        def update(on_progress):
            name = f"{len(list(source.iterdir())):03}.png"
            (source / name).write_bytes((collection.source / "old" / name).read_bytes())
            update_index(source, folder, encoder=str(tiny_model))
            on_progress("encoding", 1, 4)
            session.may_end.wait(60)

        session = Session(folder, update)
        session.may_end = Event()
        return session

    def test_what_is_done_is_searched_with_progress_and_rescanned(self, page, session, audit):
        page.goto("/?text=red")
        session.scan.start()
        expect(page.locator("#progress")).to_have_text("Encoding: 1 of 4")
        expect(page.locator(".tile a")).to_have_count(1)
        audit(page)
        session.may_end.set()
        button(page, "Rescan").click()
        expect(page.locator(".tile a")).to_have_count(2)
        expect(page.locator("#progress")).to_be_hidden()
