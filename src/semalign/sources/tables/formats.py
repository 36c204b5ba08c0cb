"""A reader for each format of table, chosen by the file's suffix."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.sources.options import SourceOptions
from semalign.sources.tables.columns import SYNONYMS, expected_names
from semalign.sources.tables.delimited import read_delimited
from semalign.sources.tables.documents import read_json, read_json_lines
from semalign.sources.tables.table import ParsedTable, table_below_header
from semalign.sources.text import TOO_LONG, normalised, parsing, require_regular_file

MAX_PARQUET_COLUMN = 64 * 2**20


def read_table(path: Path, options: SourceOptions) -> ParsedTable:
    """The header is the first row that holds the names which the options ask for."""
    require_regular_file(path)
    read = TABLE_READERS[path.suffix.lower()]
    return read(path, expected_names(options), options.encoding)


def _read_parquet(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    from pyarrow import parquet

    with parsing(path, "Parquet"), parquet.ParquetFile(path) as file:
        # Only a column's size is known before it is unpacked. Captions average far below 10 kB.
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                if column.total_uncompressed_size > MAX_PARQUET_COLUMN + 10_000 * group.num_rows:
                    name = column.path_in_schema
                    raise InputError(f"{path}: {name!r} holds whole files, or a text {TOO_LONG}")
        names = [name for name in file.schema_arrow.names if not name.startswith("__index")]
        columns = [_python_values(column) for column in file.read().select(names).columns]
    rows = enumerate(zip(*columns, strict=True), 1)
    return ParsedTable([name.strip() for name in names], list(rows))


def _python_values(column: Any) -> list[Any]:
    """A float32 19.99 would widen to 19.989999771118164, so it goes by its shortest text."""
    if column.type in ("float32", "float16"):
        return [float(str(number)) for number in column.to_numpy()]
    return column.to_pylist()


def _read_workbook(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    """The one sheet with the image column, or else the longest."""
    from semalign.sources.tables.workbook import read_sheets

    sheets = read_sheets(path)
    tables = {title: table_below_header(rows, expected) for title, rows in sheets.items()}

    def sheets_with(*names: str) -> list[str]:
        return [
            title
            for title, table in tables.items()
            if table.rows and any(normalised(name) in names for name in table.header)
        ]

    titles = sheets_with(expected[0]) or sheets_with(*SYNONYMS["image"])
    if len(titles) > 1:
        raise InputError(f"{path} has items on several sheets ({', '.join(titles)}): keep one")
    return tables[titles[0]] if titles else max(tables.values(), key=lambda table: len(table.rows))


def _refuse(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    raise InputError(f"{path} is in a format that semalign does not read: save it as .xlsx")


TABLE_READERS: dict[str, Callable[[Path, list[str], str], ParsedTable]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".token"), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm"), _read_workbook),
    **dict.fromkeys((".xls", ".ods", ".numbers"), _refuse),
    ".json": read_json,
    ".parquet": _read_parquet,
}
"""Each takes the file, the names by which its header is known, and the encoding of text."""
