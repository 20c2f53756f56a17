"""Text files whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import polars as pl

from reportgen.config.names import folded
from reportgen.config.schema import Reading
from reportgen.data.layout import TOP_ROWS, Grid, Head, header_row, read_head, table_below
from reportgen.data.numbers import decimal_mark
from reportgen.data.table import Origin, Table, check_size, row_numbers
from reportgen.errors import InputError
from reportgen.words import count

if TYPE_CHECKING:
    from _csv import Reader

# On a tie the earlier wins: a comma or space is the likeliest to be part of a cell.
SEPARATORS = ("\t", ";", "|", ",", " ")

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_TAIL_BYTES = 1_000_000
_BATCH_ROWS = 50_000


def open_text(path: Path, reading: Reading) -> TextIO:
    """Decode by the byte-order mark, else by the stated encoding, else as UTF-8."""
    with path.open("rb") as file:
        start = file.read(4)
    marked = (encoding for mark, encoding in _MARKS.items() if start.startswith(mark))
    return path.open(encoding=next(marked, reading.encoding or "utf-8"), newline="")


class Top(NamedTuple):
    """The start of a file."""

    lines: list[str]
    separator: str
    head: Head
    sample: Grid
    """The first rows of data."""
    skipped_lines: int


def read_top(path: Path, reading: Reading, wanted: Sequence[str]) -> Top:
    with open_text(path, reading) as file:
        lines = list(islice(file, TOP_ROWS))
    if lines and "\0" in lines[0]:  # UTF-16 without a mark, or not text at all.
        raise UnicodeError
    separator = max(SEPARATORS, key=lambda candidate: _fit(lines, candidate, wanted))
    top, ends = _top(lines, separator)
    head = read_head(top, wanted)
    check_size(path.name, len(top), len(head.names))
    return Top(
        lines, separator, head, top[head.first_data :], ends[head.first_data - 1] if top else 0
    )


def read_delimited(
    path: Path, reading: Reading, wanted: Sequence[str], as_text: Sequence[str] | None
) -> Table:
    lines, separator, head, sample, skipped_lines = read_top(path, reading, wanted)
    cells = pl.Series([cell.strip() for row in sample for cell in row], dtype=pl.String)
    decimal = reading.decimal or decimal_mark(cells)
    if decimal is None and separator != ";":
        decimal = "."
    with open_text(path, reading) as file:
        body = None
        if len(lines) == TOP_ROWS and _suits_polars(file.encoding, lines, separator):
            typed = _plain_numbers(head, sample, as_text) if decimal == "." else set()
            body = _read_quickly(path, separator, skipped_lines, len(head.names), typed)
        if body is None:
            body = _read_carefully(path.name, islice(file, skipped_lines, None), separator, head)
    rows = row_numbers(head.first_data + 1, body.height)
    return table_below(head, body, Origin(path.name, rows, reading, decimal))


def _split(lines: Iterable[str], separator: str, strict: bool) -> "Reader":
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top(lines: list[str], separator: str) -> tuple[Grid, list[int]]:
    """The first rows, and the line on which each ends, since a quoted cell may span lines."""
    reader = _split(lines, separator, strict=False)
    rows, ends = [], []
    with suppress(csv.Error):  # A wrong separator can make a cell too long.
        for row in reader:
            # numpy writes its header as a comment.
            rows.append(row[1:] if separator == " " and row[:1] == ["#"] else row)
            ends.append(reader.line_num)
    return rows, ends


def _fit(lines: list[str], separator: str, wanted: Sequence[str]) -> float:
    """How well a separator gives a header with the wanted name over rows of the same width."""
    if separator != SEPARATORS[0] and not any(separator in line for line in lines):
        return 0
    top, _ = _top(lines, separator)
    at, matched = header_row(top, wanted)
    widths = [len(row) for row in top[at + 1 :] if row]
    if not widths or len(top[at]) < 2:
        return float(matched)
    return 1.5 * matched + 2 * widths.count(len(top[at])) / len(widths) + (max(widths) > 1)


def _suits_polars(encoding: str, lines: list[str], separator: str) -> bool:
    return (
        codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        and separator != " "
        and not any(line.endswith("\r") or f'{separator} "' in line for line in lines)
    )


def _plain_numbers(head: Head, sample: Grid, as_text: Sequence[str] | None) -> set[int]:
    """The columns that can be read straight into floats, without being held as text."""
    if as_text is None:
        return set()
    labels, plain = {folded(name) for name in as_text}, set()
    for at, name in enumerate(head.names):
        cells = pl.Series([row[at] for row in sample if at < len(row) and row[at]], dtype=pl.String)
        if folded(name) not in labels and not cells.cast(pl.Float64, strict=False).has_nulls():
            plain.add(at)
    return plain


def _read_quickly(
    path: Path, separator: str, skipped_lines: int, width: int, typed: set[int]
) -> pl.DataFrame | None:
    """None if polars objects to anything, so that the careful reader can name it or cope."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        # polars misreads a file that was cut off inside quotes.
        if file.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2:
            return None
    for floats in [typed, set()] if typed else [typed]:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return pl.scan_csv(
                path,
                has_header=False,
                separator=separator,
                skip_lines=skipped_lines,
                schema={str(at): pl.Float64 if at in floats else pl.String for at in range(width)},
                glob=False,
            ).collect(engine="streaming")
    return None


def _read_carefully(name: str, lines: Iterable[str], separator: str, head: Head) -> pl.DataFrame:
    schema = {str(at): pl.String for at in range(len(head.names))}
    rows = _even_rows(name, lines, separator, head)
    batches = [pl.DataFrame(schema=schema)]
    while schema and (batch := list(islice(rows, _BATCH_ROWS))):
        batches.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    return pl.concat(batches)


def _even_rows(name: str, lines: Iterable[str], separator: str, head: Head) -> Iterator[list[str]]:
    """Rows as wide as the header. Cells that may have slipped into the wrong column are refused."""
    width, number = len(head.names), head.first_data
    try:
        for row in _split(lines, separator, strict=True):
            number += 1
            if len(row) != width:
                if row and row[0].startswith("#"):
                    row = [" ".join(row)]
                elif "".join(row[width:]).strip() or (separator == " " and row):
                    raise InputError(
                        f"{name}, row {number}: it has {count(len(row), 'cell')}, but the header "
                        f"in row {head.at + 1} has {width}. Give every column a name and every row "
                        f"a cell for it, and put quotes around a cell that holds {separator!r}."
                    )
                row = (row + [""] * width)[:width]
            yield row
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark opens a cell but does not end it. "
            "Remove the mark, or close the quotes."
        ) from None
