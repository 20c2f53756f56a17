"""Rows laid out by series and step, and how long each series remembers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.analysis.stats.dependence import Dependence
from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.forecasts.placement import compact
from reportgen.rows.observations import Feature, Observations, once_per_table


class Runs:
    """Sums by sorted codes, which are several times as fast as counting into bins."""

    def __init__(self, codes: Ints, count: int) -> None:
        self.starts = np.flatnonzero(np.diff(codes, prepend=-1))
        self._present, self._count = codes[self.starts], count
        self.lengths = self.sums(np.ones(len(codes)))

    def sums(self, values: Floats) -> Floats:
        totals = np.zeros(self._count)
        totals[self._present] = np.add.reduceat(values, self.starts)
        return totals


class Cells(NamedTuple):
    """The rows of one series at one step, sorted by both."""

    of_row: Ints | None
    """None if the rows are the cells already."""
    series: Ints
    age: Ints
    """Steps before the latest."""
    runs: Runs


@dataclass(frozen=True)
class Panel:
    series: Feature
    dependence: Dependence

    @staticmethod
    @once_per_table
    def of(observations: Observations) -> "Panel | None":
        """None unless there are several series."""
        series = observations.series
        is_panel = series is not None and series.span > 0
        return Panel(series, Dependence.of(observations)) if series and is_panel else None

    @cached_property
    def codes(self) -> Ints:
        return self.series.values.astype(np.intp)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=len(self.series.categories or ())).astype(float)

    def sums(self, values: Floats) -> Floats:
        if self.cells and self.cells.of_row is None:
            return self.cells.runs.sums(values)
        return np.asarray(np.bincount(self.codes, values, len(self.sizes)), float)

    @cached_property
    def cells(self) -> Cells | None:
        if (steps := self.dependence.steps) is None:
            return None
        count = len(steps.sizes)
        distinct, of_row = compact(self.codes * count + steps.codes)
        series, step = np.divmod(distinct, count)
        is_sorted = np.array_equal(of_row, np.arange(len(of_row)))
        runs = Runs(series, len(self.sizes))
        return Cells(None if is_sorted else of_row, series, count - 1 - step, runs)


class Lags:
    """How some values follow each other from step to step within each series."""

    def __init__(self, values: Floats, panel: Panel) -> None:
        centred, self._cells, self._count = values - values.mean(), panel.cells, len(panel.sizes)
        if (cells := self._cells) is None or not centred.any():
            self._cells, self._within = None, panel.dependence.inflation(values).factor
            return
        sums = centred if cells.of_row is None else np.bincount(cells.of_row, centred).astype(float)
        self._sums: Floats = sums
        self._within = max(1.0, float(sums @ sums / (centred @ centred)))
        self._totals = [cells.runs.lengths, *map(cells.runs.sums, self._terms(slice(None)))]

    def inflation(self, unseen: int = 0) -> Floats:
        """For each series, from its own first-order correlation or that of all series.

        The `unseen` latest steps are left out, so that a break there cannot pass for memory.
        """
        if (cells := self._cells) is None:
            return np.full(self._count, self._within)
        late = np.flatnonzero(cells.age < unseen)
        steps, total, squares, lagged = (
            whole - np.bincount(cells.series[late], term, self._count)
            for whole, term in zip(self._totals, (None, *self._terms(late)), strict=True)
        )
        steps = np.maximum(steps, 1)
        pooled = lagged.sum() / max(squares @ (1 - 1 / steps), 1e-300)
        # A steady offset is the very fault that is sought, so it must not pass for memory either.
        level = total**2 / steps
        own = (lagged - level * (1 - 1 / steps)) / np.maximum(squares - level, 1e-300)
        own = np.where((steps > 2) & (level < 0.99 * squares), own - 1 / np.sqrt(steps), 0)
        correlation = np.clip(np.maximum(pooled, own), 0, 0.99)
        return self._within * np.minimum((1 + correlation) / (1 - correlation), steps + unseen)

    def _terms(self, at: Ints | slice) -> tuple[Floats, Floats, Floats]:
        sums = self._sums[at]
        return sums, sums * sums, sums * self._previous[at]

    @cached_property
    def _previous(self) -> Floats:
        assert self._cells
        previous = np.roll(self._sums, 1)
        previous[self._cells.runs.starts] = 0
        return previous
