"""A table's cells as text: numbers, lists, links, and what programs write for no value."""

import ast
import datetime
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

LABEL_STUDIO_KEYS = ("choices", "taxonomy", "labels")
"""How the keys end under which Label Studio keeps labels, as `rectanglelabels` does."""

# A spreadsheet saves its error values in the language of its menus.
_ERROR_VALUE = re.compile(
    r"#(N/[ABD]|NV|N/DISP|I/T|SAKNAS!|Н/Д|GETTING_DATA|#{2,})|Err:\d{3}"
    r"|#[¡¿]?(VALUE|REF|NAME|DIV/0|NUM|NULL|ERROR|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN"
    r"|WERT|BEZUG|ZAHL|VALEUR|NOM|NOMBRE|VALORE?|NOME|NÚM|RIF|WAARDE|VERW|NAAM|GETAL|DEEL/0"
    r"|ЗНАЧ|ССЫЛКА|ИМЯ|ЧИСЛО|ДЕЛ/0)[!?]"
)
_MISSING_VALUES = {"NA", "<NA>", "NaN", "nan", "NaT", "NULL", "\\N"}  # R, pandas and SQL
_CODE = re.compile(r"[A-Z]{2}|0\d+")

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ELEMENT = rf"(?:(?:np\.str_\()?{_QUOTED}\)?,?\s*)"
_PRINTED_LIST = re.compile(
    rf"(?:array\()?\[\s*(?P<list>{_ELEMENT}*)\](?:,\s*dtype=[^)]*)?\)?"  # Python and NumPy
    rf"|(?:c\(|\((?=.*,)|\{{)(?P<other>{_ELEMENT}+)[)}}]?"  # R's vector, a tuple or a set
    r"|character\(0\)",
    re.DOTALL,
)
_NUMBER_LIST = re.compile(r"\[([-\d.,\s]+)\]")


@dataclass(frozen=True)
class Hyperlink:
    """A cell that shows one thing and leads to a file."""

    shown: Any
    target: str

    def __str__(self) -> str:
        return str(self.shown)


def cell_texts(cell: Any) -> list[str]:
    """The values in a cell as they would be typed: none, one, or those of a list."""
    if isinstance(cell, list):
        return [text for part in cell for text in cell_texts(part)]
    text = unicodedata.normalize("NFC", _as_typed(cell))
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    return [text] if text and not _ERROR_VALUE.fullmatch(text) else []


def _as_typed(cell: Any) -> str:
    match cell:
        case str():
            return cell
        case None | bytes():
            return ""
        case float() if cell != cell:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case Hyperlink():
            return _as_typed(cell.shown)
        case datetime.datetime():
            return str(cell).removesuffix(" 00:00:00")
        case dict():
            return json.dumps(cell, ensure_ascii=False, default=_as_typed)
    return str(cell)


def is_code(text: str) -> bool:
    """Whether a value is a code such as EU or 007, beside which NA may be one too."""
    return text != "NA" and bool(_CODE.fullmatch(text))


def without_missing(column: Sequence[Any]) -> list[Any]:
    """A column with None for each NA, NaN and NULL."""
    has_codes = "NA" in column and any(is_code(str(cell)) for cell in column)
    missing = _MISSING_VALUES - {"NA"} if has_codes else _MISSING_VALUES
    return [None if isinstance(cell, str) and cell.strip() in missing else cell for cell in column]


def linked_file(cell: Any) -> Any:
    """The file in a spreadsheet's link or in Hugging Face's record of a picture; else the cell."""
    match cell:
        case Hyperlink(_, target) if not target.lower().startswith(("http:", "https:")):
            return target
        case {"path": str(path)} if not cell.get("bytes"):
            return path
    return cell


def parsed_list(cell: Any) -> Any:
    """The list in a cell such as `['cat', 'dog']` or `c("cat", "dog")`; else the cell."""
    printed = _PRINTED_LIST.fullmatch(cell.strip()) if isinstance(cell, str) else None
    if not printed:
        return cell
    with suppress(ValueError):
        return json.loads(cell)
    # Each string is read apart: NumPy prints no commas, and Python would join them into one.
    strings = re.findall(_QUOTED, printed["list"] or printed["other"] or "", re.DOTALL)
    with suppress(ValueError, SyntaxError):
        return [ast.literal_eval(string) for string in strings]
    return cell


def label_texts(cell: Any) -> list[str]:
    """The labels in a cell, which may also be a list of numbers or Label Studio's JSON."""
    cell = parsed_list(cell)
    if isinstance(cell, str):
        listed = _NUMBER_LIST.fullmatch(cell.strip())
        numbers = listed[1].replace(",", " ").split() if listed else []
        if numbers and len(set(numbers)) == len(numbers):  # [0 1 0] is one class, one-hot.
            return [re.sub(r"\.0*$", "", number) for number in numbers]
        if cell.lstrip().startswith(("{", "[{")):
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell)
    return cell_texts(_annotated_labels(cell))


def _annotated_labels(cell: Any) -> Any:
    """The labels in Label Studio's records; else the cell."""
    if isinstance(cell, list):
        return [_annotated_labels(part) for part in cell]
    if isinstance(cell, dict):
        keys = [key for key in cell if key.endswith(LABEL_STUDIO_KEYS)]
        if keys:
            return [cell[key] for key in keys]
    return cell
