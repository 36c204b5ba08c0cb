"""A reader for each format of table, chosen by the file's suffix."""

from collections.abc import Callable
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.files import TOO_LONG, fold, parsing
from semalign.sources.options import SourceOptions
from semalign.sources.tables.columns import SYNONYMS, expected_names
from semalign.sources.tables.delimited import read_delimited
from semalign.sources.tables.documents import read_json, read_json_lines
from semalign.sources.tables.table import Table, below_header

MAX_PARQUET_COLUMN = 64 * 2**20
UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")


def read_table(path: Path, options: SourceOptions) -> Table:
    """The header is the first row that holds the names which the options ask for."""
    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise InputError(f"{path} is in a format that semalign does not read: save it as .xlsx")
    return _READERS[path.suffix.lower()](path, expected_names(options), options.encoding)


def _read_parquet(path: Path, expected: list[str], encoding: str) -> Table:
    from pyarrow import parquet

    with parsing(path, "Parquet"), parquet.ParquetFile(path) as file:
        # Only a column's size is known before it is unpacked. Captions average far below 10 kB.
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                if column.total_uncompressed_size > MAX_PARQUET_COLUMN + 10_000 * group.num_rows:
                    name = column.path_in_schema
                    raise InputError(f"{path}: {name!r} holds whole files, or a text {TOO_LONG}")
        names = [name for name in file.schema_arrow.names if not name.startswith("__index")]
        columns = [column.to_pylist() for column in file.read().select(names).columns]
    return Table([name.strip() for name in names], list(enumerate(zip(*columns, strict=True), 1)))


def _read_workbook(path: Path, expected: list[str], encoding: str) -> Table:
    from semalign.sources.tables.workbook import read_sheets

    tables = {title: below_header(rows, expected) for title, rows in read_sheets(path).items()}
    headers = {title: set(map(fold, table.header)) for title, table in tables.items() if table.rows}
    titles = [title for title in headers if expected[0] in headers[title]]
    titles = titles or [title for title in headers if headers[title] & set(SYNONYMS["image"])]
    if len(titles) > 1:
        raise InputError(f"{path} has items on several sheets ({', '.join(titles)}): keep one")
    return tables[titles[0]] if titles else max(tables.values(), key=lambda table: len(table.rows))


_READERS: dict[str, Callable[[Path, list[str], str], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".token"), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    **dict.fromkeys((".xlsx", ".xlsm"), _read_workbook),
    ".json": read_json,
    ".parquet": _read_parquet,
}
SUFFIXES = (*_READERS, *UNREAD_SUFFIXES)
