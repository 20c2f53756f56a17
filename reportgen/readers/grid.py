"""Finding the table in a grid of cells: its header, and the rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import polars as pl

from reportgen.config.names import folded, matches
from reportgen.readers.numbers import NO_NUMBER, NO_VALUE, is_number
from reportgen.readers.table import Column, NoRowsError, Origin, Table
from reportgen.readers.totals import summary_rows
from reportgen.words import count, rows_named

TOP_ROWS = 300
"""The header is looked for in this many rows."""

Grid = Sequence[Sequence[str]]

_DIGIT = re.compile(r"\d")
_UNIT = re.compile(
    r"[(\[].*|.*[°%µμΩÅ^²³$€£¥].*|(?i:deg|percent|hour|minute|second|day|year|equiv|unit|count).*"
    r"|([pnumcdkMG]?(mol|M|g|[lL]|m|s|Pa|bar|V|A|W|Wh|Ah|J|Hz|N|S|eV|cal|Da)|[hKCFdt]|hrs?|min|sec|eq"
    r"|pp[mb]|rpm|psi|atm|Torr|a\.?u|AU|wt|vol|USD|EUR|GBP|sccm|pH|dB|cP)[.\d]?([-/\s*·].*)?"
)
_TYPE_NAME = re.compile(
    r"(?i)<?(data|type|metadata|(u?int|float|[fiu])\d+|int(eger)?|float|double|dbl|real|num(eric|ber)?"
    r"|decimal|continuous|str(ing)?|text|chr|object|categor(y|ical)|bool(ean)?|date(time)?)>?"
)


@dataclass(frozen=True)
class Head:
    """The top of a table. Positions count rows of the grid from 0."""

    at: int
    names: list[str]
    matched: bool
    """Whether the header holds a name that was being looked for."""
    first_data: int
    units: dict[str, str]
    notes: tuple[str, ...]


def header_row(top: Grid, wanted: Sequence[str]) -> tuple[int, bool]:
    """The fullest row that holds a wanted name; failing that, the first that looks like names."""
    names = {folded(name) for name in wanted}
    widths = [sum(map(bool, map(str.strip, row))) for row in top]
    matched = []
    for at in sorted(range(len(top)), key=lambda at: -widths[at]):
        for column in (c for c, cell in enumerate(top[at]) if folded(cell.lstrip("# ")) in names):
            # A label such as Y for yes is no header of a target y, since no numbers follow it.
            if any(_DIGIT.search("".join(later[column : column + 1])) for later in top[at + 1 :]):
                return at, True
            matched.append(at)
    if matched:
        return matched[0], True
    usual = np.median([width for width in widths if width] or [0])
    return next((at for at, width in enumerate(widths) if width >= 0.75 * usual), 0), False


def read_head(top: Grid, wanted: Sequence[str]) -> Head:
    at, matched = header_row(top, wanted)
    names = [" ".join(cell.split()) for cell in top[at]] if top else []
    if names and names[0].startswith("#") and names[0] not in wanted:
        names[0] = re.sub(r"^#+ ?(?=.)", "", names[0])
    notes, first_data = [], at + 1
    units: dict[str, str] = {}
    start, below = at, [row for row in range(at + 1, len(top)) if "".join(top[row]).strip()]
    if matched and (levels := _levels(top, at, names, wanted)):
        names, first_data = levels[1], at + levels[0]
        below = [row for row in below if row >= first_data]
        notes.append(f"Rows {at + 1} to {first_data} were read as one header.")
    elif matched and (merged := _two_row_names(top, at, names, below, wanted)):
        start, names = merged
        first_data = start + 2
        below = [row for row in below if row >= first_data]
        notes.append(f"Rows {start + 1} and {start + 2} were read as one header.")
    if any(cell.strip() for row in top[:start] for cell in row):
        notes.append(f"The header is row {start + 1}; the rows above it were skipped.")
    worded = list(
        takewhile(
            lambda row: _describes_columns(top[row], [top[r] for r in below if r > row]), below[:2]
        )
    )
    # Words alone, such as "rt, neat, trace", may be an experiment.
    while worded and not _gives_units(top[worded[-1]]):
        worded.pop()
    for index in worded:
        first_data = index + 1
        notes.append(f"Row {index + 1} gives units or types, and was not read as data.")
        for name, cell in zip(names, top[index], strict=False):
            unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell.strip())
            if not re.match(NO_NUMBER, unit) and not _TYPE_NAME.fullmatch(unit):
                units.setdefault(name, unit)
    return Head(at, names, matched, first_data, units, tuple(notes))


def _levels(
    top: Grid, at: int, names: list[str], wanted: Sequence[str]
) -> tuple[int, list[str]] | None:
    """The height and names of a header that repeats a name, as pandas writes several levels."""
    repeats = [column for column, name in enumerate(names) if name and names.count(name) > 1]
    targets = [column for column, name in enumerate(names) if matches(name, wanted)]
    for height, row in enumerate(top[at + 1 : at + 4] if repeats else (), start=2):
        cells = [cell.strip() for cell in row]
        if len(cells) != len(names) or not all(cells[column] for column in repeats):
            break
        if any(map(is_number, cells)) and (cells[0] or any(cells[column] for column in targets)):
            break
        names = [
            name if c in targets and c not in repeats else f"{name} {cells[c]}".strip()
            for c, name in enumerate(names)
        ]
        if len({names[column] for column in repeats}) == len(repeats):
            return (height, names) if set(targets) - set(repeats) else None
    return None


def _gives_units(row: Sequence[str]) -> bool:
    """By a known unit or type, or by a word that several columns share."""
    cells = [cell for cell in map(str.strip, row) if not re.match(NO_NUMBER, cell)]
    known = any(_UNIT.fullmatch(cell) or _TYPE_NAME.fullmatch(cell) for cell in cells)
    return known or len(set(cells)) < len(cells)


def _two_row_names(
    top: Grid, at: int, names: list[str], below: list[int], wanted: Sequence[str]
) -> tuple[int, list[str]] | None:
    """The first row and the names of a header whose merged cells leave gaps in the row `at`."""
    later = [top[row] for row in below[1:]]
    width = max(map(len, [names, *later]))

    def padded(row: Sequence[str]) -> list[str]:
        return ([" ".join(cell.split()) for cell in row] + [""] * width)[:width]

    names = padded(names)
    gaps = [c for c in range(width) if not names[c] and any(c < len(r) and r[c] for r in later)]
    if not gaps or not below:
        return None
    under = padded(top[below[0]])
    spanned = {column for column in gaps if under[column] and any(names[:column])}
    if spanned and below[0] == at + 1 and _describes_columns(under, later):
        group, merged = "", []
        for column, (upper, lower) in enumerate(zip(names, under, strict=True)):
            group = upper or group
            if lower and (column in spanned or column + 1 in spanned):
                # "Yield" over "mean" and "sd" is the only place that says what they are.
                unclear = under.count(lower) > 1 or matches(group, wanted)
                merged.append(f"{group} {lower}" if unclear else lower)
            else:
                merged.append(upper)
        return at, merged
    above = padded(top[at - 1]) if at else [""] * width
    # A title has one cell.
    if sum(map(bool, above)) > 1 and all(above[c] and not is_number(above[c]) for c in gaps):
        return at - 1, [name or above[c] * (c in gaps) for c, name in enumerate(names)]
    return None


def _describes_columns(row: Sequence[str], later: Grid) -> bool:
    """Whether a row has words where later rows have numbers, and nothing that could be data."""
    found = False
    for at, cell in enumerate(cell.strip() for cell in row):
        if is_number(cell):
            return False
        if re.match(NO_NUMBER, cell):
            continue
        under = [other[at].strip() for other in later[:30] if at < len(other) and other[at].strip()]
        if 2 * sum(map(is_number, under)) > len(under):
            if re.search(r"^\d+[.,]|^[<>~≈]\s*\d|\s[\d.,]+$", cell):  # A mistyped number.
                return False
            found = True
        elif cell in under and not _TYPE_NAME.fullmatch(cell):
            return False
    return found


def table_below(head: Head, body: pl.DataFrame, origin: Origin) -> Table:
    """The rows under a header, without blank rows and columns, repeated headers and footers."""
    names = head.names + [""] * (body.width - len(head.names))
    columns = tuple(
        Column(name, cells, origin)
        for name, cells in zip(names, body.get_columns(), strict=False)
        if name or not _blank(cells).all()
    )
    table = Table(origin, columns, head.notes, head.units)
    if columns:
        table = _without_filler(table)
    if columns and len(table):
        table = _without_totals(table)
    if not columns or not len(table):
        raise NoRowsError.of(origin.name)
    return table


def _blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return cells.str.strip_chars().fill_null("") == ""


def _without_filler(table: Table) -> Table:
    """Leave out blank rows, and say so for comments and repeats of the header."""
    if any(c.cells.dtype != pl.String and not c.cells.has_nulls() for c in table.columns):
        return table
    first, *others = table.columns
    alone = np.ones(len(table), dtype=bool)
    for column in others:
        if alone.any():
            alone &= _blank(column.cells).to_numpy()
    blank = alone & _blank(first.cells).to_numpy()
    skipped = np.zeros(len(table), dtype=bool)
    if first.cells.dtype == pl.String:
        comment = first.cells.str.starts_with("#") & ~first.cells.str.contains(NO_VALUE)
        skipped |= alone & comment.fill_null(False).to_numpy()
    named = [column for column in table.columns if column.name]
    if named and all(column.cells.dtype == pl.String for column in named):
        same = [column.cells.eq_missing(column.name).to_numpy() for column in named]
        skipped |= np.logical_and.reduce(same)
    if skipped.any():
        rows = rows_named(table.origin.rows[skipped].tolist())
        table = table.noting(f"Comments or repeats of the header were skipped: {rows}.")
    return table.take(~(blank | skipped)) if blank.any() or skipped.any() else table


def _without_totals(table: Table) -> Table:
    skipped = summary_rows(table)
    if not len(skipped):
        return table
    rows = rows_named(table.origin.rows[skipped].tolist())
    note = f"Skipped {count(len(skipped), 'row')} of totals or remarks: {rows}."
    return table.noting(note).take(~np.isin(np.arange(len(table)), skipped))
