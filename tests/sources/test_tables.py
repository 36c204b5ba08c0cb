"""A table gives the same items in every format, however it was saved."""

import csv
import datetime
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from semalign.core.errors import InputError
from semalign.sources.loading import load_dataset

CLEAN = 'image,text,label\na.png,"Café, au lait",NA\nb.png,,007\nphotos/c.png,A dog,NA\n'
ITEMS = [
    ["a.png", "a.png", "Café, au lait", "NA", ""],
    ["b.png", "b.png", "", "007", ""],
    ["photos/c.png", "photos/c.png", "A dog", "NA", ""],
]
MESSY = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace('"Café; au lait"', "Café, au lait"),
    "tabs": CLEAN.replace(",", "\t").replace("é\t", "é,"),
    "separator line": "sep=,\n" + CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "header case": CLEAN.replace("image,text,label", " Image , TEXT,Label\xa0"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Image\nExported; by hand; in May; 2024,,\n\n" + CLEAN,
    "repeated header": CLEAN.replace("b.png", "image,text,label\nb.png"),
    "backslashes": CLEAN.replace("photos/", ".\\photos\\"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "spaces after commas": CLEAN.replace(".png,", ".png , "),
    "label case": CLEAN.replace("dog,NA", "dog, NA |NA|na"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "failed look-up": CLEAN.replace(",,", ",#N/A,"),
    "failed formula": CLEAN.replace(",,", ",#VALUE!,"),
    "trailing commas below the header": CLEAN.replace("NA\n", "NA,\n").replace("7\n", "7,\n"),
}


def rows(path, **options):
    return load_dataset(path, **options).items.to_numpy().tolist()


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_csv_reads_as_the_clean_one(manifest, form):
    assert rows(manifest(MESSY[form])) == ITEMS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(manifest, encoding):
    path = manifest(CLEAN, encoding=encoding)
    with pytest.raises(InputError, match=r"not utf-8 text.*ingest\.encoding"):
        load_dataset(path)
    assert rows(path, encoding=encoding) == ITEMS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "", "no column 'image'"),
        ("m.csv", "image,text\n", "lists no items"),
        ("m.csv", "file;caption\na.png;A, b, c, d\n", r"'file', 'caption'.*ingest\.image_column"),
        ("m.csv", "image,label,Label\na.png,x,y\n", "2 columns named 'label'"),
        ("m.csv", 'image,text\na.png,"open\nb.png,fine\n', "row 2: .*quotation mark"),
        ("m.csv", "image,text,label\n\na.png,red, round,fruit\n", "row 3: .*more cells"),
        ("m.csv", "image,text,label,,\na.png,red, round,fruit,,\n", "row 2: .*more cells"),
        ("m.csv", "image,text\na.png,A\nimage,text,label\nb.png,B,x\n", "row 3: .*more cells"),
        ("m.csv", "image,text,label\na.png,Boats, dusk,\nb.png,B,x\n", "row 2: .*more cells"),
        ("m.tsv", 'image\ttext\tlabel\na.png\t"Big\tx\nb.png\tTV\n', "row 2: .*quotation"),
        ("m.csv", 'text,image\n"Big cat,a.png\n\nTV 32",b.png\n', "row 2: .*quotation mark"),
        ("m.jsonl", '{"image": "a.png"}\n{"image": \n', "row 2: .*JSON object"),
        ("m.jsonl", '{"image": "a.png", "label": "x", "label": "y"}', "row 1: .*twice"),
        ("m.jsonl", '{"image": ["a.png", "b.png"]}', "row 1: .*one file"),
        ("m.jsonl", '{"image": "a.png", "text": "\\ud83d"}', "row 1: .*not valid Unicode"),
        ("m.parquet", CLEAN, "cannot be read as Parquet"),
        ("m.xlsx", CLEAN, "cannot be read as an Excel workbook"),
        ("m.ods", CLEAN, "save it as .xlsx"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(manifest, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_dataset(manifest(text, name))


@pytest.mark.parametrize("texts", [['"Big', 'TV 32"'], ['"Big', "cat"], ['"Big" cat', "A"]])
@pytest.mark.parametrize("line", ["a.png\t{}\tx\nb.png\t{}\ty", "a\t{}\tx\nb\t{}\ty"])
def test_tabs_need_no_quoting(manifest, texts, line):
    path = manifest("image\ttext\tlabel\n" + line.format(*texts), "m.tsv")
    assert [row[2] for row in rows(path)] == texts


def test_short_rows_are_named(manifest, caplog):
    rows(manifest("image|number|text\na.png|0|A cat\nb.png|0 A dog\n"))
    assert "may have lost a separator (1): row 3" in caplog.text


@pytest.mark.usefixtures("manifest")
def test_a_workbook_reads_as_it_looks(tmp_path):
    path = tmp_path / "m.xlsx"
    cells = [
        ["Holiday"],
        [None, "Image", "Label", "Taken"],
        [None, "a.png", 3.0, datetime.date(2024, 5, 1)],
        [None, "b.png", None, 1.5, "a note in the margin"],
    ]
    book = workbook(path, notes=[["Read me"]], photos=cells)
    book["photos"].merge_cells("C3:C4")
    book.save(path)
    assert [row[3:] for row in rows(path)] == [["3", "", "2024-05-01"], ["3", "", "1.5"]]


@pytest.mark.usefixtures("manifest")
def test_items_on_several_sheets_are_not_lost(tmp_path):
    sheets = {"may": [["image", "label"], ["a.png", "x"]], "june": [["image"], ["b.png"]]}
    workbook(tmp_path / "m.xlsx", **sheets)
    with pytest.raises(InputError, match=r"several sheets \(may, june\)"):
        load_dataset(tmp_path / "m.xlsx")


@pytest.mark.usefixtures("manifest")
def test_a_formula_without_a_stored_value_is_not_read_as_empty(tmp_path):
    workbook(tmp_path / "m.xlsx", items=[["image", "label"], ["a.png", '=LOWER("X")']])
    with pytest.raises(InputError, match="cell B2 holds a formula"):
        load_dataset(tmp_path / "m.xlsx")


@pytest.mark.usefixtures("manifest")
def test_typed_cells_read_as_they_would_be_written(tmp_path):
    frame = pd.DataFrame(
        {"image": ["a.png", "b.png"], "text": [["One.", "Two."], None], "label": [1, None]}
    )
    frame.set_axis([5, 3]).to_parquet(tmp_path / "m.parquet")
    frame.to_json(tmp_path / "m.jsonl", orient="records", lines=True)
    for name in ("m.parquet", "m.jsonl"):
        assert [row[2:] for row in rows(tmp_path / name)] == [["One. Two.", "1", ""], ["", "", ""]]


def write_table(folder, form, header, records, title):
    path = folder / f"m.{form if form.isalpha() else 'csv'}"
    if form == "jsonl":
        lines = (json.dumps(dict(zip(header, row, strict=True))) for row in records)
        path.write_text("\n".join(lines))
    elif form == "parquet":
        pd.DataFrame(records, columns=header).to_parquet(path)
    elif form == "xlsx":
        book = workbook(path, items=[*title, header, *records])
        for row in book["items"]:
            for cell in row:
                cell.data_type = "s"
        book.save(path)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=form).writerows([*title, header, *records])
        path.write_bytes(text.getvalue().encode("utf-8-sig"))
    return path


TEXTS = st.text(st.sampled_from([*"ab ,;|\t\n\"'=\\é猫🙂\u2028"]), max_size=12)
LABELS = st.lists(st.sampled_from(["N.A.", "null", "1", "1.0", "01", "a, b", "é"]), unique=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(
    items=st.lists(st.tuples(st.sampled_from(["a.png", "é/b c.png"]), TEXTS, LABELS), min_size=1),
    form=st.sampled_from([",", ";", "\t", "|", "jsonl", "parquet", "xlsx"]),
    order=st.permutations(range(3)),
    case=st.sampled_from([str.lower, str.upper, " {} ".format]),
    title=st.sampled_from([[], [["My pictures, 2024"], []]]),
)
def test_what_is_written_is_read(tmp_path_factory, draw, items, form, order, case, title):
    folder = draw(tmp_path_factory.getbasetemp() / "written", "a.png", "é/b c.png")
    header = [case(("image", "text", "label")[place]) for place in order]
    cells = [[image, text, "|".join(labels)] for image, text, labels in items]
    records = [[row[place] for place in order] for row in cells]
    read = rows(write_table(folder, form, header, records, title))
    assert [row[1:4] for row in read] == [[cell.strip() for cell in row] for row in cells]
    assert len({row[0] for row in read}) == len(items)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.sampled_from(["image", "label", "id", "a.png", "..", *',;"\n\r\\ \0é{}'])))
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, draw, pieces):
    path = draw(tmp_path_factory.getbasetemp() / "any", "a.png") / "m.csv"
    path.write_bytes(("image," + "".join(pieces)).encode())
    try:
        outcome = set(load_dataset(path).items["image"])
    except InputError as error:
        outcome = str(error).splitlines()
    assert len(outcome) == 1
