"""Rows laid out by series and step, and how long each series remembers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.caching import cached_property, once
from reportgen.forecasts.placement import compact
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Feature, Observations, once_per_table

# More do not measure how forecasts overlap any better.
CELLS_FOR_OVERLAP = 100_000


class Cells(NamedTuple):
    """The rows of one series at one step. Those of a series follow each other, in time."""

    of_row: Clusters | None
    """None if the rows are the cells already."""
    series: Clusters
    steps: Ints


@dataclass(frozen=True)
class Panel:
    series: Feature
    dependence: Dependence
    _latest: dict[int, tuple[Ints, Clusters]] = field(default_factory=dict)

    @staticmethod
    @once_per_table
    def of(observations: Observations) -> Panel | None:
        """None unless there are several series."""
        series = observations.series
        is_panel = series is not None and series.span > 0
        return Panel(series, Dependence.of(observations)) if series and is_panel else None

    @cached_property
    def clusters(self) -> Clusters:
        """By the series' place among the categories."""
        return Clusters(self.series.values.astype(np.int32), len(self.series.categories or ()))

    @cached_property
    def cells(self) -> Cells | None:
        if (steps := self.dependence.steps) is None:
            return None
        series, count = self.clusters, len(steps.sizes)
        restarts = np.flatnonzero(steps.codes[1:] <= steps.codes[:-1]) + 1
        is_grouped = len(series.starts) == np.count_nonzero(series.sizes)
        if is_grouped and np.isin(restarts, series.starts).all():
            return Cells(None, series, steps.codes)
        distinct, of_row = compact(series.codes.astype(np.int64) * count + steps.codes)
        owners, step = np.divmod(distinct, count)
        return Cells(Clusters(of_row), Clusters(owners, series.count), step)

    def latest_cells(self, count: int) -> tuple[Ints, Clusters]:
        """Those of this many last steps, and their series."""

        def find() -> tuple[Ints, Clusters]:
            assert self.cells and self.dependence.steps
            late = np.flatnonzero(self.cells.steps >= len(self.dependence.steps.sizes) - count)
            return late, self.cells.series.take(late)

        return once(self._latest, count, find)

    def overlap_inflation(self, values: Floats) -> float:
        """Of the mean, from the steps over which forecasts overlap (Hansen and Hodrick 1980).

        It is summed within each series, so that many series measure it well even in few steps.
        """
        centred, cells, overlap = values - values.mean(), self.cells, self.dependence.overlap
        if cells is None or not centred.any():
            return 1.0
        sums = cells.of_row.sums(centred) if cells.of_row else centred
        within_cells, sums = sums @ sums / (centred @ centred), sums[:CELLS_FOR_OVERLAP]
        places, starts = np.arange(len(sums)), cells.series.starts
        starts = starts[starts < len(sums)]
        first = np.repeat(starts, np.diff(starts, append=len(sums)))
        before = np.cumsum(sums) - sums
        window = before - before[np.maximum(places - overlap, first)]
        return float(within_cells * (1 + 2 * sums @ window / max(sums @ sums, 1e-300)))


class Lags:
    """How some values follow each other from step to step within each series."""

    def __init__(self, values: Floats | Mask, panel: Panel, unseen: Sequence[int] = ()) -> None:
        """`unseen` are the numbers of latest steps that `inflation` may be asked to leave out."""
        centred, self._panel = values - values.mean(), panel
        self._totals: dict[int, Floats] = {}
        if (cells := panel.cells) is None or not (total := centred @ centred):
            self._within = panel.dependence.inflation(values).factor
            return
        sums = cells.of_row.sums(centred) if cells.of_row else centred
        products = sums * sums
        totals = [cells.series.sizes, cells.series.sums(sums), cells.series.sums(products)]
        self._within = max(1.0, float(products.sum() / total)) if cells.of_row else 1.0
        np.multiply(sums[1:], sums[:-1], out=products[1:])
        products[cells.series.starts] = 0
        self._totals[0] = np.array([*totals, cells.series.sums(products)])
        for count in unseen:
            late, series = panel.latest_cells(count)
            terms = map(series.sums, (own := sums[late], own * own, products[late]))
            self._totals[count] = self._totals[0] - [series.sizes, *terms]

    def inflation(self, unseen: int = 0) -> Floats:
        """For each series, from its own first-order correlation or that of all series.

        The `unseen` latest steps are left out, so that a break there cannot pass for memory.
        """
        if not self._totals:
            return np.full(len(self._panel.clusters.sizes), self._within)
        steps, total, squares, lagged = self._totals[unseen]
        steps = np.maximum(steps, 1)
        pooled = lagged.sum() / max(squares @ (1 - 1 / steps), 1e-300)
        # A steady offset is the very fault that is sought, so it must not pass for memory either.
        level = total**2 / steps
        own = (lagged - level * (1 - 1 / steps)) / np.maximum(squares - level, 1e-300)
        own = np.where((steps > 2) & (level < 0.99 * squares), own - 1 / np.sqrt(steps), 0)
        correlation = np.clip(np.maximum(pooled, own), 0, 0.99)
        return self._within * np.minimum((1 + correlation) / (1 - correlation), steps + unseen)


def series_of(observations: Observations) -> Clusters | None:
    """None unless there are several."""
    return panel.clusters if (panel := Panel.of(observations)) else None
