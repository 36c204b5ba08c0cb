"""What is shown is what is selected and exported, in a real browser."""

import re
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, urlparse

from controls import (
    archive,
    button,
    choose_filter,
    download,
    mark,
    message,
    names_on_show,
    settle,
    table,
    tile,
    type_words,
)
from playwright.sync_api import expect
from web.serving import edit, get

TICKED = "boxes => boxes.filter(box => box.checked).map(box => box.value)"


def exported(page):
    """The file names that the table, the paths and the zip all hold."""
    rows = [Path(row["id"]).name for row in table(download(page, "Table"))]
    paths = [Path(line).name for line in download(page, "Paths").decode().splitlines()]
    files = [Path(name).name for name in archive(download(page, "Originals")).namelist()]
    assert rows == paths == files
    return rows


def heading_count(page):
    expect(page.locator("#summary")).not_to_be_empty()
    settle(page)
    heading = page.locator("#summary").evaluate("heading => heading.firstChild.textContent")
    return int(re.search(r"\d+|$", heading)[0] or 0)


def test_liked_pictures_are_counted_and_exported_with_their_scores(visit, session):
    page = visit(session, "text=red")
    for name in ("old/001.png", "old/013.png"):
        mark(page, name, "More like this")
        expect(tile(page, name)).to_contain_text("You liked this")
    count = heading_count(page)
    names = exported(page)
    assert (names[:2], len(names)) == (["001.png", "013.png"], count)
    button(page, f"Select {count}").click()
    expect(page.locator("#selected")).to_have_text(f"{count} selected")
    rows = table(download(page, "Table"))
    assert [Path(row["id"]).name for row in rows] == names
    assert all(float(row["score"]) > 0 and float(row["probability"]) > 0 for row in rows)


def test_what_leaves_the_view_leaves_the_selection(visit, session, client):
    [other] = get(client, "ids", text="red", where="folder=new", k=1)
    page = visit(session, "text=red")
    for name in ("old/001.png", "old/013.png", other):
        page.get_by_label(f"Select {name}").check()
    mark(page, "old/013.png", "Not this")
    expect(page.locator("#selected")).to_have_text("2 selected")
    mark(page, "old/001.png", "More like this")
    choose_filter(page, "Folder", "new")
    expect(page.locator("#selected")).to_have_text("1 selected")
    assert exported(page) == [Path(other).name]
    page.locator("#select-all").click()
    assert "001.png" not in exported(page)


def test_with_no_likely_match_there_is_nothing_to_select_or_export(visit, session):
    page = visit(session, "text=red&where=label%3Dblue")
    expect(page.locator("#summary")).to_contain_text("No likely matches")
    expect(page.locator("#select-all")).to_be_hidden()
    button(page, "Export").click()
    expect(page.get_by_role("button", name="Originals")).to_be_disabled()


def test_a_selection_follows_moved_files_and_names_the_missing(visit, album):
    page = visit(album.session)
    page.get_by_label("Select 000.png").check()
    page.get_by_label("Select 002.png").click(modifiers=["Shift"])
    expect(page.locator("#selected")).to_have_text("3 selected")
    (album.source / "000.png").rename(album.source / "moved.png")
    (album.source / "001.png").unlink()
    button(page, "Export").click()
    page.get_by_role("button", name="Originals").click()
    expect(message(page)).to_contain_text(
        "2 of 3 files moved, changed or offline: 000.png, 001.png"
    )

    button(message(page), "Rescan").click()
    expect(page.locator("#selected")).to_have_text("2 selected")
    expect(message(page)).to_contain_text("1 selected picture left the library: 001.png")
    expect(page.locator("#progress")).to_be_hidden()  # Or "Rescan done" replaces the next message.
    assert sorted(exported(page)) == ["002.png", "moved.png"]
    page.get_by_label("Label for the selection").fill("keep")
    page.keyboard.press("Enter")
    expect(message(page)).to_contain_text("Added “keep” to 2 pictures")
    assert get(album.client, "ids", where="label=keep") == ["002.png", "moved.png"]


def test_xmp_and_the_manifest_are_among_the_exports(visit, session, client, audit):
    edit(client, ["new/050.png"], "add", "Zürich")
    page = visit(session, "where=label%3DZ%C3%BCrich")
    expect(page.locator("#summary")).to_have_text("1 picture")
    side_files = archive(download(page, "XMP side files"))
    [name] = side_files.namelist()
    assert name.startswith("new/050.")
    assert "Zürich" in side_files.read(name).decode()
    assert len(table(download(page, "Manifest"))) == 134
    button(page, "Export").click()
    audit(page)


def test_the_heading_the_selection_and_every_export_agree_after_any_steps(visit, session, client):
    random = Random(24)
    page = visit(session)
    page.set_viewport_size({"width": 1200, "height": 900})

    def some_tile():
        return random.choice(names_on_show(page)[:8])

    def search():
        type_words(page, random.choice(["red", "blue circle", "bar", "green 2020", "Barbara", ""]))

    def toggle_filter():
        random.choice(page.locator("#facets details[open] li button").all()).click()

    def tick():
        page.get_by_label(f"Select {some_tile()}").click()

    def put_mark():
        target = tile(page, some_tile())
        target.hover()
        random.choice(target.locator(".marks button").all()).click()

    def go_back():
        if page.evaluate("navigation.canGoBack"):
            page.go_back()

    def select_all():
        if page.locator("#select-all").is_visible():
            page.locator("#select-all").click()
            settle(page)
            expect(page.locator("#selected")).to_have_text(f"{heading_count(page)} selected")

    steps = [search, toggle_filter, tick, tick, put_mark, go_back, select_all]
    exports = 0
    for number in range(42):
        heading_count(page)
        random.choice(steps if names_on_show(page) else [search, go_back])()
        count = heading_count(page)
        expect(page.locator("#select-all span")).to_have_text(f"Select {count}")
        selected = int(re.search(r"\d+|$", page.locator("#selected").text_content())[0] or 0)
        if number % 3 or not (count or selected):
            continue
        names = exported(page)
        exports += 1
        assert len(set(names)) == (selected or count)
        on_show = [Path(name).name for name in names_on_show(page)]
        ticked = [Path(name).name for name in page.locator(".tile .pick").evaluate_all(TICKED)]
        expected = ticked if selected else on_show[:count]
        assert set(names) & set(on_show) == set(expected)
        view = parse_qs(urlparse(page.url).query)
        extent = max(count, int(view.pop("shown", [60])[0]))
        in_view = get(client, "ids", **view, sort="auto", keep_liked=True, k=extent)
        assert set(names) <= {Path(name).name for name in in_view}
    assert exports >= 8
