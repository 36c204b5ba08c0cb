"""The cells of an Excel workbook, as they look on the screen.

openpyxl's own sheets make an object for every cell of a range, however empty, so its streaming
parser is used directly. python-calamine is over ten times faster, but gives neither number
formats, links nor the fact of a formula: it reads `007` as 7, and an uncalculated formula as 0.
"""

import re
import zipfile
from bisect import bisect_right
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import Text
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from semalign.core.errors import InputError
from semalign.sources.tables.cells import Hyperlink
from semalign.sources.tables.table import NumberedRow
from semalign.sources.text import parsing, refuse_long_cells

MAX_UNPACKED = 100 * 10**6
# A column that is styled to its end has a million of them, which take 15 s to parse.
_EMPTY_ROW = re.compile(rb"<row r=[^>]*(?:/>|>(?:<c [^>]*/>)*</row>)")

Cells: TypeAlias = dict[int, dict[int, Any]]
"""The filled cells, by row and column."""


def read_sheets(path: Path) -> dict[str, list[NumberedRow]]:
    """The filled rows of each visible sheet, by title."""
    with parsing(path, "an Excel workbook"):
        _refuse_unreadable(path)
        book = _Book(path, read_only=True, keep_links=False)
        with closing(book.archive):
            book.read()
            visible = [sheet for sheet in book.wb.worksheets if sheet.sheet_state == "visible"]
            sheets = {sheet.title: _rows(book.cells(sheet)) for sheet in visible}
    if not sheets:
        raise InputError(f"{path} has no visible sheet")
    return sheets


def _refuse_unreadable(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{path} has a password, or is an .xls file: save it as plain .xlsx")
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise InputError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB: "
                "shorten its longest cells, or save it as CSV"
            )
        for part in parts:
            with archive.open(part) as stream:
                refuse_long_cells(path, stream, delimiter=b"<")
        if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
            raise InputError(f"{path} is in Strict Open XML: save it as an ordinary Excel workbook")


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> dict[str, Any]:
        """A cell's stored value, and its formula too."""
        return super().parse_cell(element) | {"formula": element.findtext(FORMULA_TAG)}


class _Book(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        """Leave the escapes whole: openpyxl undoes only the one that guards the others."""
        part = self.package.find(SHARED_STRINGS)
        if part:
            with self.archive.open(part.PartName[1:]) as stream:
                for _, node in iterparse(stream):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    def cells(self, sheet: Any) -> Cells:
        """A sheet's filled cells, with its links and its merged cells."""
        # XlsxWriter stores 0 for each formula, and asks for them all to be calculated on opening.
        settings = self.archive.read(self.parser.workbook_part_name)
        uncalculated = (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', settings) else (None,)
        filled = BytesIO(_EMPTY_ROW.sub(b"", self.archive.read(sheet._worksheet_path)))
        parser = _Parser(
            filled,
            self.shared_strings,
            data_only=True,
            epoch=self.wb.epoch,
            date_formats=self.wb._date_formats,
            timedelta_formats=self.wb._timedelta_formats,
        )
        cells: Cells = {}
        for _, row in parser.parse():
            for cell in row:
                value = self._value(sheet, cell, uncalculated)
                if value is not None:
                    cells.setdefault(cell["row"], {})[cell["column"]] = value
        _spread_merged(cells, parser.merged_cells.mergeCell if parser.merged_cells else [])
        self._add_links(cells, sheet, [link for link in parser.hyperlinks.hyperlink if link.id])
        return cells

    def _add_links(self, cells: Cells, sheet: Any, links: list[Any]) -> None:
        if not links:
            return
        relations = get_dependents(self.archive, get_rels_path(sheet._worksheet_path))
        targets = {relation.Id: relation.Target for relation in relations}
        for link in links:
            column, row, *_ = range_boundaries(link.ref)
            if column in cells.get(row, {}):
                cells[row][column] = Hyperlink(cells[row][column], targets[link.id])

    def _value(self, sheet: Any, cell: dict[str, Any], uncalculated: tuple[Any, ...]) -> Any:
        formula = cell.pop("formula")
        value = cell["value"]
        is_unknown = formula is not None and cell["data_type"] == "n" and value in uncalculated
        link = re.match(r'HYPERLINK\("([^"]+)"\s*[,)]', formula or "", re.I)
        if link:
            return Hyperlink(link[1] if is_unknown or value is None else value, link[1])
        if is_unknown:
            raise InputError(
                f"{self.archive.filename}: cell {get_column_letter(cell['column'])}{cell['row']} "
                "holds a formula that was never calculated; open the file in a spreadsheet "
                "program, recalculate it and save it"
            )
        if type(value) in (int, float) and cell["style_id"]:
            return _with_zeros(value, ReadOnlyCell(sheet, **cell).number_format)
        return unescape(value) if isinstance(value, str) else value


def _with_zeros(number: float, code: str) -> Any:
    """A number with the zeros that its format adds, as in 007, 1.10 and SKU-0012."""
    code = code.split(";")[0]
    plain = re.fullmatch(r"[#,]*(0+)(?:\.(0+))?(?:_.)?", code)
    if plain:
        whole, decimals = (len(digits) for digits in plain.groups(""))
        width = whole + decimals + bool(decimals) + (number < 0)  # With the point and the sign
        shown = f"{number:0{width}.{decimals}f}"
        return shown if float(shown) == number else number
    parts = re.findall(r'"[^"]*"|\\.|.', code)
    is_code = parts.count("0") > 1 and all(len(part) > 1 or part in "0- " for part in parts)
    if not (is_code and number % 1 == 0 and 0 <= number < 10 ** parts.count("0")):
        return number
    digits = iter(str(int(number)).zfill(parts.count("0")))
    return "".join(next(digits) if part == "0" else part.strip('"\\') for part in parts)


def _spread_merged(cells: Cells, ranges: list[Any]) -> None:
    """A cell that is merged down a column belongs to each of its rows."""
    rows = sorted(cells)
    for merged in ranges:
        value = cells.get(merged.min_row, {}).get(merged.min_col)
        for row in rows[bisect_right(rows, merged.min_row) : bisect_right(rows, merged.max_row)]:
            cells[row][merged.min_col] = value


def _rows(cells: Cells) -> list[NumberedRow]:
    columns = sorted({column for row in cells.values() for column in row})
    return [(number, [cells[number].get(column) for column in columns]) for number in sorted(cells)]
