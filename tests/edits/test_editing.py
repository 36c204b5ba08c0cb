"""Making edits: Undo and Redo, managing labels, saved searches and limits."""

from pathlib import Path

import pytest
from edits.library import captions, items, label, labels, photo

from semalign.core.errors import InputError
from semalign.index.edits import ACCEPTED
from semalign.search import editing


@pytest.fixture
def latest(scan):
    """Gives the index of a.jpg, b.jpg and c.jpg, with each step laid over the earlier ones."""
    for number, name in enumerate("abc"):
        photo(f"photos/{name}.jpg", number)
    indexes = [scan()]

    def latest():
        indexes.append(indexes[-1].with_latest_edits())
        return indexes[-1]

    return latest


def test_changes_apply_in_order_and_an_accepted_suggestion_is_marked(latest, scan):
    for change in [
        *[("add", "cat"), ("accept", "pet"), ("add", "old"), ("remove", "old"), ("reject", "dog")],
        *[("caption", "first"), ("caption", "second"), ("caption", "new\r\nline ", "first")],
        ("caption", "", "second"),
    ]:
        assert editing.edit(latest(), "tab", ["a.jpg"], *change).changed == 1
    item = items(latest())[0]
    assert (item.labels, item.captions) == (("cat", "pet"), ("new\nline",))
    assert item.columns[ACCEPTED] == "pet"
    assert sorted(editing.rejected_labels(latest())) == [(0, "dog"), (0, "old")]
    assert items(scan()) == items(latest())
    editing.edit(latest(), "tab", ["a.jpg"], "remove", "pet")
    assert ACCEPTED not in items(latest())[0].columns


def test_undo_and_redo_name_their_step_and_keep_to_their_tab(latest):
    label(latest(), ["a.jpg", "b.jpg"], "cat")
    label(latest(), ["a.jpg"], "pet")
    editing.edit(latest(), "other", ["c.jpg"], "add", "theirs")
    assert label(latest(), ["a.jpg"], "pet").changed == 0
    assert editing.undo(latest(), "tab") == ("Add “pet” to 1 picture", ["a.jpg"], 1)
    assert editing.undo(latest(), "tab").ids == ["a.jpg", "b.jpg"]
    assert editing.undo(latest(), "tab") is None
    assert labels(latest()) == {"c.jpg": "theirs"}
    assert editing.history(latest(), "tab") == (None, "Add “cat” to 2 pictures")

    assert [editing.redo(latest(), "tab").changed for _ in range(2)] == [2, 1]
    assert editing.redo(latest(), "tab") is None
    assert labels(latest()) == {"a.jpg": "cat|pet", "b.jpg": "cat", "c.jpg": "theirs"}
    editing.undo(latest(), "tab")
    label(latest(), ["b.jpg"], "new")
    assert editing.redo(latest(), "tab") is None


def test_a_label_is_spelled_as_in_use_unless_it_is_being_respelled(latest):
    label(latest(), ["a.jpg"], "air show")
    label(latest(), ["b.jpg"], "Air_show")
    assert labels(latest()) == {"a.jpg": "air show", "b.jpg": "air show"}
    label(latest(), ["a.jpg", "b.jpg"], "Air-Show")
    editing.edit(latest(), "tab", ["a.jpg", "b.jpg"], "remove", "air show")
    assert labels(latest()) == {"a.jpg": "Air-Show", "b.jpg": "Air-Show"}
    editing.rename_label(latest(), "tab", "Air-Show", "AIR SHOW")
    assert editing.label_counts(latest()) == [("AIR SHOW", 2, True)]


def test_labels_are_renamed_merged_and_deleted_each_in_one_step(latest):
    label(latest(), ["a.jpg", "b.jpg"], "cat")
    label(latest(), ["b.jpg", "c.jpg"], "kitten")
    before = labels(latest())
    for step, counts in [
        (lambda index: editing.rename_label(index, "tab", "cat", "pet"), {"pet": 2, "kitten": 2}),
        (lambda index: editing.rename_label(index, "tab", "kitten", "Cat"), {"cat": 3}),
        (lambda index: editing.delete_label(index, "tab", "cat"), {"kitten": 2}),
    ]:
        title = step(latest()).title
        assert {row.label: row.count for row in editing.label_counts(latest())} == counts
        assert editing.undo(latest(), "tab").title == title
        assert labels(latest()) == before


def test_a_new_name_reaches_rejections_and_pictures_that_are_away(latest, scan):
    label(latest(), ["a.jpg", "b.jpg"], "cat")
    assert editing.reject_labels(latest(), "tab", ["c.jpg"], ["cat", "dog"]).changed == 1
    editing.set_in_review(latest(), "tab", "cat", False)
    Path("photos/a.jpg").rename("a.jpg")
    editing.rename_label(scan(), "tab", "cat", "pet")
    Path("a.jpg").rename("photos/a.jpg")
    assert editing.label_counts(scan()) == [("pet", 2, False)]
    assert sorted(editing.rejected_labels(scan())) == [(2, "dog"), (2, "pet")]
    editing.set_in_review(scan(), "tab", "pet", True)
    assert "pet" not in editing.labels_out_of_review(scan())


def test_a_saved_search_follows_its_folder_and_its_marks_their_pictures(latest, scan):
    query = {"text": "red", "where": ["label=cat"]}
    editing.save_search(latest(), "tab", " Reds ", query, like=["b.jpg"], unlike=["c.jpg"])
    Path("photos/b.jpg").rename("photos/z.jpg")
    Path("photos/c.jpg").unlink()
    Path("photos").rename("moved")
    saved = [("Reds", query, ["z.jpg"], [], 1)]
    assert editing.saved_searches(scan("moved")) == saved
    photo("other/a.jpg", 7)
    assert editing.saved_searches(scan("other")) == []
    editing.delete_search(scan("moved"), "tab", "Reds")
    assert editing.saved_searches(scan("moved")) == []
    editing.undo(scan("moved"), "tab")
    assert editing.saved_searches(scan("moved")) == saved


def test_one_step_spans_sources_of_which_one_is_unplugged(scan):
    photo("one/a.jpg", 1)
    photo("two/a.jpg", 2)
    scan("one", "two")
    Path("two").rename("unplugged")
    ids = ["one:a.jpg", "two:a.jpg"]
    label(scan("one", "two"), ids, "cat")
    editing.edit(scan("one", "two"), "tab", ids, "caption", "Mango")
    assert editing.undo(scan("one", "two"), "tab").ids == ids
    index = scan("one", "two")
    assert (labels(index), captions(index)) == (dict.fromkeys(ids, "cat"), {})
    assert editing.waiting_edits(index) == []
    Path("unplugged").rename("elsewhere")
    assert labels(scan("elsewhere")) == {"a.jpg": "cat"}


@pytest.mark.parametrize(
    ("ids", "kind", "value", "complaint"),
    [
        (["a.jpg"], "add", "a|b", "no '|'"),
        (["a.jpg"], "add", " ", "1 to 200"),
        (["a.jpg"], "add", "x" * 201, "at most 200"),
        (["a.jpg"], "caption", "x" * 10_001, "at most 10,000"),
        (["a.jpg"] * 100_001, "add", "cat", "at most 100,000"),
        (["a.jpg", "absent"], "add", "cat", "absent"),
    ],
    ids=["bar", "blank", "long label", "long caption", "many ids", "unknown id"],
)
def test_a_bad_edit_is_refused_and_changes_nothing(latest, ids, kind, value, complaint):
    with pytest.raises(InputError, match=complaint):
        editing.edit(latest(), "tab", ids, kind, value)
    assert editing.history(latest(), "tab").undo is None
