"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from reportgen.config.names import matches, suggestion
from reportgen.errors import InputError
from reportgen.readers.cells.numbers import groups_with_points
from reportgen.readers.formats.body import table_below
from reportgen.readers.formats.header import TOP_ROWS, Head, read_head
from reportgen.readers.formats.text import decoded
from reportgen.readers.formats.xlsx import safe_to_read
from reportgen.readers.table import Mark, NoRowsError, Origin, Request, Table, row_numbers
from reportgen.words import listed

_DURATION = r"^(1899|1900|1904)-\d\d-\d\d \d\d:"
"""The reader writes a time or duration as a date in the workbook's first year."""
_DAMAGE = (
    fastexcel.FastExcelError,
    pl.exceptions.PanicException,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
)


def read_workbook(path: Path, request: Request) -> Table:
    reading = request.reading
    try:
        book = fastexcel.read_excel(safe_to_read(path))
        heads = _heads(book, path.name, reading.sheet, request.wanted)
        matched = [sheet for sheet, head in heads.items() if head.matched]
        sheet = (matched or list(heads))[0]
        head = heads[sheet]
        body, decimal = _cells(book, sheet, head.first_data, reading.decimal)
    except _DAMAGE:
        _check_is_not_text(path)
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
    return table_below(head, body, Origin(name, rows, reading, decimal))


def _check_is_not_text(path: Path) -> None:
    """Instruments and web sites often export text under a workbook's name."""
    start = decoded(path, "latin-1", 1000).text
    if "\0" in start or "\n" not in start:
        return
    if start.lstrip().startswith("<"):
        raise InputError(
            f"{path.name} is HTML or XML, not a workbook. Open it in a spreadsheet and save it as "
            ".xlsx or CSV."
        ) from None
    raise InputError(f"{path.name} is text, not a workbook. Rename it {path.stem}.txt.") from None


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
        raise NoRowsError.of(name)
    return heads


def _cells(
    book: fastexcel.ExcelReader, sheet: str, first_row: int, stated: Mark | None
) -> tuple[pl.DataFrame, Mark | None]:
    """Every cell as text, and the decimal mark, unless numbers stored as text leave it open."""

    def load(kind: fastexcel.DType) -> pl.DataFrame:
        cells = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind)
        return cells.to_polars().slice(first_row)

    def exact(values: pl.Series) -> pl.Series:
        text = values.cast(pl.String).str.strip_suffix(".0")
        return text.str.replace(".", stated or ".", literal=True)

    # The reader's own text rounds numbers. Only a cell that is not text can be read as a boolean.
    columns, has_text_numbers = [], False
    for written, value, truth in zip(load("string"), load("float"), load("boolean"), strict=True):
        is_number = truth.is_not_null() & written.cast(pl.Float64, strict=False).is_not_null()
        has_text_numbers |= bool((truth.is_null() & written.str.contains(r"^\d+\.\d{3}$")).any())
        cells = exact(value).zip_with(is_number, written)
        if 0 < cells.count() < 2 * cells.str.contains(_DURATION).sum():
            hours = load("duration")[cells.name].dt.total_milliseconds() / 3.6e6
            cells = exact(hours).fill_null(cells)
        columns.append(cells)
    is_open = has_text_numbers and groups_with_points([cells.head(TOP_ROWS) for cells in columns])
    return pl.DataFrame(columns), stated or (None if is_open else ".")
