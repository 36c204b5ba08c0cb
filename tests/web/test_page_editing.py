"""Labels, captions, Review, Undo and saved searches, in a real browser."""

import re

from controls import box, button, mark, message, names_on_show, settle, tile, type_words
from playwright.sync_api import expect
from tiny import draw
from web.serving import edit, get, rescan


def labels_of(client, name):
    return get(client, "item", id=name)["labels"]


def question(page):
    return page.locator("#question > a")


def test_the_detail_view_shows_everything_as_text_and_edits_it(visit, session, collection, audit):
    page = visit(session, "item=old/005.png")
    detail = page.get_by_role("dialog")
    expect(page.locator("#media .full")).to_have_js_property("naturalWidth", 64)
    story = detail.get_by_label("Caption 2")
    expect(story).to_have_value(collection.story)
    assert story.evaluate("field => field.scrollHeight <= field.clientHeight + 1")
    for text in (collection.markup, str(collection.source / "old/005.png")):
        expect(detail).to_contain_text(text)
    assert (page.locator("b").count(), page.title()) == (0, "old/005.png · photos · semalign")
    audit(page)
    page.keyboard.press("ArrowLeft")
    expect(detail.get_by_role("heading", level=2)).to_have_text("004.png")
    page.keyboard.press("x")
    expect(detail.get_by_label("Select old/004.png")).to_be_checked()
    button(page, "Next").dblclick(delay=60)
    expect(detail.get_by_label("Caption 1")).to_have_value("a blue circle")
    detail.get_by_label("Caption 1").fill("Zanzibar")
    page.keyboard.press("Enter")
    button(page, "Remove the label blue").click()
    expect(message(page)).to_contain_text("Removed “blue” from 006.png")
    button(page, "Close").click()
    type_words(page, "zanzibar")
    expect(page.locator(".tile a").first).to_have_attribute("aria-label", "old/006.png")


def test_a_caption_is_kept_through_a_failed_save_and_a_reload(visit, session, client):
    page = visit(session, "item=new/050.png")
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.route("**/api/edits?*", lambda route: route.abort())
    page.get_by_label("Add a caption").click()
    page.keyboard.type("Grandma")
    page.keyboard.press("Enter")
    expect(button(page, "Try again")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Add a caption")).to_have_value("Grandma")
    assert warnings == ["beforeunload"]
    page.unroute("**/api/edits?*")
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.get_by_label("Caption 1")).to_have_value("Grandma")
    assert get(client, "item", id="new/050.png")["texts"] == ["Grandma"]


def test_a_picture_opened_from_review_or_duplicates_reloads_whole(visit, session):
    page = visit(session)
    for view in ("review", "duplicates"):
        page.goto(f"/?view={view}&item=old/000.png")
        expect(page.get_by_label("Caption 1")).to_have_value("a red circle")
        expect(button(page, "Remove the label red")).to_be_visible()


def test_a_new_spelling_replaces_the_old(visit, session, client):
    edit(client, ["new/050.png", "new/051.png"], "add", "air show")
    page = visit(session, "where=label%3Dair+show")
    button(page, "Select 2").click()
    for label, action, said in (("Air-Show", "Add", "Added"), ("air show", "Remove", "Removed")):
        page.get_by_label("Label for the selection").fill(label)
        button(page, action).click()
        expect(message(page)).to_contain_text(f"{said} “{label}”")
    assert labels_of(client, "new/050.png") == labels_of(client, "new/051.png") == ["Air-Show"]


def test_undo_takes_back_the_last_thing_of_any_kind_names_it_and_shows_it(visit, session, client):
    page = visit(session, "text=red")
    page.get_by_label("Select old/001.png").check()
    page.get_by_label("Label for the selection").fill("keep")
    page.keyboard.press("Enter")
    expect(tile(page, "old/001.png")).to_contain_text("red, keep")
    mark(page, "old/013.png", "Not this")
    page.get_by_role("link", name="Review").click()
    skipped = question(page).get_attribute("aria-label")
    page.keyboard.press("s")
    expect(question(page)).not_to_have_attribute("aria-label", skipped)
    page.reload()

    undo = button(page.locator("header"), "Undo")
    undo.click()
    expect(message(page)).to_contain_text("Undone: Skipped")
    expect(question(page)).to_have_attribute("aria-label", skipped)
    undo.click()
    expect(message(page)).to_contain_text("Undone: Marked 013.png “not this”")
    expect(tile(page, "old/013.png")).to_be_visible()
    assert labels_of(client, "old/001.png") == ["red", "keep"]
    page.keyboard.press("ControlOrMeta+z")
    expect(message(page)).to_contain_text("Undone: Added “keep” to 001.png")
    expect(tile(page, "old/001.png")).not_to_contain_text("keep")
    button(message(page), "Redo").click()
    expect(tile(page, "old/001.png")).to_contain_text("red, keep")
    page.keyboard.press("ControlOrMeta+Shift+z")
    expect(tile(page, "old/013.png")).to_have_count(0)


def test_review_takes_one_answer_at_a_time_by_any_key(visit, session, client, audit):
    one, two, three, four, five = get(client, "review")[:5]
    page = visit(session, "view=review")
    expect(page.locator("#question h3")).to_contain_text(f"{one['label']}?")
    expect(page.locator(".examples a")).to_have_count(4)
    audit(page)
    button(page, "Yes").dblclick(delay=60)
    expect(message(page)).to_contain_text("Accepted")
    expect(question(page)).to_have_attribute("aria-label", two["id"])
    page.get_by_label("Add another label").fill("mine")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(message(page)).to_contain_text("Added “mine”")
    expect(question(page)).to_have_attribute("aria-label", three["id"])
    for key, suggestion in (("N", four), ("U", three), ("Y", four)):
        page.keyboard.press(key)
        expect(question(page)).to_have_attribute("aria-label", suggestion["id"])
    button(page, "None of these").click()
    expect(message(page)).to_contain_text("Rejected every label")
    expect(question(page)).to_have_attribute("aria-label", five["id"])

    labels = [labels_of(client, asked["id"]) for asked in (one, two, three, four)]
    assert labels == [[one["label"]], ["mine"], [three["label"]], []]
    assert four["id"] not in {asked["id"] for asked in get(client, "review", k=500)}


def test_review_asks_once_about_a_picture_and_its_copies(visit, album):
    (album.source / "twin.png").write_bytes((album.source / "000.png").read_bytes())
    rescan(album.client)
    page = visit(album.session, "view=review&classes=red")
    asked = []
    for _ in range(3):
        expect(question(page)).not_to_have_attribute("aria-label", asked[-1] if asked else "")
        asked.append(question(page).get_attribute("aria-label"))
        page.keyboard.press("y")
    settle(page)
    assert len({"000.png", "twin.png"} & set(asked)) == 1
    assert get(album.client, "ids", where="label=red") == [
        "000.png",
        "001.png",
        "002.png",
        "twin.png",
    ]


def test_labels_are_renamed_merged_deleted_and_kept_out_of_review(visit, session, client, audit):
    page = visit(session, "view=labels")
    rows = page.locator("#label-list p")
    expect(rows).to_have_text([re.compile("12 pictures")] * 4)
    audit(page)
    for old, new, action in (("red", "warm", "Rename"), ("yellow", "Warm", "Merge")):
        button(page, f"Rename or merge {old}").click()
        page.get_by_label("A new name").fill(new)
        button(page, action).click()
        expect(rows.filter(has_text=old)).to_have_count(0)
    expect(rows.first).to_have_text("warm24 pictures")
    button(page, "Delete blue").click()
    expect(rows).to_have_count(2)
    page.get_by_label("Suggest green in Review").uncheck()
    expect(message(page)).to_contain_text("Kept “green” out of Review")
    assert {asked["label"] for asked in get(client, "review", k=500)} == {"warm"}
    for count in (2, 3, 4):
        button(page.locator("header"), "Undo").click()
        expect(rows).to_have_count(count)
    assert get(client, "index")["labels"] == ["blue", "green", "warm", "yellow"]


def test_edits_that_wait_for_their_picture_are_listed(visit, album):
    edit(album.client, ["000.png"], "add", "keep")
    (album.source / "000.png").unlink()
    rescan(album.client)
    page = visit(album.session)
    page.get_by_role("link", name="1 waiting").click()
    expect(page.locator("#waiting li")).to_have_text(f"{album.source / '000.png'}keep")


def test_a_saved_search_keeps_its_filters_and_marks_and_finds_new_pictures(visit, album):
    page = visit(album.session, "text=red&where=kind%3Dpicture")
    mark(page, "001.png", "Not this")
    button(page, "Save this search").click()
    page.get_by_role("textbox", name="Name").fill("Reds")
    page.keyboard.press("Enter")
    expect(message(page)).to_contain_text("Saved the search “Reds”")
    draw("red", "circle", seed=99).save(album.source / "new.png")
    (album.source / "001.png").rename(album.source / "renamed.png")
    rescan(album.client)

    other = page.context.new_page()
    other.goto("/")
    other.get_by_role("link", name="Reds").click()
    expect(box(other)).to_have_value("red")
    expect(other.locator("#chips li")).to_have_text(["Kind: picture", "Not like"])
    expect(other.locator("#summary")).to_contain_text("likely")
    assert "new.png" in names_on_show(other)[:3]
    assert "renamed.png" not in names_on_show(other)
    button(other, "Delete the search Reds").click()
    expect(other.locator("#saved")).to_be_hidden()


def test_a_server_that_takes_no_edits_offers_none(visit, session, collection):
    session.writable = False
    page = visit(session, "item=old/005.png")
    expect(page.get_by_role("dialog").get_by_text(collection.story)).to_be_visible()
    page.keyboard.press("x")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator("#selected")).to_have_text("1 selected")
    expect(page.get_by_role("button", name=re.compile("Add|Remove|Rescan"))).to_have_count(0)
