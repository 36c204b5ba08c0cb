import csv
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import tiny
from search.patterns import train, write_collection, write_rows

from semalign import load_dataset
from semalign.core.files import write_tree
from semalign.encoders.neural import NeuralImageEncoder
from semalign.index.folder import claimed, index_folder
from semalign.index.index import Index
from semalign.index.stored_model import COMMON_PARTS, write_model_record
from semalign.lab.semantics.logistic import LogisticClassifier
from semalign.search import editing, labelling
from semalign.search.suggestions import NONE, suggest

FORMULA = "=1+1 spot"


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def suggested(path="out.csv"):
    return [row["model_suggestion"] for row in read(path)]


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tiny.draw_collection("photos", 36)


@pytest.fixture
def label(drawn, tiny_model, run):
    def label(*flags, status=0):
        return run(
            "label", "photos", "--out", "out.csv", "--encoder", tiny_model, *flags, status=status
        )

    return label


def give_labels(drawn, labels):
    rows = [{"image": one.path.name, "label": labels.get(n, "")} for n, one in enumerate(drawn)]
    write_rows(Path("photos/manifest.csv"), rows)


@pytest.fixture
def kinds(project):
    rows = write_collection(Path("new"), 9, seed=1)
    rows[1]["text"] = FORMULA
    write_rows(Path("new/list.csv"), [row | {"label": ""} for row in rows])
    Path("new/manifest.csv").unlink()
    return [row["label"] for row in rows]


def test_a_csv_suggests_the_true_classes_and_holds_no_formula(kinds, run):
    run("label", "new", "--out", "new/suggested.csv")
    rows = read("new/suggested.csv")
    assert [row["model_suggestion"] for row in rows] == kinds
    assert all(not row["label"] and 1 / 3 < float(row["confidence"]) <= 1 for row in rows)
    assert rows[1]["text"] == f"'{FORMULA}"
    assert "box" in load_dataset("new").items, "the folder's own manifest is still the one read"


def test_lines_end_in_a_line_feed_and_a_return_stays_in_its_cell(tmp_path):
    labelling.write_new(tmp_path / "out.csv", [["a\rb", 1], ["c", 2]])
    assert (tmp_path / "out.csv").read_bytes().decode("utf-8-sig") == '"a\rb",1\nc,2\n'


def test_a_workbook_keeps_text_as_text(kinds, run):
    run("label", "new", "--out", "suggested.xlsx")
    sheet = openpyxl.load_workbook("suggested.xlsx").active
    columns = {title.value: cells for title, *cells in sheet.columns}
    assert [cell.value for cell in columns["model_suggestion"]] == kinds
    assert (columns["text"][1].value, columns["text"][1].data_type) == (FORMULA, "s")
    assert columns["confidence"][0].data_type == "n"


def test_no_file_is_overwritten(kinds, run):
    before = Path("new/list.csv").read_bytes()
    assert "would be overwritten" in run("label", "new", "--out", "new/list.csv", status=1).err
    assert Path("new/list.csv").read_bytes() == before
    assert ".csv or .xlsx" in run("label", "new", "--out", "list.ods", status=1).err


def test_a_workbook_opens_whatever_a_caption_holds(kinds, run, caplog):
    write_rows(Path("new/list.csv"), [{"image": "0.png", "text": "a\ufffeb" + "c" * 40_000}])
    run("label", "new", "--out", "out.xlsx")
    assert "row 2 is cut" in caplog.text
    assert openpyxl.load_workbook("out.xlsx").active["C2"].value.startswith("a bc")


def test_a_half_new_model_is_refused_by_name(kinds, run):
    part = Path("data/model/image_encoder.npz")
    old = part.read_bytes()
    train("photos", Path(), ["posterior"], words=8)
    part.write_bytes(old)
    message = run("label", "new", "--out", "out.csv", status=1).err
    assert "image_encoder.npz is damaged, or is from another run" in message
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([0.1, 0.6, 0.3], ("b", 0.6, "c")),
        ([0.7, 0.2, 0.9], ("c|a", 0.7, "b")),
        ([0.3, 0.2, 0.1], ("a", 0.3, "b")),
        ([0.9, 0.8, 0.7], ("a|b|c", 0.7, "")),
        ([0.0, 0.05, 0.0], (NONE, 0.95, "b")),
    ],
)
def test_suggestions(probabilities, expected):
    assert suggest(0, np.array(probabilities), ["a", "b", "c"], least=0.1)[1:] == expected


def test_a_picture_may_get_several_labels(drawn, label):
    label("--classes", "circle,red")
    found = [set(names.split("|")) - {NONE} for names in suggested()]
    assert found == [{one.colour, one.shape} & {"circle", "red"} for one in drawn]


def test_a_trained_model_keeps_the_labels_that_were_given_on_the_page(kinds, run):
    run("index", "new")
    editing.edit(Index.open(index_folder(Path("new"))), "tab", ["0.png"], "add", "mine")
    flags = ["--manifest", "sure.csv", "--min-confidence", 0]
    run("label", "new", "--model", "data/model", "--out", "out.csv", *flags)
    assert [row["label"] for row in read("sure.csv")] == ["mine", *kinds[1:]]
    assert read("out.csv")[0]["label"] == "mine"


def test_a_trained_model_does_not_suggest_what_was_rejected_on_the_page(kinds, run):
    run("index", "new")
    editing.edit(Index.open(index_folder(Path("new"))), "tab", ["1.png"], "reject", kinds[1])
    run("label", "new", "--model", "data/model", "--out", "out.csv")
    suggested = [row["model_suggestion"] for row in read("out.csv")]
    assert suggested[1] != kinds[1]
    assert suggested[2:] == kinds[2:]


@pytest.mark.parametrize(
    ("classes", "message"),
    [(",".join(map(str, range(1001))), "the limit is 1,000"), ("x" * 201, "at most 200")],
)
def test_too_many_classes_or_too_long_a_name_is_refused_before_any_work(label, classes, message):
    assert message in label("--classes", classes, status=1).err
    assert not index_folder(Path("photos")).exists()


def test_names_label_a_bare_folder_and_leave_out_other_things(drawn, label):
    assert f'"{NONE}" for 12' in label("--classes", "circle, cross").out
    assert suggested() == [NONE if one.shape == "bar" else one.shape for one in drawn]


def test_labels_refine_the_names_in_their_own_spelling(drawn, label):
    give_labels(drawn, {n: "Long-One" for n in range(12) if drawn[n].shape == "bar"})
    label("--classes", "circle,cross,long one")
    assert suggested() == ["Long-One" if one.shape == "bar" else one.shape for one in drawn]


def test_without_names_the_classes_are_the_labels_in_use(drawn, label):
    assert "--classes" in label(status=1).err
    give_labels(drawn, {n: drawn[n].shape for n in range(3)})
    label()
    assert suggested() == [one.shape for one in drawn]


def test_a_picture_is_not_encoded_again(drawn, label, run, tiny_model, monkeypatch):
    run("index", "photos", "--out", "elsewhere", "--encoder", tiny_model)
    monkeypatch.setattr(NeuralImageEncoder, "embed", None)
    label("--classes", "circle,cross,bar")
    assert suggested() == [one.shape for one in drawn]


def test_an_index_that_is_being_made_is_waited_for(drawn, label, monkeypatch, caplog):
    with ExitStack() as other_writer:
        other_writer.enter_context(claimed(index_folder(Path("photos"))))
        monkeypatch.setattr(labelling, "sleep", lambda _: other_writer.close())
        label("--classes", "circle,cross,bar")
    assert "waiting until" in caplog.text
    assert suggested() == [one.shape for one in drawn]


def test_sure_suggestions_make_a_source_that_says_whose_labels_they_are(drawn, label):
    give_labels(drawn, {0: "mine"})
    label("--classes", "circle,cross", "--manifest", "new/manifest.csv", "--min-confidence", 0.8)
    items = load_dataset("new", min_class_size=1).items
    labels = ["mine", *("" if one.shape == "bar" else one.shape for one in drawn[1:])]
    assert items["label"].tolist() == labels
    assert items["label_source"].tolist() == [
        "model-labelled" if name in tiny.SHAPES else "" for name in labels
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--manifest", "photos/manifest.csv"], "would change the source"),
        (["--manifest", "out.csv"], "another file"),
        (["--min-confidence", "0.5"], "goes with --manifest"),
        (["--manifest", "new.csv", "--min-confidence", "90"], "from 0 to 1"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(label, flags, message):
    assert message in label("--classes", "bar", *flags, status=1).err
    assert not Path("out.csv").exists()


def test_names_need_an_encoder_that_reads_them(kinds, run):
    flags = ["--model", "data/model", "--classes", "zebra", "--out", "out.csv"]
    assert "cannot compare names" in run("label", "new", *flags, status=1).err


def test_a_trained_model_knows_what_it_was_not_taught(drawn, tiny_model, run):
    known = [one for one in drawn if one.shape != "bar"]
    encoder = NeuralImageEncoder(model=str(tiny_model)).pinned()
    features = encoder.transform([str(one.path) for one in known])
    labels = np.array([[one.shape == name for name in tiny.SHAPES[:2]] for one in known])
    classifier, folder = LogisticClassifier(c=10).fit(features, labels), Path("data/model")
    for part in COMMON_PARTS:
        write_tree(folder / f"{part}.npz", None)
    encoder.save(folder / "image_encoder.npz")
    classifier.save(folder / "image_classifier.npz")
    write_model_record(folder, list(tiny.SHAPES[:2]), [], {})
    run("label", "photos", "--out", "out.csv")
    assert suggested() == [NONE if one.shape == "bar" else one.shape for one in drawn]


def test_a_class_taught_without_captions_keeps_its_pictures_when_they_get_one(
    tmp_path, monkeypatch, run
):
    monkeypatch.chdir(tmp_path)
    rows = write_collection(Path("photos"), 30)
    bare = [row | {"text": ""} if row["label"] == "dots" else row for row in rows]
    write_rows(Path("photos/manifest.csv"), bare)
    train("photos", Path(), methods=["posterior"])
    write_rows(Path("photos/manifest.csv"), rows)
    run("label", "photos", "--out", "out.csv")
    assert suggested() == [row["label"] for row in rows]
