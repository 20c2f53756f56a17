"""Rows that have the same inputs, and those among them that disagree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import chdtri, fdtrc

from reportgen.arrays import Floats, Ints

# The chance that either of the two tests lists any set, when all agree as they should.
FAMILY_RATE = 0.005
FEWEST_SETS_TO_POOL = 8
# Scatter is read from this quantile, which a few bad rows do not move. It is about half as
# efficient as a standard deviation.
ROBUST_LEVEL, EFFICIENCY = 0.75, 0.5


class Scatter(NamedTuple):
    """The typical size of some values, and the degrees of freedom that it is known to."""

    size: float
    dof: float


def first_alike(columns: Sequence[Floats]) -> Ints:
    """For each row, the first one that has the same value in every column."""
    if np.diff(np.sort(columns[0])).all():  # Far quicker, and usual for a large table.
        return np.arange(len(columns[0]))
    table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    first = pl.col("index").first().over(table.columns)
    return table.with_row_index().select(first).to_series().to_numpy()


def disagreeing(
    sets: Ints, observed: Floats, sigma: Floats, z: Floats, scatter: Scatter
) -> list[Ints]:
    """The rows of each set of replicates that differ by too much, worst first.

    A set is measured against the model's error bars (times `scatter`, the usual size of z), and
    against the other sets. The second test is the sharper where sigma is mostly not noise.
    """
    rows = np.flatnonzero(np.bincount(sets)[sets] > 1)
    if not len(rows):
        return []
    _, first, codes, sizes = np.unique(sets[rows], True, True, True)
    dof = sizes - 1

    def variances(values: Floats) -> Floats:
        offsets = values[rows] - values[rows[first]][codes]
        centred = offsets - (np.bincount(codes, offsets) / sizes)[codes]
        return np.bincount(codes, centred**2) / dof

    raw = variances(observed)
    # Replicates that were forecast differently have different z even if they agree.
    relative = np.minimum(variances(z), raw / (np.bincount(codes, sigma[rows] ** 2) / sizes))
    chance = fdtrc(dof, scatter.dof, relative / scatter.size**2)
    if np.count_nonzero(relative) >= FEWEST_SETS_TO_POOL:
        # Noise may be constant or follow sigma, so a set must stand out on both scales.
        chance = np.minimum(chance, np.maximum(_among_sets(raw, dof), _among_sets(relative, dof)))
    listed = np.flatnonzero(chance < FAMILY_RATE / len(sizes))
    members = (
        np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(sizes)) if len(listed) else []
    )
    return [members[at] for at in listed[np.lexsort((-raw[listed], chance[listed]))]]


def _among_sets(variances: Floats, dof: Ints) -> Floats:
    """F tests against a pooled variance. Sets that agree exactly, as at a bound, are not pooled."""
    varies = variances > 0
    typical = (variances * dof)[varies] / chdtri(dof[varies], 1 - ROBUST_LEVEL)
    pooled = np.quantile(typical, ROBUST_LEVEL)
    return np.asarray(fdtrc(dof, EFFICIENCY * dof[varies].sum(), variances / pooled), float)
