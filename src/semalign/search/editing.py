"""Editing an index's items by id. Each function that writes makes one step of a tab's Undo.

Each takes the latest `Index`, which it leaves as it is: refresh it to see the step.
"""

import json
from collections.abc import Mapping, Sequence, Sized
from typing import Any, NamedTuple

from semalign.core.errors import InputError
from semalign.core.terminal import shortened
from semalign.index.edit_log import EditLog
from semalign.index.edits import Change, EditKind, WaitingEdit
from semalign.index.history import LoggedStep, TabHistory
from semalign.index.index import Index
from semalign.index.steps import new_step, overlays, rows_of_subjects, stored_values
from semalign.search.spelling import as_in_use, checked_label, checked_text
from semalign.sources.items import MAX_LABEL_LENGTH, MAX_TEXT_LENGTH

MAX_IDS = 100_000
MAX_TYPED_CAPTION = 10_000
MAX_CAPTIONED_IDS = 1_000
"""Each captioned item's text is encoded again."""
MAX_LABELS = 200
MAX_CHANGES = 200_000
MAX_SEARCH_LENGTH = 100_000

SEARCH = "search"
OUT_OF_REVIEW = "out of review"
TITLES = {
    "add": "Add {} to {}",
    "remove": "Remove {} from {}",
    "accept": "Accept {} for {}",
    "reject": "Reject {} for {}",
}


class Step(NamedTuple):
    """What a step did, and to which items. If `changed` is 0, nothing was stored."""

    title: str
    ids: list[str]
    changed: int


class History(NamedTuple):
    """The titles of the steps that a tab can undo and redo next."""

    undo: str | None
    redo: str | None


class LabelCount(NamedTuple):
    """A label, the number of items that have it, and whether Review asks about it."""

    label: str
    count: int  # type: ignore[assignment]  # It hides the method `tuple.count`.
    in_review: bool


class SavedSearch(NamedTuple):
    """A named query, with the present ids of its marks; `missing` more are away."""

    name: str
    query: dict[str, Any]
    like: list[str]
    unlike: list[str]
    missing: int


def edit(
    index: Index, tab: str, ids: Sequence[str], kind: EditKind, value: str, old: str = ""
) -> Step:
    """Change a label of some items, or replace their caption `old`.

    A label is spelled as the one in use, so "air show" adds "Air-Show". If the items all have
    that one already, the user wants another spelling, and gets it.
    """
    rows = _rows(index, ids)
    if kind == "caption":
        if len(rows) > MAX_CAPTIONED_IDS:
            raise InputError(f"a caption can be given to at most {MAX_CAPTIONED_IDS} items at once")
        if len(old) > MAX_TEXT_LENGTH:
            raise InputError(f"no caption has more than {MAX_TEXT_LENGTH:,} characters")
        caption = checked_text(value, "caption", MAX_TYPED_CAPTION)
        verb = "Change" if old else "Add"
        title = f"{verb} a caption" if caption else "Delete a caption"
        return _record(index, tab, title, rows, [Change(kind, caption, old)])
    in_use = index.catalogue.counts("label")
    typed = value if value in in_use else checked_label(value)
    label = as_in_use(in_use, typed)
    if kind == "add" and set(rows) <= set(_rows_labelled(index, label)):
        label = typed
    title = TITLES[kind].format(_quoted([label]), _pictures(rows))
    return _record(index, tab, title, rows, [Change(kind, label)])


def reject_labels(index: Index, tab: str, ids: Sequence[str], labels: Sequence[str]) -> Step:
    """Answer "none of these": Review does not offer these labels for these items again."""
    rows = _rows(index, ids)
    if len(labels) > MAX_LABELS or len(labels) * len(rows) > MAX_CHANGES:
        raise InputError(f"a step takes at most {MAX_LABELS} labels and {MAX_CHANGES:,} answers")
    in_use = index.catalogue.counts("label")
    labels = [as_in_use(in_use, checked_label(label)) for label in dict.fromkeys(labels)]
    title = TITLES["reject"].format(_quoted(labels), _pictures(rows))
    return _record(index, tab, title, rows, [Change("reject", label) for label in labels])


def undo(index: Index, tab: str) -> Step | None:
    """Take back the tab's last step, if it has one."""
    with EditLog().transaction() as database:
        return _described(index, TabHistory(database, index, tab).undo())


def redo(index: Index, tab: str) -> Step | None:
    """Repeat the step that the tab undid last, unless it has made another since."""
    with EditLog().transaction() as database:
        return _described(index, TabHistory(database, index, tab).redo())


def history(index: Index, tab: str) -> History:
    """What `undo` and `redo` would do."""
    with EditLog().reading() as database:
        steps = TabHistory(database, index, tab)
        next_steps = [steps.to_undo(), steps.to_redo()]
    return History(*(step.title if step else None for step in next_steps))


def label_counts(index: Index) -> list[LabelCount]:
    """Every label, the most used first."""
    out = labels_out_of_review(index)
    counts = index.catalogue.counts("label").most_common()
    return [LabelCount(label, count, label not in out) for label, count in counts]


def rename_label(index: Index, tab: str, old: str, new: str) -> Step:
    """Rename a label, also where it was rejected and on pictures that are away.

    If `new` is in use, the two are merged.
    """
    _require_label(index, old)
    others = [label for label in index.catalogue.counts("label") if label != old]
    new = as_in_use(others, checked_label(new))
    is_merge = new in others
    wording = "Merge {} into {}" if is_merge else "Rename {} to {}"
    title = wording.format(_quoted([old]), _quoted([new]))
    if new == old:
        return Step(title, [], 0)
    rows = _rows_labelled(index, old)
    rejecting = [row for row, label in rejected_labels(index) if label == old]
    changes = [Change("rename", new, old)]
    stays_out = not is_merge and old in labels_out_of_review(index)
    with new_step(index, tab, title) as step:
        step.change(sorted({*rows, *rejecting}), changes)
        step.change_waiting(changes)
        if stays_out:
            step.store(OUT_OF_REVIEW, new, True)
    return Step(title, _ids(index, rows), len(rows))


def delete_label(index: Index, tab: str, label: str) -> Step:
    """Take a label off every item, also those that are away."""
    _require_label(index, label)
    rows = _rows_labelled(index, label)
    title = f"Delete the label {_quoted([label])}"
    with new_step(index, tab, title) as step:
        step.change(rows, [Change("remove", label)])
        step.change_waiting([Change("remove", label)], label)
    return Step(title, _ids(index, rows), len(rows))


def set_in_review(index: Index, tab: str, label: str, in_review: bool) -> Step:
    """Keep a label such as "to delete" out of Review, or let it back in."""
    _require_label(index, label)
    wording = "Ask about {} in Review" if in_review else "Keep {} out of Review"
    title = wording.format(_quoted([label]))
    if in_review == (label not in labels_out_of_review(index)):
        return Step(title, [], 0)
    with new_step(index, tab, title) as step:
        step.store(OUT_OF_REVIEW, label, None if in_review else True)
    return Step(title, [], 1)


def labels_out_of_review(index: Index) -> set[str]:
    """The labels that Review does not ask about."""
    return set(stored_values(index, OUT_OF_REVIEW))


def rejected_labels(index: Index) -> list[tuple[int, str]]:
    """The rows and labels that should not be suggested again."""
    return [
        (rows[row], label)
        for overlay, rows in overlays(index)
        for row, labels in overlay.rejected.items()
        for label in labels
    ]


def saved_searches(index: Index) -> list[SavedSearch]:
    """The saved searches by name. Their marks follow their pictures, as labels do."""
    searches = []
    for name, saved in sorted(stored_values(index, SEARCH).items()):
        like = _ids(index, rows_of_subjects(index, saved["like"]))
        unlike = _ids(index, rows_of_subjects(index, saved["unlike"]))
        missing = len(saved["like"]) + len(saved["unlike"]) - len(like) - len(unlike)
        searches.append(SavedSearch(name, saved["query"], like, unlike, max(missing, 0)))
    return searches


def save_search(
    index: Index,
    tab: str,
    name: str,
    query: Mapping[str, Any],
    like: Sequence[str] = (),
    unlike: Sequence[str] = (),
) -> Step:
    """Save a query, which is any JSON object, with its marks, in place of any of that name."""
    name = checked_text(name, "search's name", MAX_LABEL_LENGTH)
    if not name:
        raise InputError("a saved search needs a name")
    if len(json.dumps(query)) > MAX_SEARCH_LENGTH:
        raise InputError(f"a saved search has at most {MAX_SEARCH_LENGTH:,} characters")
    marks = {"like": _rows(index, like), "unlike": _rows(index, unlike)}
    title = f"Save the search {_quoted([name])}"
    with new_step(index, tab, title) as step:
        subjects = {mark: step.subjects(rows) for mark, rows in marks.items()}
        step.store(SEARCH, name, {"query": dict(query), **subjects})
    return Step(title, [], 1)


def delete_search(index: Index, tab: str, name: str) -> Step:
    """Delete a saved search."""
    if name not in stored_values(index, SEARCH):
        raise InputError(f"no saved search has the name {name!r}")
    title = f"Delete the search {_quoted([name])}"
    with new_step(index, tab, title) as step:
        step.store(SEARCH, name, None)
    return Step(title, [], 1)


def waiting_edits(index: Index) -> list[WaitingEdit]:
    """The edits whose picture is away."""
    return [edit for overlay, _ in overlays(index) for edit in overlay.waiting.values()]


def forget_waiting(index: Index, tab: str) -> Step:
    """Drop the edits whose picture is away, as it is for good once it has been deleted."""
    waiting = waiting_edits(index)
    title = f"Forget the edits of {_pictures(waiting)}"
    if waiting:
        with new_step(index, tab, title) as step:
            step.change_waiting([Change("forget")])
    return Step(title, [], len(waiting))


def _record(index: Index, tab: str, title: str, rows: list[int], changes: list[Change]) -> Step:
    """Store the changes as a step, unless they would change nothing."""
    is_rejection = any(change.kind == "reject" for change in changes)
    changed = []
    for item in index.catalogue.items(rows):
        results = [change.applied(item) for change in changes]
        if any(item.captions and not (after.path or after.captions) for after in results):
            raise InputError("an item without a picture needs its text")
        if is_rejection or any(after != item for after in results):
            changed.append(item.id)
    if changed:
        with new_step(index, tab, title) as step:
            step.change(rows, changes)
    return Step(title, changed, len(changed))


def _described(index: Index, step: LoggedStep | None) -> Step | None:
    if step is None:
        return None
    ids = _ids(index, sorted(rows_of_subjects(index, step.subjects)))
    return Step(step.title, ids, max(len(ids), 1))


def _rows(index: Index, ids: Sequence[str]) -> list[int]:
    if len(ids) > MAX_IDS:
        raise InputError(f"an edit takes at most {MAX_IDS:,} ids, but has {len(ids):,}")
    return [index.catalogue.row(item_id) for item_id in dict.fromkeys(ids)]


def _ids(index: Index, rows: list[int]) -> list[str]:
    return [item.id for item in index.catalogue.items(rows)]


def _require_label(index: Index, label: str) -> None:
    if label not in index.catalogue.counts("label"):
        raise InputError(f"no item has the label {_quoted([label])}")


def _rows_labelled(index: Index, label: str) -> list[int]:
    column = index.catalogue.column("label")
    if label not in column.values:
        return []
    return sorted(column.rows[column.codes == column.values.index(label)].tolist())


def _pictures(some: Sized) -> str:
    return "1 picture" if len(some) == 1 else f"{len(some):,} pictures"


def _quoted(names: Sequence[str]) -> str:
    return shortened(", ".join(f"“{name}”" for name in names), 100)
