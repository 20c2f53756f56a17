"""How much less rows teach when they share a group or a date, or follow one another in time.

The checks ask this of one table. Here each fold asks it of only the rows that it may see.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.caching import cached_property
from reportgen.forecasts.placement import compact
from reportgen.rows.dependence import first_correlation

TINY = 1e-300


class Inflations(NamedTuple):
    """For each fold, as a column: how many times the variance of a mean exceeds what independent
    rows would give, and the degrees of freedom of that estimate."""

    factor: Floats
    dof: Floats


@dataclass(frozen=True)
class Sharing:
    """Cells of rows that may share a shock, laid out in runs along which a shock may last."""

    cells: Ints
    """Of each row."""
    runs: Ints
    """Of each cell, rising."""
    is_ordered: bool
    seen: Mask
    """Folds by rows."""

    @classmethod
    def in_groups(cls, groups: Ints, seen: Mask) -> Self:
        distinct, cells = np.unique(groups, return_inverse=True)
        return cls(cells, np.zeros(len(distinct), int), False, seen)

    @classmethod
    def in_steps(cls, steps: Ints, seen: Mask, series: Ints | int = 0) -> Self:
        """A cell for each step or, given `series`, for each step of each series."""
        count = steps.max() + 1
        distinct, cells = compact(series * count + steps)
        return cls(cells, compact(distinct // count)[1], True, seen)

    def inflation(self, values: Floats) -> Inflations:
        """The cluster sandwich, times (1 + r) / (1 - r) for a correlation of r between steps.

        Each run is taken about its own mean, so that a lasting offset does not pass for memory.
        """
        values, (sizes, run_sizes, count, steps) = values * self.seen, self._counts
        sums, squares = self._by_cell(values), _dot(values, values)
        means = self._by_run(sums) / np.maximum(run_sizes, 1)
        sums -= sizes * means[:, self.runs]
        alone, together = squares - _dot(run_sizes * means, means), _dot(sums, sums)
        factor = np.maximum(together / np.maximum(alone, 1e-9 * squares + TINY), 1)
        if not self.is_ordered:
            return Inflations(factor, count)
        lagged = _dot(sums[:, 1:], sums[:, :-1] * (self.runs[1:] == self.runs[:-1]))
        correlation = first_correlation(lagged / (together + TINY), steps, luck=0)
        memory = (1 + correlation) / (1 - correlation)
        return Inflations(factor * memory, count / (2 * memory - 1))

    @cached_property
    def _counts(self) -> tuple[Floats, ...]:
        """What each fold sees: the rows of each cell and of each run, cells, and cells to a run."""
        sizes = self._by_cell(self.seen)
        run_sizes = self._by_run(sizes)
        cells, runs = (np.maximum((one > 0).sum(1, keepdims=True), 1) for one in (sizes, run_sizes))
        return sizes, run_sizes, cells.astype(float), cells / runs

    def _by_cell(self, values: Floats | Mask) -> Floats:
        sums = np.bincount(self._cells_of_all_folds, values.ravel())
        return np.asarray(sums, float).reshape(len(values), -1)

    def _by_run(self, sums: Floats) -> Floats:
        return np.add.reduceat(sums, self._run_starts, axis=1)

    @cached_property
    def _cells_of_all_folds(self) -> Ints:
        return (self.cells + len(self.runs) * np.arange(len(self.seen))[:, None]).ravel()

    @cached_property
    def _run_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.runs, prepend=-1))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.vecdot(first, second)[:, None]
