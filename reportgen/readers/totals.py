"""Finding the rows that sum up other rows, or remark on them, and so are not measurements."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints, Mask
from reportgen.readers.columns import kind_of
from reportgen.readers.numbers import is_number, rough_numbers
from reportgen.readers.table import Column, Table

_LABEL = re.compile(
    r"(?i)((grand )?totals?|sum|mean|average|avg|median|std|st\.? ?dev|sd|min|max|count)[.:]?"
)
_SUBTOTAL_WORDS = ["total", "sum", "mean", "average", "gesamt", "ergebnis", "mittel", "moyenne"]
_MOST_FOOTER_ROWS = 10
_LAST_ROWS_SEARCHED = 10_000
_FEWEST_ROWS_SUMMED = 3
_MOST_FALSE_LEADS = 20
_MOST_DESIGN_LEVELS = 5
# How unlikely a match must be by chance, in a row that stands out and in one that does not.
_CHANCE_IF_APART, _CHANCE = 0.01, 1e-4

Match = tuple[float, Floats, float]

_STATISTICS: tuple[Callable[[Floats], Any], ...] = (
    np.sum,
    np.mean,
    len,
    np.min,
    np.max,
    np.std,
    lambda values: np.std(values, ddof=1),
    lambda values: np.var(values, ddof=1),
    lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
    np.median,
)


def summary_rows(table: Table) -> Ints:
    """The positions of subtotals, and of totals and remarks under the table."""
    rows = _Rows(table)
    rows.find_subtotals()
    rows.find_footer()
    return np.flatnonzero(~rows.is_data)


class _Rows:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.is_data: Mask = np.ones(len(table), dtype=bool)
        # Columns are parsed only when needed, and those that need no parsing are tried first.
        self._columns = columns = sorted(table.columns, key=lambda c: c.cells.dtype == pl.String)
        # No cache refers back to this object, which would keep a large table in memory.
        self._numbers = cache(lambda at: rough_numbers(columns[at]))
        self._closing = max(1, len(table) - _MOST_FOOTER_ROWS)
        self._sums_above_closing: dict[int, tuple[float, int]] = {}

    def find_subtotals(self) -> None:
        start, false_leads = 0, 0
        for at in self._leads():
            if self._is_total(at, start, at) or (start and self._is_total(at, 0, at)):
                self.is_data[at], start, false_leads = False, at + 1, 0
            elif (false_leads := false_leads + 1) > _MOST_FALSE_LEADS:
                return

    def find_footer(self) -> None:
        end = len(self.table)
        closing = range(self._closing, end)
        labels = {at: label for at in closing if self.is_data[at] and (label := self._label(at))}
        for start in closing:
            rest = range(start, end)
            others = [
                at
                for at in rest
                if self.is_data[at]
                and not (at in labels and self._bears_out(labels[at], at, start))
            ]
            # Beside a sum or mean, the other statistics need no label that is known here.
            if not others or (
                any(self._is_total(at, 0, start) for at in rest)
                and all(self._is_statistic(at, start) for at in others)
            ):
                self.is_data[start:] = False
                break
        for at, column in labels.items():
            if (
                self.is_data[at]
                and at + 1 in (end, *labels)
                and _says_total(column.cells[at : at + 1])[0]
            ):
                raise column.refusal(
                    np.arange(end) == at,
                    "labels a row whose numbers do not follow from the rows above. If it sums them "
                    "up all the same, delete it. If it is a measurement, give it another label.",
                )

    def _leads(self) -> Iterator[int]:
        """Rows with a word such as Total, or beside a blank row."""
        gaps = np.diff(self.table.origin.rows) > 1
        leads = np.append(gaps, False) | np.append(False, gaps)
        for column in self.table.columns:
            # The last group has its subtotal too, which spares searching a long clean column.
            if (
                column.cells.dtype == pl.String
                and _says_total(column.cells.tail(_LAST_ROWS_SEARCHED).unique()).any()
            ):
                leads |= _says_total(column.cells)
        return map(int, np.flatnonzero(leads))

    def _text(self, at: int) -> list[str]:
        cells = (column.cells[at] for column in self.table.columns)
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def _label(self, at: int) -> Column | None:
        """The column in which a row begins with a remark, or with a word such as Mean or SD."""
        written = [(index, cell) for index, cell in enumerate(self._text(at)) if cell]
        if not written:
            return None
        index, cell = written[0]
        alone = len(written) == 1 and index == 0 and len(self.table.columns) > 1
        remark = alone and re.search(r"[^\W\d]{2}.*\s|\s.*[^\W\d]{2}", cell)
        column = self.table.columns[index]
        is_label = (remark or _LABEL.fullmatch(cell)) and (
            column.cells == column.cells[at]
        ).sum() == 1
        return column if is_label else None

    def _bears_out(self, label: Column, at: int, end: int) -> bool:
        """Whether most of a row's numbers are statistics. A constant column would always match."""
        if kind_of(label) != "labels" and _says_total(label.cells[at : at + 1])[0]:
            return True  # In place of a number or date, it cannot be a measurement's name.
        cells = [one for one in self._values(at) if np.any(self._data(one[0], 0, end) != one[1])]
        return not cells or 2 * sum(bool(self._match(*one, 0, end)) for one in cells) > len(cells)

    def _is_total(self, at: int, start: int, end: int) -> bool:
        """Whether a row holds sums or means of some rows, beyond what chance would give."""
        for index, value in self._values(at):
            total, rows = self._sum(index, start, end)
            is_mean = rows and abs(total / rows - value) <= _slack(value, 0)
            if not is_mean and abs(total - value) > _slack(value, rows):
                return False
        matches = [self._match(*cell, start, end) for cell in self._values(at)]
        if not all(matches):
            return False
        chance = np.prod([_coincidence(*match) for match in matches if match])
        return bool(chance < (_CHANCE_IF_APART if self._stands_out(at, start, end) else _CHANCE))

    def _is_statistic(self, at: int, end: int) -> bool:
        return all(self._match(*cell, 0, end) for cell in self._values(at))

    def _stands_out(self, at: int, start: int, end: int) -> bool:
        """By a word that the summed rows lack or, under the table, by a blank row or cell."""
        rows, cells = self.table.origin.rows, self._text(at)
        summed = [self._text(row) for row in range(max(start, end - 30), end) if self.is_data[row]]
        for index, cell in enumerate(cells):
            telling = _says_total(pl.Series([cell]))[0] if cell else at >= self._closing
            if telling and all(row[index] != cell for row in summed):
                return True
        return at >= self._closing and bool(rows[at] - rows[at - 1] > 1)

    def _values(self, at: int) -> Iterator[tuple[int, float]]:
        """A row's numbers, each after the position of its column."""
        for index, column in enumerate(self._columns):
            cell = column.cells[at]
            is_numeric = is_number(cell) if isinstance(cell, str) else cell is not None
            if is_numeric and not np.isnan(value := float(self._numbers(index)[at])):
                yield index, value

    def _data(self, index: int, start: int, end: int) -> Floats:
        values = self._numbers(index)[start:end]
        usable = self.is_data[start:end] & ~np.isnan(values)
        return values if usable.all() else values[usable]

    def _sum(self, index: int, start: int, end: int) -> tuple[float, int]:
        """The sum and its number of terms, in one pass over a long column for all closing rows."""
        total, rows = 0.0, 0
        if start == 0 and end >= self._closing:
            if index not in self._sums_above_closing:
                self._sums_above_closing[index] = _summed(self._data(index, 0, self._closing))
            (total, rows), start = self._sums_above_closing[index], self._closing
        more, more_rows = _summed(self._data(index, start, end))
        return total + more, rows + more_rows

    def _match(self, index: int, value: float, start: int, end: int) -> Match | None:
        """If the value is a statistic of these rows: it, their values, and the slack allowed."""
        values = self._data(index, start, end)
        for statistic in _STATISTICS if len(values) >= _FEWEST_ROWS_SUMMED else ():
            slack = _slack(value, len(values) if statistic is np.sum else 0)
            if abs(statistic(values) - value) <= slack:
                return value, values, slack
        return None


def _summed(values: Floats) -> tuple[float, int]:
    return float(values.sum()), len(values)


def _says_total(cells: pl.Series) -> Mask:
    found = cells.str.contains_any(_SUBTOTAL_WORDS, ascii_case_insensitive=True)
    return found.fill_null(False).to_numpy()


def _slack(value: float, summed: int) -> float:
    """How far rounding may have moved a value, and the cells that it is the sum of."""
    step = 10.0 ** min(0, int(Decimal(repr(value)).normalize().as_tuple().exponent))
    return max(1e-9 * abs(value), step * (0.51 + (step < 1) * 0.5 * summed**0.5))


def _coincidence(value: float, values: Floats, slack: float) -> float:
    # The centre point of a designed experiment is at the mean on purpose.
    if values.min() <= value <= values.max() and len(np.unique(values)) <= _MOST_DESIGN_LEVELS:
        return 1
    scale = max(values.std(), abs(value - values.mean()), slack)
    return min(1, float(slack / scale))
