import argparse
import json
import re

import pytest

from semalign.cli import main
from semalign.cli.sources import add_source_flags, given_options
from semalign.sources.options import SourceOptions


@pytest.fixture(autouse=True)
def in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_sound_source_is_summarised(manifest, capsys):
    rows = (
        "a.png,Purring,cat\n" * 5 + "b.png,,dog\n" * 6 + ",Words,dog\nphotos/c.png,,cat\n,More,\n"
    )
    manifest(f"image,text,label\n{rows}")
    main(["check", "manifest.csv", "--min-class-size", "1"])
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    counts = {"items 14", "no image 2", "no text 2", "no usable label 1", "repeated images 9"}
    assert lines >= counts | {
        "pictures 3",
        "texts 7",
        "classes 2",
        "2 cat",
        "1 dog",
        "No problems.",
    }


def test_all_problems_are_listed_at_once(manifest, capsys):
    manifest(
        "image,text,label,split\n"
        "a.png,A cat.,cat,train\n"
        "a.png,Asleep,dog,test\n"
        "B.jpg,Running,dog,train\n"
        "\n"
        "b.png,Barking,dog,later\n"
    )
    with pytest.raises(SystemExit, match="1"):
        main(["check", "manifest.csv"])
    report = capsys.readouterr().out
    for finding in (
        r"row 2, manifest.csv row 3: the same image is in several splits \(test, train\)",
        "row 2, manifest.csv row 3: the same image has different labels",
        "row 2: the text 'A cat.' only repeats the label",
        "row 4: there is no file 'B.jpg'; did you mean 'b.png'",
        "row 6: its split is 'later'",
        "fewer than two usable classes",
    ):
        assert re.search(finding, report)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (",Purrs,cat,\n,Barks,dog,\n", "has no picture"),
        ("a.png,Purrs,cat,test\nb.png,Barks,dog,test\n", "the train split has no"),
    ],
)
def test_what_would_stop_a_later_stage_is_a_problem(manifest, capsys, rows, problem):
    manifest("image,text,label,split\n" + rows)
    with pytest.raises(SystemExit, match="1"):
        main(["check", "manifest.csv", "--min-class-size", "1"])
    assert problem in capsys.readouterr().out


@pytest.mark.parametrize("cells", [",", "Words,", ",cat"])
def test_neither_texts_nor_labels_are_required(manifest, capsys, cells):
    manifest(f"image,text,label\na.png,{cells}\nb.png,{cells}\n")
    main(["check", "manifest.csv", "--json"])
    assert json.loads(capsys.readouterr().out)["problems"] == []


def test_json_holds_the_counts_and_what_a_run_would_warn_of(manifest, capsys):
    manifest("file,title,notes,kind,split\na.png,A,cat,x;y,train\nb.png,,,y,test\n")
    flags = "--image-column file --text-column title --text-column notes --label-column kind"
    main(["check", ".", "--json", "--label-separator", ";", "--min-class-size=1", *flags.split()])
    found = json.loads(capsys.readouterr().out)
    assert (found["pictures"], found["texts"], found["classes"]) == (2, 1, {"x": 1, "y": 2})
    assert found["cautions"][0].endswith("(--add-unlisted) would add: photos/c.png")


def test_json_is_printed_even_for_a_source_that_cannot_be_read(capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["check", "gone", "--json"])
    assert json.loads(capsys.readouterr().out)["problems"] == ["the source gone does not exist"]


def test_every_ingest_option_has_a_flag():
    add_source_flags(parser := argparse.ArgumentParser())
    flags = parser.format_help().replace("-", "_").replace("__text_column", "__text_columns")
    names = set(SourceOptions.parameter_names()) - {"on_bad_item"}
    assert {name for name in names if f"__{name}" not in flags} == set()
    assert given_options(parser.parse_args([])) == {}
    given = given_options(parser.parse_args(["--id-column=", "--variables", "I=x, T=y"]))
    assert given == {"id_column": None, "variables": {"I": "x", "T": "y"}}


def test_a_source_with_no_good_item_still_gets_its_list(manifest, capsys):
    manifest("image\nx.png\ny.png\n")
    with pytest.raises(SystemExit, match="1"):
        main(["check", "manifest.csv"])
    assert capsys.readouterr().out.count("there is no file") == 2


def test_the_parameters_of_a_project_apply(manifest, capsys):
    manifest("file,text,label,split\na.png,Purrs,cat,train\nb.png,Barks,dog,test\n")
    manifest("min_class_size: 1\ningest:\n  image_column: file\n", "params.yaml")
    main(["check", "manifest.csv"])
    assert "the class 'dog' has no training item" in capsys.readouterr().out
