"""Browsing and searching on the page, in a real browser."""

import re
from collections import Counter
from itertools import pairwise
from threading import Event
from urllib.parse import quote

import pytest
from controls import (
    box,
    button,
    choose_filter,
    mark,
    message,
    names_on_show,
    settle,
    tile,
    type_words,
)
from playwright.sync_api import expect
from tiny import draw_collection
from web.serving import client_of, edit, get, rescan

from semalign import Searcher
from semalign.web.session import Session

SEND = """([kind, bytes, text]) => {
    const data = new DataTransfer();
    if (bytes) data.items.add(new File([new Uint8Array(bytes)], "sent.png"));
    if (text) data.setData("text/plain", text);
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent(kind, {dataTransfer: data, bubbles: true})
        : new ClipboardEvent(kind, {clipboardData: data, bubbles: true}));
}"""
FOCUS_IS_IN_SIGHT = """() => {
    const {x, y, width, height} = document.activeElement.getBoundingClientRect();
    const middle = document.elementFromPoint(x + width / 2, y + height / 2);
    return document.activeElement !== document.body && document.activeElement.contains(middle);
}"""
SMALL_TARGETS = """() => [
        ...document.querySelectorAll("a, button, input, select, summary, textarea")]
    .map((control) => control.closest("label") ?? control)
    .filter((control) => control.checkVisibility())
    .filter(({offsetWidth, offsetHeight}) => Math.min(offsetWidth, offsetHeight) < 44)
    .map((control) => control.outerHTML)"""


@pytest.fixture
def expect_results(collection):
    """Checks that the page starts with the liked pictures, and then as Python does."""
    searcher = Searcher(collection.index)

    def check(page, **query):
        ids = [result.id for result in searcher.search(k=3, **query)]
        liked = [query["like"]] if "like" in query and "target" not in query else []
        for place, name in enumerate(liked + ids):
            expect(page.locator(".tile a").nth(place)).to_have_attribute("aria-label", name)
        return ids

    return check


def test_the_token_leaves_the_address_and_a_tab_without_it_says_what_to_do(visit, session):
    page = visit(session, "text=red")
    expect(page.locator("#summary")).to_contain_text("likely matches")
    assert page.url.endswith("/?text=red")
    assert page.evaluate("document.cookie") == ""
    page.context.clear_cookies()
    page.reload()
    expect(page.locator("#progress")).to_contain_text("Open the whole address")


def test_browsing_is_a_timeline_with_a_scrubber_and_keeps_its_place(visit, session, audit):
    page = visit(session)
    expect(page.locator("#summary")).to_have_text("133 pictures")
    expect(page.locator("#headings h3").first).to_have_text("December 2021")
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 64)
    expect(page.locator("footer")).to_contain_text("Drawn for the tests")
    audit(page)
    scrubber = page.get_by_role("slider", name="Timeline")
    expect(page.locator("#scrubber span")).to_have_text(["2021", "2020", "2019"])
    scrubber.press("ArrowDown")
    expect(scrubber).to_have_attribute("aria-valuetext", "November 2021")
    scrubber.click(position={"x": 20, "y": scrubber.bounding_box()["height"] - 2})
    expect(page.get_by_role("heading", name="No date")).to_be_in_viewport()
    page.wait_for_function("() => history.state?.place > 100")
    page.reload()
    expect(tile(page, "new/copy.png")).to_be_in_viewport()


def test_matches_can_be_ordered_by_date(visit, session, client):
    page = visit(session, "text=blue")
    page.get_by_label("Order").select_option("Oldest first")
    oldest = get(client, "results", text="blue", sort="oldest")["results"][0]
    expect(page.locator(".tile a").first).to_have_attribute("aria-label", oldest["id"])
    expect(page.locator("#headings h3").first).to_contain_text("2019")
    page.goto("/?sort=oldest")
    mark(page, "new/trip/131.png", "More like this")
    expect(page.locator("#summary")).to_contain_text("Best 60 of 133")
    assert "sort" not in page.url


def test_a_hundred_thousand_pictures_take_a_screenful_of_elements(visit, session, client):
    model = get(client, "results", k=1)
    offsets = []

    def answer(route):
        first = int(re.search(r"offset=(\d+)|$", route.request.url)[1] or 0)
        offsets.append(first)
        places = range(first, min(first + 60, 100_000))
        results = [model["results"][0] | {"id": str(place)} for place in places]
        route.fulfill(json=model | {"total": 100_000, "results": results})

    page = visit(session, "view=labels")
    page.route("**/api/results?*", answer)
    page.goto("/?sort=relevance")
    expect(page.locator("#summary")).to_have_text("100,000 pictures")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(tile(page, "99999")).to_be_in_viewport()
    assert page.locator("*").count() < 1500
    assert len(offsets) <= 3


def test_a_result_says_why_it_matched(visit, session, client, audit):
    page = visit(session, "text=green")
    results = get(client, "results", text="green", k=20)["results"]
    captioned = next(one for one in results if one["text"])
    seen = next(one for one in results if one["reason"] == "picture")
    outlined = next(one for one in results if one["box"] and one["box"][1] > 0)
    expect(tile(page, captioned["id"])).to_contain_text(re.compile(r"\d%Caption"))
    expect(tile(page, captioned["id"]).locator("mark")).to_have_text("green")
    expect(tile(page, seen["id"]).locator(".why")).to_have_text("Picture")
    audit(page)
    expect(tile(page, outlined["id"]).locator(".region")).to_be_visible()
    tile(page, outlined["id"]).get_by_role("link").click()
    frame = page.locator("#media .frame").bounding_box()
    region = page.locator("#media .region").bounding_box()
    left, top, _, _ = outlined["box"]
    assert region["x"] == pytest.approx(frame["x"] + left * frame["width"], abs=4)
    assert region["y"] == pytest.approx(frame["y"] + top * frame["height"], abs=4)
    page.goto("/?text=Barbara")
    expect(tile(page, "old/003.png").locator("mark")).to_have_text("Barbara")
    expect(tile(page, "old/003.png").locator(".why")).to_have_text("Caption")
    expect(page.locator("#headings")).to_have_text("Weaker results")

    # The tiny network is too unsure of itself to give this reason.
    answer = get(client, "results", text="green", k=60)
    answer["results"][0]["reason"] = "both"
    page.route("**/api/results?*", lambda route: route.fulfill(json=answer))
    type_words(page, "green")
    expect(page.locator(".why").first).to_have_text("Caption + picture")


def test_a_place_and_a_date_in_the_words_become_chips(visit, session, expect_results):
    page = visit(session, "text=red+in+Lisbon+2019")
    expect(page.locator("#chips li")).to_have_text(["Lisbon", "2019"])
    expect_results(page, text="red", where=["city=Lisbon", "date=2019"])
    button(page, "Remove: Lisbon").click()
    expect(box(page)).to_have_value("red 2019")
    expect_results(page, text="red", where="date=2019")


def test_a_search_is_refined_and_its_address_holds_all_of_it(visit, session, expect_results):
    page = visit(session, "text=green")
    liked, unliked, _ = expect_results(page, text="green")
    mark(page, unliked, "Not this")
    expect(tile(page, unliked)).to_have_count(0)
    mark(page, liked, "More like this")
    query = {"text": "green", "like": liked, "unlike": unliked}
    expect_results(page, **query)
    button(page, "Search options").click()
    page.get_by_label("Leave out").fill("bar")
    page.get_by_label("Leave out").blur()
    page.get_by_role("combobox", name="Find").select_option("texts")
    expect_results(page, **query, exclude="bar", target="texts")
    page.reload()
    expect_results(page, **query, exclude="bar", target="texts")
    length = page.evaluate("history.length")
    type_words(page, "green")
    assert page.evaluate("history.length") == length
    page.go_back()
    expect_results(page, **query, exclude="bar")


def test_a_method_stays_while_it_serves(visit, trained):
    searcher = Searcher(trained.folder / "data/index")
    page = visit(Session.of_index(trained.folder / "data/index"), "text=round&method=pfar")
    type_words(page, "tall")
    [best] = searcher.search("tall", method="pfar", k=1)
    expect(page.locator(".tile a").first).to_have_attribute("aria-label", best.id)
    expect(page.locator("#chips")).to_have_text("Parallel field alignment")
    mark(page, best.id, "More like this")
    expect(page.locator("#chips")).to_have_text("Like")


def test_typed_words_survive_a_filter_an_option_and_a_paste(visit, session, expect_results):
    page = visit(session)
    box(page).fill("blue")
    choose_filter(page, "Folder", "new")
    expect_results(page, text="blue", where="folder=new")
    assert page.title() == "“blue” · Folder: new · photos · semalign"
    box(page).fill("green")
    button(page, "Search options").click()
    page.get_by_label("Leave out").fill("bar")
    page.keyboard.press("Enter")
    expect_results(page, text="green", where="folder=new", exclude="bar")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('red ')")
    box(page).select_text()
    page.keyboard.press("ControlOrMeta+v")
    expect_results(page, text="red", where="folder=new")
    page.keyboard.type("cross")
    expect(box(page)).to_have_value("red cross")


def test_a_picture_is_dropped_and_a_bad_one_is_named(visit, session, collection, expect_results):
    picture = collection.source / "old/007.png"
    page = visit(session, "text=red")
    expect_results(page, text="red")
    page.evaluate(SEND, ["drop", list(picture.read_bytes()), ""])
    expect_results(page, image=picture)
    page.reload()
    expect_results(page, image=picture)
    expect(page.locator("#chips")).to_have_text("Your picture")
    expect(box(page)).to_have_value("")
    page.evaluate(SEND, ["paste", list(picture.read_bytes()), "Barbara"])
    expect_results(page, text="Barbara")
    expect(page.locator("#chips")).to_be_hidden()
    for content, said in [
        (list(b"words"), "“sent.png” cannot be read as a picture. Choose"),
        ([], "“sent.png” is a folder or an empty file. Choose"),
        (2**26 + 1, "“sent.png” is over 64 MB. Choose"),
    ]:
        page.evaluate(SEND, ["drop", content, ""])
        expect(message(page)).to_contain_text(said)


def test_an_empty_folder_and_an_unknown_view_say_what_to_do(visit, scanned, tmp_path):
    source = tmp_path / "empty"
    source.mkdir()
    page = visit(scanned(source), "view=albums")
    expect(page.get_by_role("heading", name="There is no view named “albums”")).to_be_visible()
    page.get_by_role("link", name="Show all pictures").click()
    expect(page.locator("#progress")).to_contain_text(f"{source} holds no pictures")
    expect(page.locator("#progress")).not_to_contain_text(".mat")
    draw_collection(source, 2)
    button(page.locator("#progress"), "Rescan").click()
    expect(page.locator("#summary")).to_have_text("2 pictures")


def test_double_clicking_close_leaves_the_results(visit, session, expect_results):
    page = visit(session)
    type_words(page, "red")
    first, *_ = expect_results(page, text="red")
    tile(page, first).get_by_role("link").click()
    button(page, "Close").dblclick(delay=60)
    expect(page.get_by_role("dialog")).to_be_hidden()
    settle(page)
    assert page.url.endswith("?text=red")


def test_the_focus_stays_on_something_in_sight(visit, session, expect_results):
    page = visit(session, "text=red&where=folder%3Dnew")
    expect_results(page, text="red", where="folder=new")
    box(page).press("ArrowDown")
    page.wait_for_function("() => document.activeElement.matches('.tile a')")
    for _ in range(7):
        page.keyboard.press("ArrowDown")
    page.wait_for_function("() => scrollY > 600")
    page.keyboard.press("+")
    expect(page.locator(".tile").first).to_contain_text("You liked this")
    expect(page.locator(".tile a").first).to_be_focused()
    assert page.evaluate(FOCUS_IS_IN_SIGHT)

    for _ in range(7):
        page.keyboard.press("ArrowDown")
    type_words(page, "blue")
    page.keyboard.press("ArrowDown")
    first, *_ = expect_results(page, text="blue", where="folder=new")
    expect(tile(page, first).get_by_role("link")).to_be_focused()
    button(page, "Remove: Folder: new").press("Enter")
    expect(box(page)).to_be_focused()


def test_the_lists_have_every_month_and_count_this_search(visit, session, client):
    page = visit(session)
    choose_filter(page, "Date", "2020")
    months = page.locator("#facets [title^='2020-']")
    expect(months).to_have_count(12)
    titles = months.evaluate_all("buttons => buttons.map(button => button.title)")
    assert all(one < other for one, other in pairwise(titles))
    type_words(page, "red")
    answer = get(client, "results", text="red", where="date=2020", k=99)
    matches = answer["results"][: answer["matches"]]
    for folder, count in Counter(one["id"].split("/")[0] for one in matches).items():
        expect(page.locator(f"#facets [title='{folder}'] small")).to_have_text(str(count))
    expect(page.locator("#facets [title='2020'] small")).to_have_text(str(len(matches)))


def test_a_name_that_looks_like_a_filter_is_only_a_name(visit, scanned, tmp_path):
    draw_collection(tmp_path / "photos/2019..2020", 2)
    draw_collection(tmp_path / "photos", 3, start=2)
    session = scanned(tmp_path / "photos")
    edit(client_of(session), ["002.png"], "add", "=best")
    page = visit(session)
    choose_filter(page, "Folder", "2019..2020")
    expect(page.locator("#summary")).to_have_text("2 pictures")
    button(page, "Remove: Folder: 2019..2020").click()
    choose_filter(page, "Label", "=best")
    expect(page.locator("#summary")).to_have_text("1 picture")
    assert names_on_show(page) == ["002.png"]


def test_a_result_opens_in_a_new_tab_with_its_filter_and_neighbours(visit, session):
    page = visit(session)
    choose_filter(page, "Folder", "new")
    expect(page.locator("#summary")).to_have_text("85 pictures")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    other = page.context.new_page()
    other.goto(tile(page, "new/trip/130.png").get_by_role("link").get_attribute("href"))
    button(other, "Previous").click()
    expect(other.get_by_role("dialog").get_by_role("heading", level=2)).to_have_text("129.png")
    expect(button(other, "Next")).to_be_visible()
    button(other, "Close").click()
    expect(other.locator("#chips")).to_have_text("Folder: new")
    expect(tile(other, "new/trip/129.png")).to_be_in_viewport()


def test_a_mark_follows_its_picture_or_is_dropped_aloud(visit, album):
    page = visit(album.session, "text=red")
    mark(page, "000.png", "More like this")
    expect(tile(page, "000.png")).to_contain_text("You liked this")
    (album.source / "000.png").rename(album.source / "renamed.png")
    button(page, "Rescan").click()
    expect(tile(page, "renamed.png")).to_contain_text("You liked this")
    assert quote("renamed.png@") in page.url
    (album.source / "renamed.png").unlink()
    rescan(album.client)
    page.reload()
    expect(message(page)).to_contain_text("1 marked picture left the library")
    expect(page.locator("#summary")).to_contain_text("likely")


def test_more_matches_than_a_page_are_counted_and_survive_a_lost_server(visit, session, client):
    edit(client, get(client, "ids", k=100), "add", "holiday")
    answer = get(client, "results", text="holiday", k=61)
    page = visit(session, "text=holiday")
    expect(page.locator("#summary")).to_contain_text(f"60 of {answer['matches']}")
    expect(page.locator("#more")).to_contain_text(f"60 of {answer['matches']}")
    page.route("**/api/results?*offset=60*", lambda route: route.abort(), times=1)
    button(page, "Show more").press("Enter")
    expect(message(page)).to_contain_text("does not answer")
    button(page, "Try again").click()
    expect(tile(page, answer["results"][60]["id"]).get_by_role("link")).to_be_focused()
    assert page.evaluate(FOCUS_IS_IN_SIGHT)


def test_a_scan_shows_its_counts_and_time_left_and_what_it_found(visit, collection, monkeypatch):
    may_end = Event()

    def update(on_progress):
        for done in (100, 150):
            on_progress("captions", done, 2000)
        may_end.wait(60)
        return Counter(added=3, removed=1)

    monkeypatch.setattr("semalign.web.scan.SECONDS_BEFORE_ESTIMATE", -1)
    page = visit(Session([collection.index], {"photos": update}))
    button(page, "Rescan").click()
    progress = re.compile(r"Encoding captions: 150 of 2,000, about \d+ s left")
    expect(page.locator("#progress")).to_have_text(progress)
    may_end.set()
    expect(message(page)).to_contain_text("Rescan done: 3 added, 1 removed")
    expect(page.locator("#progress")).to_be_hidden()


@pytest.mark.parametrize("screen", ["phone", "small phone"])
def test_a_phone_has_its_filters_in_sight_and_targets_for_a_finger(visit, session, audit, screen):
    page = visit(session, "text=red&where=date%3D2021&where=form%3Dcircle", screen)
    choose_filter(page, "Folder", "old")
    expect(page.locator("#drawer")).to_be_hidden()
    expect(page.locator("#chips li")).to_have_count(3)
    for chip in page.locator("#chips li").all():
        expect(chip).to_be_in_viewport(ratio=1)
    page.get_by_label("Select old/000.png").check()
    assert page.get_by_label("Label for the selection").bounding_box()["width"] > 140
    audit(page)
    button(page, "Filters").click()
    settle(page)
    assert page.evaluate(SMALL_TARGETS) == []
    button(page, "Close the filters").click()
    expect(page.locator("#drawer")).to_be_hidden()
    for view, last in {
        "item=old/000.png": "#facts dl",
        "view=review": "#question h3",
        "view=labels": "#label-list li",
        "view=duplicates": ".copy",
    }.items():
        page.goto(f"/?{view}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate(SMALL_TARGETS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
