"""How much less rows teach when they share a group or a date, or follow one another in time.

The checks ask this of one table. Here each fold asks it of only the rows that it may see.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.forecasts.placement import compact
from reportgen.rows.clusters import Clusters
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

    cells: Clusters
    runs: Clusters | None
    """Of each cell. None if the cells have no order."""
    seen: Mask
    """Folds by rows."""
    sizes: Floats
    """Folds by cells: how many rows the fold sees."""

    @classmethod
    def in_groups(cls, groups: Ints, seen: Mask) -> Self:
        cells = Clusters(np.unique(groups, return_inverse=True)[1])
        return cls(cells, None, seen, _sums(cells, seen))

    @classmethod
    def in_steps(cls, steps: Ints, seen: Mask, series: Ints | int = 0) -> Self:
        """A cell for each step or, given `series`, for each step of each series."""
        count = steps.max() + 1
        distinct, codes = compact(series * count + steps)
        cells = Clusters(codes)
        return cls(cells, Clusters(distinct // count), seen, _sums(cells, seen))

    def inflation(self, values: Floats) -> Inflations:
        """The cluster sandwich, times (1 + r) / (1 - r) for a correlation of r between steps.

        Each run is taken about its own mean, so that a lasting offset does not pass for memory.
        """
        values, runs = values * self.seen, self.runs or Clusters(np.zeros(self.sizes.shape[1], int))
        sums, run_sizes = _sums(self.cells, values), _sums(runs, self.sizes)
        means = _sums(runs, sums) / np.maximum(run_sizes, 1)
        sums -= self.sizes * means[:, runs.codes]
        alone, together = _total(values**2) - _total(run_sizes * means**2), _total(sums**2)
        factor = np.maximum(together / np.maximum(alone, 1e-9 * _total(values**2) + TINY), 1)
        count = np.maximum(_total(self.sizes > 0), 1)
        if self.runs is None:
            return Inflations(factor, count)
        lagged = _total(sums[:, 1:] * sums[:, :-1] * (runs.codes[1:] == runs.codes[:-1]))
        steps = count / np.maximum(_total(run_sizes > 0), 1)
        correlation = first_correlation(lagged / (together + TINY), steps, luck=0)
        memory = (1 + correlation) / (1 - correlation)
        return Inflations(factor * memory, count / (2 * memory - 1))


def _sums(clusters: Clusters, values: Floats | Mask) -> Floats:
    return np.array([clusters.sums(fold) for fold in values])


def _total(values: Floats | Mask) -> Floats:
    return values.sum(axis=1, keepdims=True, dtype=float)
