"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from reportgen.config.datasets import Reading
from reportgen.config.names import matches, suggestion
from reportgen.errors import InputError
from reportgen.readers.delimited import open_text
from reportgen.readers.grid import TOP_ROWS, Head, read_head, table_below
from reportgen.readers.table import Origin, Table, row_numbers
from reportgen.words import listed

MOST_SHEET_CELLS = 50_000_000
MOST_UNPACKED_BYTES = 2 * 10**9

_DAMAGE = (
    fastexcel.FastExcelError,
    pl.exceptions.PanicException,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
)


def read_workbook(path: Path, reading: Reading, wanted: Sequence[str]) -> Table:
    try:
        _check_extent(path)
        book = fastexcel.read_excel(path)
        heads = _heads(book, path.name, reading.sheet, wanted)
        matched = [sheet for sheet, head in heads.items() if head.matched]
        sheet = (matched or list(heads))[0]
        head = heads[sheet]
        body = _cells(book, sheet).slice(head.first_data)
    except _DAMAGE:
        _check_is_not_text(path, reading)
        raise InputError(
            f"{path.name} is damaged, locked with a password or not a workbook. Open it and save "
            "it again as .xlsx or CSV."
        ) from None
    name = f"{path.name}, sheet {sheet!r}" if len(book.sheet_names) > 1 else path.name
    if len(matched) > 1:
        others = listed([repr(other) for other in matched[1:]])
        note = f"Only the sheet {sheet!r} was read. To read {others} instead, set `sheet`."
        head = replace(head, notes=(note, *head.notes))
    elif len(book.sheet_names) > 1:
        head = replace(head, notes=(f"The sheet {sheet!r} was read.", *head.notes))
    rows = row_numbers(head.first_data + 1, body.height)
    return table_below(head, body, Origin(name, rows, reading))


def _check_is_not_text(path: Path, reading: Reading) -> None:
    """Instruments and web sites often export text under a workbook's name."""
    with open_text(path, reading, errors="replace") as file:
        start = file.read(1000)
    if "\0" in start or "\n" not in start:
        return
    if start.lstrip().startswith("<"):
        raise InputError(
            f"{path.name} is HTML or XML, not a workbook. Open it in a spreadsheet and save it as "
            ".xlsx or CSV."
        ) from None
    raise InputError(f"{path.name} is text, not a workbook. Rename it {path.stem}.txt.") from None


def _check_extent(path: Path) -> None:
    """The reader fills in a sheet's whole rectangle, so one far-off cell could exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
            raise InputError(f"{path.name} is too large to unpack. Save the sheet as CSV.")
        for part in (part for part in parts if part.filename.startswith("xl/worksheets/")):
            sheet = archive.read(part)
            # Up to column Z, even a full sheet is within the limit.
            wide = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', sheet))
            if not wide:
                continue
            last = max(wide, key=lambda letters: (len(letters), letters))
            width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(last)))
            height = int(re.findall(rb'<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', sheet)[-1])
            if width * height > MOST_SHEET_CELLS:
                raise InputError(
                    f"{path.name} has a sheet that reaches column {last.decode()} and row "
                    f"{height:,}, beyond the limit of {MOST_SHEET_CELLS:,} cells. Delete stray "
                    "cells outside the table, or save the table as CSV."
                )


def _heads(
    book: fastexcel.ExcelReader, name: str, chosen: str | None, wanted: Sequence[str]
) -> dict[str, Head]:
    """The head of the chosen sheet, or else of each visible sheet that holds anything."""
    sheets = book.sheet_names if chosen is None else matches(chosen, book.sheet_names)[:1]
    if chosen is not None and not sheets:
        raise InputError(f"{name} has no sheet {chosen!r}. {suggestion(chosen, book.sheet_names)}")
    heads = {}
    for sheet in sheets:
        top = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=TOP_ROWS, dtypes="string")
        if top.height and (chosen is not None or top.visible == "visible"):
            heads[sheet] = read_head(top.to_polars().fill_null("").rows(), wanted)
    if not heads:
        raise InputError(f"{name} has no rows of data under a header.")
    return heads


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text. The reader's own text rounds numbers, so those are read again."""
    text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for written, value in zip(text, exact, strict=True):
        rounded = (written.cast(pl.Float64, strict=False) != value).fill_null(False)
        columns.append(value.cast(pl.String).zip_with(rounded, written))
    return pl.DataFrame(columns)
