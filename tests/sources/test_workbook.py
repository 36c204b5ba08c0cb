import zipfile

import pytest
import xlsxwriter
from openpyxl.worksheet._reader import WorkSheetParser

from semalign.core.errors import InputError
from semalign.sources.loading import load_dataset


@pytest.fixture
def book(tmp_path, draw):
    """A workbook whose second row names a.png."""
    book = xlsxwriter.Workbook(draw(tmp_path, "a.png", "more/b c.png") / "m.xlsx")
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["image", "text", "label"])
    sheet.write(1, 0, "a.png")
    return book


def first_row(book):
    book.close()
    return load_dataset(book.filename).items.iloc[0]


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (-2, "#,##0.0", "-2.0"),
        (12, '"SKU-"0000', "SKU-0012"),
        (1234, r"000\-000", "001-234"),
        (1.2345, "0.00", "1.2345"),
        (0.5, "0%", "0.5"),
    ],
)
def test_a_number_keeps_its_zeros_and_is_never_rounded(book, number, code, shown):
    book.worksheets()[0].write(1, 2, number, book.add_format({"num_format": code}))
    assert first_row(book)["label"] == shown


def test_escapes_are_undone_once(book):
    book.worksheets()[0].write(1, 1, "One\r\ntwo _x000D_")
    assert first_row(book)["text"] == "One\ntwo _x000D_"


def test_a_formula_counts_only_if_it_was_calculated(book):
    sheet = book.worksheets()[0]
    sheet.write_formula(1, 1, '=LOWER("A")', value="a")
    sheet.write_formula(1, 2, '=LOWER("B")')
    with pytest.raises(InputError, match="cell C2 holds a formula that was never calculated"):
        first_row(book)


@pytest.mark.parametrize("kind", ["link", "formula"])
def test_a_link_names_the_picture(book, kind):
    sheet = book.worksheets()[0]
    if kind == "link":
        sheet.write_url(1, 0, r"external:more\b c.png", string="Show")
    else:
        sheet.write_formula(1, 0, '=HYPERLINK("more/b c.png", "Show")')
    sheet.write_url(1, 1, "https://example.invalid", string="A boat")
    assert first_row(book)[["image", "text"]].tolist() == ["more/b c.png", "A boat"]


def test_far_and_empty_cells_cost_nothing(book):
    book.worksheets()[0].write_blank("XFD1048576", None, book.add_format({"bold": True}))
    book.worksheets()[0].merge.append([5, 5, 1_000_000, 16_000])
    assert first_row(book)["image"] == "a.png"


def test_rows_with_only_a_style_are_not_parsed_but_keep_their_numbers(book, monkeypatch):
    parsed, parse = [], WorkSheetParser.parse_row
    monkeypatch.setattr(WorkSheetParser, "parse_row", lambda *of: parsed.append(1) or parse(*of))
    book.worksheets()[0].write_column(2, 0, [None] * 97, book.add_format({"bold": True}))
    book.worksheets()[0].write(99, 0, "gone.png")
    with pytest.raises(InputError, match="row 100: there is no file"):
        first_row(book)
    assert len(parsed) == 3


def test_strict_xml_and_passwords_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.xlsx", "w") as archive:
        archive.writestr("_rels/.rels", '<R Type="http://purl.oclc.org/ooxml/officeDocument"/>')
    with pytest.raises(InputError, match="Strict Open XML"):
        load_dataset(tmp_path / "m.xlsx")
    (tmp_path / "m.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    with pytest.raises(InputError, match="has a password"):
        load_dataset(tmp_path / "m.xlsx")
