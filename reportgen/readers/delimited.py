"""Text files whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import polars as pl

from reportgen.config.datasets import Reading
from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.readers.dates import DOTTED_MONTH
from reportgen.readers.grid import TOP_ROWS, Grid, Head, header_row, read_head, table_below
from reportgen.readers.headings import COUNTER, IDENTIFIER
from reportgen.readers.numbers import decimal_mark, groups_with_points
from reportgen.readers.table import Mark, Origin, Request, Table, check_size, row_numbers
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
Types = dict[int, type[pl.DataType]]

_LONGEST_LINE = 2**20
_PERFECT_FIT = 4.5
_TAIL_BYTES = 1_000_000
_BATCH_ROWS = 50_000
_MOST_BYTES_COPIED = 200 * 10**6


def open_text(path: Path, reading: Reading, errors: str = "strict") -> TextIO:
    """Decode by the byte-order mark, else by the stated encoding, else as UTF-8."""
    with path.open("rb") as file:
        start = file.read(4)
    marked = (encoding for mark, encoding in _MARKS.items() if start.startswith(mark))
    return path.open(encoding=next(marked, reading.encoding or "utf-8"), errors=errors, newline="")


class Top(NamedTuple):
    """The start of a file."""

    lines: list[str]
    separator: str
    head: Head
    sample: Grid
    """The first rows of data."""
    skipped_lines: int


def read_top(path: Path, request: Request) -> Top:
    reading, wanted = request.reading, request.wanted
    with open_text(path, reading) as file:
        lines = list(islice(iter(partial(file.readline, _LONGEST_LINE), ""), TOP_ROWS))
    if lines and "\0" in lines[0]:  # UTF-16 without a mark, or not text at all.
        raise UnicodeError
    if any(len(line) == _LONGEST_LINE for line in lines):
        raise InputError(f"{path.name} has a line of over a million characters, so it is no table.")
    separator = _separator(lines, wanted)
    top, ends = _top(lines, separator)
    head = read_head(top, wanted)
    if _has_row_names(
        head, top[head.first_data :], lines[ends[head.at] :] if top else [], separator
    ):
        head = replace(head, names=["", *head.names])
    # Half of what the first lines suggest, since later ones may be longer.
    at_least = (
        len(lines) * path.stat().st_size // max(1, 2 * sum(len(one.encode()) for one in lines))
    )
    check_size(path.name, max(len(top), at_least), len(head.names))
    return Top(
        lines, separator, head, top[head.first_data :], ends[head.first_data - 1] if top else 0
    )


def read_delimited(path: Path, request: Request) -> Table:
    reading = request.reading
    lines, separator, head, sample, skipped_lines = read_top(path, request)
    decimal = reading.decimal or _decimal(sample, separator)
    with open_text(path, reading) as file:
        body = None
        if len(lines) == TOP_ROWS and _suits_polars(file.encoding, lines, separator):
            typed = _plain_numbers(head, sample, request, decimal)
            body = _read_quickly(path, separator, skipped_lines, len(head.names), typed)
        if body is None:
            body = _read_carefully(path.name, islice(file, skipped_lines, None), separator, head)
    rows = row_numbers(head.first_data + 1, body.height)
    return table_below(head, body, Origin(path.name, rows, reading, decimal))


def _decimal(sample: Grid, separator: str) -> Mark | None:
    """The decimal mark, or None if each column must show its own."""
    cells = pl.Series([cell.strip() for row in sample for cell in row], dtype=pl.String)
    if (mark := decimal_mark(cells)) or separator == ";":
        return mark
    if separator == ",":
        return "."
    columns = [pl.Series(column) for column in zip_longest(*sample, fillvalue="")]
    # With only whole numbers so far, a later 1.083 may be a thousand.
    has_points = cells.str.contains(r"\d\.\d").any()
    return "." if has_points and not groups_with_points(columns) else None


def _has_row_names(head: Head, sample: Grid, lines: list[str], separator: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no header."""
    rows = [row for row in sample if row]
    if not head.names or {len(row) for row in rows} != {len(head.names) + 1}:
        return False
    labels, first = [row[0] for row in rows], head.names[0]
    if len(set(labels)) < len(labels) or not any(row[-1] for row in rows):
        return False
    counted = any(labels == [str(at + start) for at in range(len(rows))] for start in (0, 1))
    quoted = lines[0].startswith('"')
    # Otherwise a comma may mark decimals, or it may be the last column that lacks a name.
    if separator == "," or COUNTER.fullmatch(folded(first)) or IDENTIFIER.search(first):
        return counted and quoted
    return counted or quoted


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


def _separator(lines: list[str], wanted: Sequence[str]) -> str:
    """A table of one column has none, and is read as if by tabs."""
    fits = {}
    for separator in (one for one in SEPARATORS if any(one in line for line in lines)):
        fits[separator] = _fit(lines, separator, wanted)
        if fits[separator] == _PERFECT_FIT:
            return separator
    fits = {"\t": _fit(lines, "\t", wanted)} | fits
    return max(fits, key=lambda separator: fits[separator])


def _fit(lines: list[str], separator: str, wanted: Sequence[str]) -> float:
    """How well a separator gives a header with the wanted name over rows of the same width."""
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


def _plain_numbers(head: Head, sample: Grid, request: Request, decimal: Mark | None) -> Types:
    """The columns that can be read straight into numbers, without being held as text."""
    if decimal == ",":
        return {}
    kind = pl.Float64 if decimal else pl.Int64
    plain: Types = {}
    for at, name in enumerate(head.names):
        cells = pl.Series([row[at] for row in sample if at < len(row) and row[at]], dtype=pl.String)
        is_text = request.keeps_spelling(name) or cells.str.contains(DOTTED_MONTH).any()
        if not is_text and not cells.cast(kind, strict=False).has_nulls():
            plain[at] = kind
    return plain


def _read_quickly(
    path: Path, separator: str, skipped_lines: int, width: int, typed: Types
) -> pl.DataFrame | None:
    """None if polars objects to anything, so that the careful reader can name it or cope."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        # polars misreads a file that was cut off inside quotes.
        if file.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2:
            return None
    # polars maps a text file into memory, and dies if another program then shortens it. Only for a
    # large one is the memory that this saves worth the risk.
    source = path.read_bytes() if path.stat().st_size < _MOST_BYTES_COPIED else path
    for types in [typed, {}] if typed else [typed]:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return pl.scan_csv(
                source,
                has_header=False,
                separator=separator,
                skip_lines=skipped_lines,
                schema={str(at): types.get(at, pl.String) for at in range(width)},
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
