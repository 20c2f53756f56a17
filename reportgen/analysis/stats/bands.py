"""Simultaneous bands: a perfect forecast stays wholly inside 95% of the time.

Every point of a band gets the same two-sided rate, chosen so that all points hold together
(equal local levels; Aldor-Noiman et al. 2013). That chance is computed exactly, not simulated.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, betaincinv, expit, gammaln, logit, xlogy

from reportgen.arrays import Floats, Ints

CONFIDENCE = 0.95
MOST_RANKS = 150


def plotted_ranks(rows: int) -> Ints:
    """All ranks from 1, or for many rows a selection that is densest in the tails."""
    if rows <= MOST_RANKS:
        return np.arange(1, rows + 1)
    reach = logit(rows / (rows + 1))
    evenly = expit(np.linspace(-reach, reach, MOST_RANKS)) * (rows + 1)
    return np.unique(np.clip(np.round(evenly), 1, rows)).astype(int)


@lru_cache(maxsize=64)
def order_band(rows: int) -> tuple[Floats, Floats]:
    """Bounds on the sorted values, at `plotted_ranks`, of this many uniform draws."""
    ranks = plotted_ranks(rows)

    def bounds(rate: float) -> tuple[Floats, Floats]:
        low = betaincinv(ranks, rows + 1 - ranks, rate / 2)
        return low, 1 - betaincinv(rows + 1 - ranks, ranks, rate / 2)

    def chance(rate: float) -> float:
        low, high = bounds(rate)
        points = np.sort(np.concatenate([low, high]))
        # The k-th value is above `low` if under k draws are, and under `high` if k draws are.
        most = np.append(ranks - 1, rows)[np.searchsorted(low, points)]
        fewest = np.append(0, ranks)[np.searchsorted(high, points, side="right")]
        return _chance_inside(rows, points, fewest, most)

    # The chance of leaving the band is nearly proportional to the rate, to a power near 0.85.
    rate = 0.002
    for _ in range(3):
        rate *= (np.log(CONFIDENCE) / np.log(chance(rate))) ** (1 / 0.85 if rows > 3 else 1)
    return bounds(rate)


@lru_cache(maxsize=64)
def share_band(rows: int, levels: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Bounds on the share of this many uniform draws that lie below each level."""
    points = np.array(levels)

    def holds(rate: float) -> bool:
        return _chance_inside(rows, points, *count_bounds(rows, points, rate)) >= CONFIDENCE

    rate = _largest(holds, (1 - CONFIDENCE) / len(points), 1 - CONFIDENCE)
    fewest, most = count_bounds(rows, points, rate)
    return fewest / rows, most / rows


def histogram_band(rows: int, chances: Floats) -> tuple[Floats, Floats]:
    """Bounds on the share of rows in each bar. Bars are nearly independent (Sidak's rate)."""
    fewest, most = count_bounds(rows, chances, 1 - CONFIDENCE ** (1 / len(chances)))
    return fewest / rows, most / rows


def count_bounds(rows: int, chances: Floats, rate: float) -> tuple[Ints, Ints]:
    """Binomial counts with at most half of `rate` beyond each."""
    both = np.concatenate([chances, 1 - chances])
    low, high = np.zeros(len(both), int), np.full(len(both), rows)
    while (low < high).any():
        middle = (low + high) // 2
        enough = bdtr(middle, rows, both) > rate / 2
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return low[: len(chances)], rows - low[len(chances) :]


def _largest(holds: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(7):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def _chance_inside(rows: int, points: Floats, fewest: Ints, most: Ints) -> float:
    """The chance that the number of uniform draws below every point is within its bounds.

    Follows a Poisson process from point to point, then conditions on its total.
    """
    chances: Floats = np.ones(1)
    first, previous = 0, 0.0
    for point, low, high in zip([*points, 1.0], [*fewest, rows], [*most, rows], strict=True):
        mean = rows * (point - previous)
        reach = 7 * np.sqrt(mean) + 7
        arrivals = np.arange(max(0, int(mean - reach)), int(mean + reach))
        chances = _convolve(chances, _poisson(arrivals, mean))
        first += arrivals[0]
        chances = chances[max(low - first, 0) : max(high - first + 1, 0)]
        first, previous = max(low, first), point
        if not len(chances):
            return 0.0
    return float(chances[0] / _poisson(np.array(rows), rows))


def _poisson(counts: Ints, mean: float) -> Floats:
    return np.exp(xlogy(counts, mean) - mean - gammaln(counts + 1))


def _convolve(first: Floats, second: Floats) -> Floats:
    if len(first) * len(second) < 200_000:
        return np.convolve(first, second)
    length = len(first) + len(second) - 1
    size = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size), size)[:length]
