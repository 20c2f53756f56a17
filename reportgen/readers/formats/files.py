"""Any supported file in, a table out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from reportgen.config.datasets import Reading
from reportgen.config.names import suggestion
from reportgen.config.paths import JSON, PARQUET, TABLES, WORKBOOKS, table_suffix
from reportgen.digests import read_with_sha256, sha256_of
from reportgen.errors import InputError
from reportgen.readers.cells.missing import without_missing
from reportgen.readers.formats.delimited import read_delimited, read_top
from reportgen.readers.formats.json_tables import read_json
from reportgen.readers.formats.packed import refuse_unread_format, unpacked
from reportgen.readers.formats.workbooks import read_workbook
from reportgen.readers.frames import frame_table
from reportgen.readers.table import NoRowsError, Request, Table, check_size
from reportgen.results.inputs import SourceFile

MOST_BYTES = 4000 * 10**6
MOST_BYTES_PARSED_WHOLE = 250 * 10**6
"""Workbooks and JSON take many times their size in memory."""


_kept: dict[Path, tuple[Request, Table]] = {}
"""Tables that wait to be read once more."""


def read_table(path: Path, request: Request) -> Table:
    with _explained(path, request.reading):
        table = _kept_table(path, request)
        if table is None:
            table, sha256 = read_with_sha256(path, partial(_read, path, request))
            table = replace(table, files=(SourceFile(name=path.name, sha256=sha256),))
    if request.will_reread:
        _kept[path] = request, table
    return without_missing(table)


def _kept_table(path: Path, request: Request) -> Table | None:
    """The table from the last request, if reading the file again would give the same."""
    earlier, table = _kept.pop(path, (request, None))
    if table is None or table.files[0].sha256 != sha256_of(path):
        return None
    if earlier.wanted != request.wanted or earlier.reading.stated() != request.reading.stated():
        return None
    parsed = [column.name for column in table.columns if column.cells.dtype != pl.String]
    lost_spelling = any(map(request.keeps_spelling, parsed)) and not _is_parquet(path)
    return None if lost_spelling else table


def column_names(path: Path, request: Request) -> list[str]:
    """As `read_table` gives them, without reading all of a format that may be large."""
    with _explained(path, request.reading):
        if table_suffix(path) in WORKBOOKS + JSON:
            return _read(path, request).names
        with _plain(path) as plain:
            if _is_parquet(plain):
                return _read_parquet(plain, request.reading, rows=1).names
            return read_top(plain, request).head.names


def check_bytes(name: str, size: int, most: int = MOST_BYTES) -> None:
    if size > most:
        raise InputError(
            f"{name} is larger than {most // 10**6:,} MB, the limit for its format. Save the "
            "columns in use as Parquet, or a sample of the rows."
        )


@contextmanager
def _explained(path: Path, reading: Reading) -> Iterator[None]:
    try:
        if path.is_dir():
            raise InputError(f"{path.name} is a folder. Name one file in it.")
        if not path.is_file():
            raise InputError(not_found(path))
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror or 'it is damaged'}.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {reading.encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name "
            "its encoding, such as `encoding: cp1252` for Western Windows or `encoding: utf-16-le` "
            "(--encoding on the command line)."
        ) from None


def not_found(path: Path) -> str:
    if not path.parent.is_dir():
        return f"Cannot find {path.name}: there is no folder {path.parent.name!r}."
    beside = sorted(file.name for file in path.parent.glob("*") if table_suffix(file) in TABLES)
    hint = suggestion(path.name, beside) if beside else "Paths are relative to the config."
    return f"Cannot find {path.name}. {hint}"


@contextmanager
def _plain(path: Path) -> Iterator[Path]:
    """The file's content, unpacked and within the limits."""
    suffix = table_suffix(path)
    most = MOST_BYTES_PARSED_WHOLE if suffix in WORKBOOKS + JSON else MOST_BYTES
    refuse_unread_format(path, suffix)
    check_bytes(path.name, path.stat().st_size, most)
    with unpacked(path, most) as plain:
        if not plain.stat().st_size:
            raise NoRowsError(f"{path.name} is empty. Export it again.")
        yield plain


def _read(path: Path, request: Request) -> Table:
    with _plain(path) as plain:
        if _is_parquet(plain):
            return _read_parquet(plain, request.reading)
        if table_suffix(path) in WORKBOOKS:
            return read_workbook(plain, request)
        if table_suffix(path) in JSON:
            return read_json(plain, request.reading)
        return read_delimited(plain, request)


def _is_parquet(path: Path) -> bool:
    """pandas users call it .parquet.gzip, and Hive gives it no suffix."""
    with path.open("rb") as file:
        return table_suffix(path) in PARQUET or file.read(5) == b"PAR1\x15"


def _read_parquet(path: Path, reading: Reading, rows: int | None = None) -> Table:
    try:
        scan = pl.scan_parquet(path, glob=False, n_rows=rows)
        check_size(path.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return frame_table(path.name, scan.collect(), reading)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise InputError(f"{path.name} is damaged or not Parquet. Export it again.") from None
