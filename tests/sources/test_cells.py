"""Dates, missing values and numbers, as programs write them into tables."""

import json

import numpy as np
import pandas as pd
import pytest

from semalign.core.files import write_csv
from semalign.sources.loading import load_dataset


@pytest.fixture
def read(manifest, tmp_path):
    """The cells of one column as they are read, and the notes on it."""

    def read_column(title, *cells):
        rows = [{"image": "a.png", title: cell} for cell in cells]
        write_csv(tmp_path / "m.csv", ["image", title], rows)
        dataset = load_dataset(tmp_path / "m.csv", min_class_size=1)
        return dataset.items[title].tolist(), "\n".join(dataset.notes)

    return read_column


@pytest.mark.parametrize(
    "cells",
    [
        ("43639", "44289"),
        ("23/06/2019", "03/04/2021"),
        ("6/23/19", "4/3/21"),
        ("23.06.2019", "3.4.2021"),
        ("23-Jun-19", "03-Apr-21"),
        ("June 23, 2019", "Saturday, 3rd April 2021"),
        ("2019/6/23", "2021:04:03 00:00:00"),
        ("2019年6月23日", "2021. 4. 3."),
        ("20190623", "20210403"),
        ("1561248000", "1617408000000"),
    ],
)
def test_dates_are_read_in_any_common_form(read, cells):
    assert read("Date", *cells, "", "unknown")[0] == ["2019-06-23", "2021-04-03", "", "unknown"]


def test_a_date_keeps_the_precision_that_it_has(read):
    cells, _ = read("taken", "2019", "June 2019", "6/23/2019 5:30 PM", "43639.5")
    assert cells == ["2019", "2019-06", "2019-06-23 17:30:00", "2019-06-23 12:00:00"]


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        (["03/04/2021"], "'03/04/2021' could be 2021-03-04 or 2021-04-03"),
        (["23 juin 2019"], "'23 juin 2019' is in no known form"),
        (["23 June"], "'23 June' is in no known form"),
    ],
)
def test_a_doubtful_date_is_named_and_not_guessed(read, cells, complaint):
    found, notes = read("date", *cells)
    assert found == cells
    assert f"in the column 'date', {complaint}" in notes


def test_under_another_title_only_whole_dates_are_dates(read):
    assert read("sold", "23/06/2019", "3 April 2021")[0] == ["2019-06-23", "2021-04-03"]
    for cells in (["43639"], ["1.2.10"], ["June 2019"], ["23/06/2019", "soon"]):
        assert read("update", *cells)[0] == cells


@pytest.mark.parametrize("title", ["text", "label", "price"])
@pytest.mark.parametrize("cell", ["NA", "nan", "<NA>", "#NV", "#¡VALOR!", "#SPILL!", "Err:502"])
def test_what_programs_write_for_no_value_is_none(read, title, cell):
    assert read(title, "12", cell)[0] == ["12", ""]


def test_na_among_codes_and_a_hashtag_are_values(read):
    assert read("country", "NA", "ZA")[0] == ["NA", "ZA"]
    assert read("text", "#WOW!", "('Hello')", "[1]")[0] == ["#WOW!", "('Hello')", "[1]"]


def test_numbers_in_brackets_are_labels_unless_they_are_one_hot(read):
    assert read("label", "[3 7]", "[ 1. 12.]", "[2, 5]")[0] == ["3|7", "1|12", "2|5"]
    assert read("label", "[0 1 0]", "[1 0 0]")[0] == ["[0 1 0]", "[1 0 0]"]


@pytest.mark.usefixtures("manifest")
def test_a_float32_reads_as_it_was_typed(tmp_path):
    frame = pd.DataFrame({"image": ["a.png"] * 3, "price": np.float32([19.99, 5, np.nan])})
    frame.to_parquet(tmp_path / "m.parquet")
    assert load_dataset(tmp_path / "m.parquet").items["price"].tolist() == ["19.99", "5", ""]


def test_label_studios_exports(manifest):
    results = [{"value": {"choices": ["cat", "sofa"]}}, {"value": {"text": ["Asleep"]}}]
    cancelled = {"was_cancelled": True, "result": [{"value": {"choices": ["dog"]}}]}
    image = "/data/upload/1/0a1b2c3d-a.png"
    tasks = [{"data": {"image": image}, "annotations": [{"result": results}, cancelled]}]
    short = [{"image": image, "annotation_id": 1, "choice": results[0]["value"], "text": "Asleep"}]
    for export in (tasks, short):
        items = load_dataset(manifest(json.dumps(export), "export.json")).items
        assert items.iloc[0, 1:4].tolist() == ["a.png", "Asleep", "cat|sofa"]
