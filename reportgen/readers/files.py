"""Any supported file in, a table out."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from reportgen.config.datasets import Reading
from reportgen.config.names import suggestion
from reportgen.errors import InputError
from reportgen.readers.delimited import read_delimited, read_top
from reportgen.readers.frames import frame_table
from reportgen.readers.json_tables import read_json
from reportgen.readers.table import Table, check_size
from reportgen.readers.workbooks import read_workbook
from reportgen.results.inputs import SourceFile

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = (".gz", ".zip", ".bz2", ".xz", ".pkl", ".pickle", ".npy", ".npz", ".h5", ".rds")

MOST_MEGABYTES = 4000
MOST_MEGABYTES_PARSED_WHOLE = 250
"""Workbooks and JSON take many times their size in memory."""


def read_table(
    path: Path, reading: Reading, wanted: Sequence[str], as_text: Sequence[str] | None = None
) -> Table:
    """Read a file. The header is the row that holds one of the `wanted` names.

    Columns in `as_text` keep their spelling, so that 01 stays apart from 1. None means all.
    """
    with _explained(path, reading):
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(_sha256, path)
            table = _read(path, reading, wanted, as_text)
        return replace(table, file=SourceFile(name=path.name, sha256=digest.result()))


def column_names(path: Path, reading: Reading, wanted: Sequence[str]) -> list[str]:
    """As `read_table` gives them, without reading all of a format that may be large."""
    suffix = path.suffix.lower()
    with _explained(path, reading):
        if suffix in PARQUET:
            return _read_parquet(path, reading, rows=1).names
        if suffix in WORKBOOKS + JSON:
            return _read(path, reading, wanted, None).names
        return read_top(path, reading, wanted).head.names


@contextmanager
def _explained(path: Path, reading: Reading) -> Iterator[None]:
    try:
        _check_file(path)
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror or 'it is damaged'}.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {reading.encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name "
            "its encoding, such as `encoding: cp1252` for Western Windows or `encoding: utf-16-le` "
            "(--encoding on the command line)."
        ) from None


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path.name} is a folder. Name one file in it.")
    if not path.is_file():
        if not path.parent.is_dir():
            raise InputError(f"Cannot find {path.name}: there is no folder {path.parent.name!r}.")
        tables = (".csv", ".tsv", ".txt", *WORKBOOKS, *JSON, *PARQUET)
        beside = sorted(file.name for file in path.parent.iterdir() if file.suffix in tables)
        hint = suggestion(path.name, beside) if beside else "Paths are relative to the config."
        raise InputError(f"Cannot find {path.name}. {hint}")
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Export it again.")
    if suffix in UNSUPPORTED:
        raise InputError(f"{path.name} cannot be read. Unpack or export it as CSV or Parquet.")
    limit = MOST_MEGABYTES_PARSED_WHOLE if suffix in WORKBOOKS + JSON else MOST_MEGABYTES
    if path.stat().st_size > limit * 10**6:
        raise InputError(
            f"{path.name} is larger than {limit:,} MB, the limit for its format. Save the columns "
            "in use as Parquet, or a sample of the rows."
        )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(
    path: Path, reading: Reading, wanted: Sequence[str], as_text: Sequence[str] | None
) -> Table:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return read_workbook(path, reading, wanted)
    if suffix in JSON:
        return read_json(path, reading)
    if suffix in PARQUET:
        return _read_parquet(path, reading)
    return read_delimited(path, reading, wanted, as_text)


def _read_parquet(path: Path, reading: Reading, rows: int | None = None) -> Table:
    try:
        scan = pl.scan_parquet(path, glob=False, n_rows=rows)
        check_size(path.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return frame_table(path.name, scan.collect(), reading)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{path.name} is damaged or not Parquet. Export it again.") from None
