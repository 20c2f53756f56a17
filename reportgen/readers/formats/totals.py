"""Finding the rows that sum up other rows, or remark on them, and so are not measurements."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Mask
from reportgen.readers.cells.columns import kind_of
from reportgen.readers.cells.numbers import is_number, rough_numbers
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


class _Match(NamedTuple):
    """A value that is a statistic of some others, to within the slack."""

    value: float
    others: Floats
    slack: float

    def chance(self) -> float:
        value, others, slack = self
        # The centre point of a designed experiment is at the mean on purpose.
        if others.min() <= value <= others.max() and len(np.unique(others)) <= _MOST_DESIGN_LEVELS:
            return 1
        return min(1, float(slack / max(others.std(), abs(value - others.mean()), slack)))


def summary_rows(table: Table) -> Mask:
    """Subtotals, and totals and remarks under the table."""
    search = _Search(table, np.ones(len(table), dtype=bool))
    search.find_subtotals()
    search.find_footer()
    return ~search.is_data


@dataclass
class _Search:
    table: Table
    is_data: Mask
    _parsed: dict[Column, Floats] = field(default_factory=dict)
    _sums_above_closing: dict[Column, tuple[float, int]] = field(default_factory=dict)

    @property
    def _closing(self) -> int:
        """The first of the rows that may be a footer."""
        return max(1, len(self.table) - _MOST_FOOTER_ROWS)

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
            unexplained = [
                at
                for at in rest
                if self.is_data[at]
                and not (at in labels and self._bears_out(labels[at], at, start))
            ]
            # Beside a sum or mean, the other statistics need no label that is known here.
            if not unexplained or (
                any(self._is_total(at, 0, start) for at in rest)
                and all(self._is_statistic(at, start) for at in unexplained)
            ):
                self.is_data[start:] = False
                break
        for at, column in labels.items():
            if self.is_data[at] and at + 1 in (end, *labels) and _says_total(column.cells[at]):
                raise column.refusal(
                    np.arange(end) == at,
                    "labels a row whose numbers do not follow from the rows above. If it sums them "
                    "up all the same, delete it. If it is a measurement, give it another label.",
                )

    def _leads(self) -> Iterator[int]:
        """Rows with a word such as Total, or beside a blank row."""
        gaps = np.diff(self.table.origin.rows) > 1
        leads = np.append(gaps, False) | np.append(False, gaps)
        for cells in (column.cells for column in self.table.columns if column.is_text):
            # The last group has its subtotal too, which spares searching a long clean column.
            if _say_total(cells.tail(_LAST_ROWS_SEARCHED).unique()).any():
                leads |= _say_total(cells)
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
        if remark or _LABEL.fullmatch(cell):
            return column if (column.cells == column.cells[at]).sum() == 1 else None
        return None

    def _bears_out(self, label: Column, at: int, end: int) -> bool:
        """Whether most of a row's numbers are statistics. A constant column would always match."""
        if kind_of(label) != "labels" and _says_total(label.cells[at]):
            return True  # In place of a number or date, it cannot be a measurement's name.
        cells = [
            (c, value) for c, value in self._values(at) if np.any(self._data(c, 0, end) != value)
        ]
        return not cells or 2 * sum(bool(self._match(*one, 0, end)) for one in cells) > len(cells)

    def _is_total(self, at: int, start: int, end: int) -> bool:
        """Whether a row holds sums or means of some rows, beyond what chance would give."""
        for column, value in self._values(at):
            total, rows = self._sum(column, start, end)
            is_mean = rows and abs(total / rows - value) <= _slack(value, 0)
            if not is_mean and abs(total - value) > _slack(value, rows):
                return False
        matches = [self._match(*cell, start, end) for cell in self._values(at)]
        if not all(matches):
            return False
        chance = np.prod([match.chance() for match in matches if match])
        return bool(chance < (_CHANCE_IF_APART if self._stands_out(at, start, end) else _CHANCE))

    def _is_statistic(self, at: int, end: int) -> bool:
        return all(self._match(*cell, 0, end) for cell in self._values(at))

    def _stands_out(self, at: int, start: int, end: int) -> bool:
        """By a word that the summed rows lack or, under the table, by a blank row or cell."""
        rows, cells = self.table.origin.rows, self._text(at)
        summed = [self._text(row) for row in range(max(start, end - 30), end) if self.is_data[row]]
        for index, cell in enumerate(cells):
            telling = _says_total(cell) if cell else at >= self._closing
            if telling and all(row[index] != cell for row in summed):
                return True
        return at >= self._closing and bool(rows[at] - rows[at - 1] > 1)

    def _values(self, at: int) -> Iterator[tuple[Column, float]]:
        """A row's numbers. Columns are parsed when needed, so those that need none come first."""
        for column in sorted(self.table.columns, key=lambda column: column.is_text):
            cell = column.cells[at]
            if cell is None or (column.is_text and not is_number(cell)):
                continue
            if column not in self._parsed:
                self._parsed[column] = rough_numbers(column)
            if not np.isnan(value := float(self._parsed[column][at])):
                yield column, value

    def _data(self, column: Column, start: int, end: int) -> Floats:
        values = self._parsed[column][start:end]
        usable = self.is_data[start:end] & ~np.isnan(values)
        return values if usable.all() else values[usable]

    def _sum(self, column: Column, start: int, end: int) -> tuple[float, int]:
        """The sum and its number of terms, in one pass over a long column for all closing rows."""
        total, rows = 0.0, 0
        if start == 0 and end >= self._closing:
            if column not in self._sums_above_closing:
                above = self._data(column, 0, self._closing)
                self._sums_above_closing[column] = above.sum(), len(above)
            (total, rows), start = self._sums_above_closing[column], self._closing
        rest = self._data(column, start, end)
        return total + rest.sum(), rows + len(rest)

    def _match(self, column: Column, value: float, start: int, end: int) -> _Match | None:
        others = self._data(column, start, end)
        if len(others) < _FEWEST_ROWS_SUMMED:
            return None
        for statistic in _STATISTICS:
            slack = _slack(value, len(others) if statistic is np.sum else 0)
            if abs(statistic(others) - value) <= slack:
                return _Match(value, others, slack)
        return None


def _says_total(cell: str) -> bool:
    return any(word in cell.lower() for word in _SUBTOTAL_WORDS)


def _say_total(cells: pl.Series) -> Mask:
    found = cells.str.contains_any(_SUBTOTAL_WORDS, ascii_case_insensitive=True)
    return found.fill_null(False).to_numpy()


def _slack(value: float, summed: int) -> float:
    """How far rounding may have moved a value, and the cells that it is the sum of."""
    step = 10.0 ** min(0, int(Decimal(repr(value)).normalize().as_tuple().exponent))
    of_terms = 0.5 * summed**0.5 if step < 1 else 0
    return max(1e-9 * abs(value), step * (0.51 + of_terms))
