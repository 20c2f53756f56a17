"""Simultaneous bands: a perfect forecast stays wholly inside 95% of the time.

Every point of a band gets the same two-sided rate, chosen so that all points hold together
(equal local levels; Aldor-Noiman et al. 2013). That chance is computed exactly, not simulated.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, bdtrik, betaincinv, expit, gammaln, logit, xlogy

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


def order_band(rows: int, independent_rows: int) -> tuple[Floats, Floats]:
    """Bounds on the sorted values, at `plotted_ranks`, of this many uniform draws.

    Draws that depend on each other vary like fewer draws, each made several times. But however
    they depend, k of n lie below t with a chance of at most n t / k (Markov's inequality), which
    keeps the ends of the band as tight as those of independent draws.
    """
    ranks, rate = plotted_ranks(rows), _local_rate(independent_rows)

    def lowest(ranks: Ints) -> Floats:
        among_fewer = ranks * independent_rows / rows
        bound = betaincinv(among_fewer, independent_rows + 1 - among_fewer, rate / 2)
        return np.maximum(bound, rate / 2 * ranks / rows)

    return lowest(ranks), 1 - lowest(rows + 1 - ranks)


@lru_cache(maxsize=64)
def _local_rate(rows: int) -> float:
    """The chance that each sorted value may have of leaving the band."""
    ranks = plotted_ranks(rows)

    def chance(rate: float) -> float:
        low = betaincinv(ranks, rows + 1 - ranks, rate / 2)
        high = 1 - betaincinv(rows + 1 - ranks, ranks, rate / 2)
        points = np.sort(np.concatenate([low, high]))
        # The k-th value is above `low` if under k draws are, and under `high` if k draws are.
        most = np.append(ranks - 1, rows)[np.searchsorted(low, points)]
        fewest = np.append(0, ranks)[np.searchsorted(high, points, side="right")]
        return _chance_inside(rows, points, fewest, most)

    # The chance of leaving the band is nearly proportional to the rate, to a power near 0.85.
    rate = 0.002
    for _ in range(3):
        rate *= (np.log(CONFIDENCE) / np.log(chance(rate))) ** (1 / 0.85 if rows > 3 else 1)
    return rate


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
    fewest, fewest_others = (
        np.where(bdtr(0, rows, p) > rate / 2, 0, np.ceil(bdtrik(rate / 2, rows, p))).astype(int)
        for p in (chances, 1 - chances)
    )
    return fewest, rows - fewest_others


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
        first += int(arrivals[0])
        chances = chances[max(low - first, 0) : max(high - first + 1, 0)]
        first, previous = max(low, first), point
        if not len(chances):
            return 0.0
    return float(chances[0] / _poisson(np.array(rows), rows))


def _poisson(counts: Ints, mean: float) -> Floats:
    return np.exp(xlogy(counts, mean) - mean - gammaln(counts + 1))


def _convolve(first: Floats, second: Floats) -> Floats:
    """As scipy.signal.convolve, whose import takes longer than all of a small run's figures."""
    if len(first) * len(second) < 200_000:
        return np.convolve(first, second)
    length = len(first) + len(second) - 1
    size = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size), size)[:length]
