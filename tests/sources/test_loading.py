import hashlib
import shutil
from pathlib import Path

import pytest

from semalign.core.errors import InputError
from semalign.sources.dataset import MAX_CLASSES
from semalign.sources.items import MAX_TEXT_LENGTH
from semalign.sources.loading import load_dataset

OTHER_LISTS = [
    '[\'cat\'\n ""dog""]',
    "[np.str_('cat'), np.str_('dog')]",
    "array(['cat', 'dog'], dtype='<U3')",
    "('cat', 'dog')",
    "{'cat', 'dog'}",
    'c(""cat"", ""dog"")',
    '{""choices"": [""cat"", ""dog""]}',
    '[{""x"": 1, ""rectanglelabels"": [""cat""]}, {""polygonlabels"": [""dog""]}]',
]


def labelled(*labels):
    return "image,label\n" + "".join(f'a.png,"{label}"\n' for label in labels)


def test_paths_stay_relative_and_items_may_be_partial(manifest, tmp_path, monkeypatch):
    manifest("image,text,label\na.png,,cat\n,Only words,\n,More words,\n")
    (tmp_path / "CREDIT.txt").write_text("By us\n")
    monkeypatch.chdir(tmp_path.parent)
    dataset = load_dataset(tmp_path.name)
    assert dataset.image_paths == [str(Path(tmp_path.name, "a.png")), "", ""]
    assert dataset.digests == [
        hashlib.sha256((tmp_path / "a.png").read_bytes()).hexdigest(),
        "",
        "",
    ]
    assert dataset.groups.tolist() == [0, 1, 2]
    assert dataset.credit == "By us"


def test_rows_of_one_picture_are_separate_items_in_one_group(manifest, tmp_path):
    shutil.copy(tmp_path / "a.png", tmp_path / "copy.png")
    dataset = load_dataset(manifest("image\na.png\nb.png\na.png\ncopy.png\n"))
    assert dataset.items["id"].tolist() == ["a.png", "b.png", "a.png#2", "copy.png"]
    assert dataset.groups.tolist() == [0, 1, 0, 0]


def test_labels_take_their_commonest_spelling(manifest):
    path = manifest(labelled("sea  Lion", "Sea lion", "Sea lion|ant", "ANT\u200b"))
    dataset = load_dataset(path, min_class_size=1)
    assert dataset.classes == ["Sea lion", "ant"]
    assert dataset.labels.tolist() == [[1, 0], [1, 0], [1, 1], [0, 1]]


def test_rare_labels_count_as_absent_but_stay_in_the_table(manifest, draw, tmp_path, caplog):
    draw(tmp_path, *(f"{number}.png" for number in range(6)))
    rows = "".join(f"{number}.png,{label}\n" for number, label in enumerate("aaabbc"))
    path = manifest(f"image,label\n{rows}5.png,c\n5.png,c\n")
    dataset = load_dataset(path, min_class_size=2)
    assert (dataset.classes, dataset.items["label"][5]) == (["a", "b"], "c")
    assert not dataset.labels[5].any()
    assert "count as absent: c (1)" in caplog.text
    assert load_dataset(path, min_class_size=1, top_classes=2).classes == ["a", "b"]


def test_one_number_in_two_spellings_is_pointed_out(manifest, caplog):
    assert load_dataset(manifest(labelled("7", "07")), min_class_size=1).classes == ["07", "7"]
    assert "'7' and '07' are read as different labels" in caplog.text


@pytest.mark.parametrize("label", ["cat, dog", "cat;dog", "cat/dog", "bird, outdoors"])
def test_a_list_with_another_separator_is_pointed_out(manifest, caplog, label):
    load_dataset(manifest(labelled("cat", label)))
    assert "set ingest.label_separator" in caplog.text


@pytest.mark.parametrize(
    "cell", ["['cat', 'dog']", '[""cat"",""dog""]', "['cat' 'dog']", *OTHER_LISTS]
)
def test_a_list_as_programs_print_it_is_several_labels(manifest, cell):
    assert load_dataset(manifest(labelled(cell, "[]"))).items["label"].tolist() == ["cat|dog", ""]


PLACEHOLDERS = "-1 -1.0 -100 _unlabeled Uncategorized no_label nan NA <NA> None ? - (blank)"


@pytest.mark.parametrize("name", PLACEHOLDERS.split())
def test_a_placeholder_is_no_class_unless_the_user_says_so(manifest, caplog, name):
    path = manifest(labelled("0", "1", name))
    assert load_dataset(path, min_class_size=1).classes == ["0", "1"]
    assert f"ingest.no_label (--no-label) says otherwise: {name} (1)" in caplog.text
    assert set(load_dataset(path, min_class_size=1, no_label=[0]).classes) == {"1", name}


def test_minus_one_is_a_class_beside_one_alone(manifest):
    assert load_dataset(manifest(labelled("-1", "1")), min_class_size=1).classes == ["-1", "1"]
    assert load_dataset(manifest(labelled("+", "-")), min_class_size=1).classes == ["+", "-"]


def test_a_label_that_may_be_a_placeholder_is_kept_and_pointed_out(manifest, caplog):
    assert load_dataset(manifest(labelled("NA", "SA")), min_class_size=1).classes == ["NA", "SA"]
    assert "unless ingest.no_label (--no-label) names it: NA\n" in caplog.text


def test_training_has_a_limit_of_classes(manifest):
    dataset = load_dataset(manifest(labelled(*range(MAX_CLASSES + 1))), min_class_size=1)
    with pytest.raises(InputError, match="has 1,001 classes and the limit is 1,000"):
        dataset.require_trainable()


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,B.JPG,,x", "did you mean 'b.png'"),
        ("2,c.png,,x", r"did you mean 'photos/c.png'\? ingest.image_folder"),
        (r"2,C:\Users\me\c.png,,x", "did you mean 'photos/c.png'"),
        ("2,lighthuose.png,,x", "did you mean 'lighthouse.png'"),
        (f"2,{'n' * 300}.png,,x", "there is no file"),
        ("2,photos,,x", "there is no file"),
        ("2,manifest.csv,,x", "not a picture"),
        ("2,https://example.invalid/a.png,,x", "web address"),
        ("2,,,x", "neither an image nor a text"),
        ("1,b.png,,x", "the id '1' is already used in .*row 2"),
        pytest.param(f"2,,{'a' * (MAX_TEXT_LENGTH + 1)},x", "1,000,000 char", id="long text"),
        (f"2,b.png,,{'x' * 201}", "200 characters"),
    ],
)
def test_a_bad_item_stops_the_reading_or_is_dropped_whole(manifest, draw, tmp_path, row, reason):
    draw(tmp_path, "lighthouse.png")
    path = manifest(f"id,image,text,label\n1,a.png,One,cat\n{row}\n3,b.png,Three,dog\n")
    with pytest.raises(InputError, match=f"manifest.csv row 3: .*{reason}"):
        load_dataset(path)
    dataset = load_dataset(path, on_bad_item="skip", min_class_size=1)
    assert dataset.items["text"].tolist() == ["One", "Three"]
    assert dataset.classes == ["cat", "dog"]
    assert [Path(path).name for path in dataset.image_paths] == ["a.png", "b.png"]
    assert [problem.where for problem in dataset.skipped] == [f"{path} row 3"]


def test_skipping_everything_is_an_error(manifest):
    with pytest.raises(InputError, match="no item is usable"):
        load_dataset(manifest("image\ngone.png\n"), on_bad_item="skip")


def test_an_unknown_layout_shows_a_minimal_manifest(tmp_path):
    with pytest.raises(InputError, match=r"layout .it holds no pictures.*image,text,label"):
        load_dataset(tmp_path)
    with pytest.raises(InputError, match="gone does not exist"):
        load_dataset(tmp_path / "gone")


def test_an_empty_folder_that_is_searched_asks_for_pictures(put, scan):
    with pytest.raises(InputError, match="holds no pictures or videos: put some there"):
        scan()
    put({"takeout.zip": ""})
    with pytest.raises(InputError, match="unpack the archives"):
        scan()


def test_a_damaged_picture_is_named_once(tmp_path, put, scan):
    put({"a.jpg": "no picture"})
    (problem,) = scan().skipped
    assert str(problem).startswith(f"{tmp_path / 'a.jpg'} is not a picture")


@pytest.mark.parametrize(
    "option", [{"encoding": "excel"}, {"label_separator": ""}, {"variables": {"X": "y"}}, {"no": 1}]
)
def test_a_bad_option_is_named(tmp_path, option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: "):
        load_dataset(tmp_path, **option)
