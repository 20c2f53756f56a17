"""Text files whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.readers.cells.dates import DOTTED_MONTH
from reportgen.readers.cells.numbers import decimal_mark, groups_with_points
from reportgen.readers.formats.body import table_below
from reportgen.readers.formats.header import TOP_ROWS, Grid, Head, header_row, read_head
from reportgen.readers.formats.text import decoded
from reportgen.readers.headings import COUNTER, IDENTIFIER
from reportgen.readers.table import (
    Mark,
    NoRowsError,
    Origin,
    Request,
    Table,
    check_size,
    row_numbers,
)
from reportgen.words import count

if TYPE_CHECKING:
    from _csv import Reader

# On a tie the earlier wins: a comma or space is the likeliest to be part of a cell.
SEPARATORS = ("\t", ";", "|", ",", " ")

Types = dict[int, type[pl.DataType]]

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TOP_BYTES = 2**22
_LONGEST_LINE = 2**20
_PERFECT_FIT = 4.5
_TAIL_BYTES = 1_000_000
_BATCH_ROWS = 50_000
_MOST_BYTES_COPIED = 200 * 10**6


class Top(NamedTuple):
    """The start of a file."""

    separator: str
    head: Head
    sample: Grid
    """The first rows of data."""
    skipped_lines: int
    suits_polars: bool


def read_top(path: Path, request: Request) -> Top:
    text, encoding = decoded(path, request.reading.encoding, _TOP_BYTES)
    lines, size = list(islice(_lines(text), TOP_ROWS)), path.stat().st_size
    if lines and "\0" in lines[0]:  # UTF-16 without a mark, or not text at all.
        raise UnicodeError
    if any(len(line) > _LONGEST_LINE for line in lines):
        raise InputError(f"{path.name} has a line of over a million characters, so it is no table.")
    is_long = len(lines) == TOP_ROWS or size > _TOP_BYTES
    if is_long:
        lines.pop()  # It may be cut off.
    separator = _separator(lines, request.wanted)
    top, ends = _rows(lines, separator)
    if not top:
        raise NoRowsError.of(path.name)
    head = read_head(top, request.wanted)
    sample = top[head.first_data :]
    if _has_row_names(head, sample, lines[ends[head.at] :], separator):
        head = replace(head, names=["", *head.names])
    # Half of what the first lines suggest, since later ones may be longer.
    fewest_rows = len(lines) * size // (2 * len("".join(lines).encode()))
    check_size(path.name, max(len(top), fewest_rows), len(head.names))
    is_odd = any(line.endswith("\r") or f'{separator} "' in line for line in lines)
    suits_polars = is_long and encoding == "utf-8" and separator != " " and not is_odd
    return Top(separator, head, sample, ends[head.first_data - 1], suits_polars)


def read_delimited(path: Path, request: Request) -> Table:
    top, reading = read_top(path, request), request.reading
    decimal = reading.decimal or _decimal(top.sample, top.separator)
    body = None
    if top.suits_polars:
        body = _read_quickly(path, top, _plain_numbers(top, request, decimal))
    if body is None:
        lines = _lines(decoded(path, reading.encoding).text)
        body = _read_carefully(path.name, islice(lines, top.skipped_lines, None), top)
    rows = row_numbers(top.head.first_data + 1, body.height)
    return table_below(top.head, body, Origin(path.name, rows, reading, decimal))


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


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


def _split(lines: Iterable[str], separator: str, strict: bool) -> Reader:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: list[str], separator: str) -> tuple[Grid, list[int]]:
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
    top, _ = _rows(lines, separator)
    at, matched = header_row(top, wanted)
    widths = [len(row) for row in top[at + 1 :] if row]
    if not widths or len(top[at]) < 2:
        return float(matched)
    return 1.5 * matched + 2 * widths.count(len(top[at])) / len(widths) + (max(widths) > 1)


def _plain_numbers(top: Top, request: Request, decimal: Mark | None) -> Types:
    """The columns that can be read straight into numbers, without being held as text."""
    if decimal == ",":
        return {}
    kind = pl.Float64 if decimal else pl.Int64
    plain: Types = {}
    for at, name in enumerate(top.head.names):
        filled = [row[at] for row in top.sample if at < len(row) and row[at]]
        cells = pl.Series(filled, dtype=pl.String)
        is_text = request.keeps_spelling(name) or cells.str.contains(DOTTED_MONTH).any()
        if not is_text and not cells.cast(kind, strict=False).has_nulls():
            plain[at] = kind
    return plain


def _read_quickly(path: Path, top: Top, typed: Types) -> pl.DataFrame | None:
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
                separator=top.separator,
                skip_lines=top.skipped_lines,
                schema={str(at): types.get(at, pl.String) for at in range(len(top.head.names))},
                glob=False,
            ).collect(engine="streaming")
    return None


def _read_carefully(name: str, lines: Iterable[str], top: Top) -> pl.DataFrame:
    schema = {str(at): pl.String for at in range(len(top.head.names))}
    rows = _even_rows(name, lines, top)
    batches = [pl.DataFrame(schema=schema)]
    while schema and (batch := list(islice(rows, _BATCH_ROWS))):
        batches.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    return pl.concat(batches)


def _even_rows(name: str, lines: Iterable[str], top: Top) -> Iterator[list[str]]:
    """Rows as wide as the header. Cells that may have slipped into the wrong column are refused."""
    head, separator = top.head, top.separator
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
