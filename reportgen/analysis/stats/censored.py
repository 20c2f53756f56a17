"""The normal likelihood of values that are known only to lie in ranges.

Everything takes arrays `low` and `high`, whose ends may be infinite or equal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.forecasts.scores import normal_density

FAR = 1e6
ROOT_TWO_PI = np.sqrt(2 * np.pi)
# A narrower range counts as a point.
NARROW = 1e-5
# Ranges can leave the likelihood flat, as when no row misses. These weak pulls on the mean and on
# the log of the standard deviation then keep the estimates finite, and count for little otherwise.
PULL_ON_MEAN, PULL_ON_LOG_STD = 0.02, 0.25
# A few rows that all lie beyond one end could otherwise be put down to any spread at all. This
# weighs as much as one more row.
PULL_IN_PROFILE = 2.0
# Where the profile likelihood is worked out, in standard errors on each side.
PROFILE_STEPS = np.array([0.6, 1.3, 2.1, 3.0, 4.2, 6.5, 11, 25])
_STEPS = np.r_[-PROFILE_STEPS[::-1], 0, PROFILE_STEPS]


class Moments(NamedTuple):
    """Of a standard normal Z, given that it lies in each range."""

    first: Floats
    second: Floats
    third: Floats
    fourth: Floats

    @classmethod
    def within(cls, low: Floats, high: Floats) -> Moments:
        ends = _in_lower_tail(low, high)
        squares, below, sign = ends * ends, ndtr(ends), np.where(high > -low, -1.0, 1.0)
        # By parts, each moment follows from the powers of the ends times the density there.
        even = np.exp(-0.5 * squares) / (ROOT_TWO_PI * np.maximum(below[1] - below[0], 1e-250))
        odd = ends * even
        first, second = even[0] - even[1], 1 + odd[0] - odd[1]
        even *= squares
        odd *= squares
        third, fourth = even[0] - even[1] + 2 * first, odd[0] - odd[1] + 3 * second
        # Far out, a range is all but its nearer end, and the differences above are only noise.
        if (as_point := (ends[1] - ends[0] < NARROW) | (ends[1] < -30)).any():
            z, square = ends[1][as_point], squares[1][as_point]
            first[as_point], second[as_point] = z, square
            third[as_point], fourth[as_point] = z * square, square * square
        return cls(sign * first, second, sign * third, fourth)

    def newton_terms(self) -> tuple[Floats, ...]:
        """Gradient and information for the offset b and precision t in (t Z - b), at 0 and 1.

        The likelihood is concave in those two. Information is that of Z, less what the range hides.
        """
        first, second = self.first, self.second
        return (
            first,
            1 - second,
            np.maximum(1 - second + first**2, 0),
            self.third - first * second - first,
            np.maximum(1 + second - self.fourth + second**2, 0),
        )


def _in_lower_tail(low: Floats, high: Floats) -> Floats:
    """Both ends, mirrored where that brings them lower, since there the cdf keeps its digits."""
    ends = np.array([np.minimum(low, -high), np.minimum(high, -low)])
    return np.minimum(np.maximum(ends, -FAR), FAR)


@dataclass(frozen=True)
class Ranges:
    low: Floats
    high: Floats

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.low, self.high))

    @cached_property
    def moments(self) -> Moments:
        return Moments.within(self.low, self.high)

    @property
    def mean_size(self) -> Floats:
        """The mean of |Z| in each range."""
        sizes = np.abs(self.moments.first)
        straddles = (self.low < -NARROW) & (self.high > NARROW)
        ends = np.array([self.low[straddles], self.high[straddles]]).clip(-FAR, FAR)
        below, density = ndtr(ends), normal_density(ends)
        sizes[straddles] = (2 / ROOT_TWO_PI - density[0] - density[1]) / (below[1] - below[0])
        return sizes

    def log_likelihoods(self, std: Floats) -> Floats:
        """A point has a density, which depends on the `std` that it was standardised by."""
        lower, upper = ends = _in_lower_tail(self.low, self.high)
        logs = log_ndtr(ends)
        chances = logs[1] + np.log(-np.expm1(np.minimum(logs[0] - logs[1], -1e-12)))
        return np.where(upper - lower < NARROW, -upper * upper / 2 - np.log(std), chances)

    def standardised(self, mean: Floats | float, std: Floats | float) -> Ranges:
        return Ranges((self.low - mean) / std, (self.high - mean) / std)

    def share_below(self, cuts: Floats) -> Floats:
        """Ranges by cuts: the chance that a standard normal in the range is below the cut."""
        below, above, level = ndtr(self.low)[:, None], ndtr(self.high)[:, None], ndtr(cuts)
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = ((level - below) / (above - below)).clip(0, 1)
        return np.where(above - below > 1e-12, inside, self.high[:, None] <= cuts + 1e-12)


def fit_parts(
    low: Floats,
    high: Floats,
    counts: Floats,
    parts: Ints,
    start: tuple[Floats, Floats],
    most_steps: int = 40,
    fits_std: bool = True,
) -> tuple[Floats, Floats]:
    """The most likely mean and standard deviation of each part, by Newton's method."""
    mean, std = start
    for _ in range(most_steps):
        centre, unit = mean[parts], std[parts]
        terms = Moments.within((low - centre) / unit, (high - centre) / unit).newton_terms()
        sums: list[Floats] = [
            np.asarray(np.bincount(parts, counts * term, len(mean)), float) for term in terms
        ]
        by_offset, by_precision, offset_info, shared, precision_info = _pulled(sums, mean, std)
        if not fits_std:
            by_precision = shared = np.zeros(len(mean))
        determinant = np.maximum(offset_info * precision_info - shared**2, 1e-9)
        offset = (precision_info * by_offset - shared * by_precision) / determinant
        change = (offset_info * by_precision - shared * by_offset) / determinant
        step = 1 / np.maximum(1, np.maximum(np.abs(offset) / 1.5, np.abs(change) / 0.6))
        std = std / (1 + step * change)
        mean = mean + std * step * offset
        if max(np.abs(offset).max(), np.abs(change).max()) < 4e-3:
            break
    return mean, std


def _pulled(sums: list[Floats], mean: Floats, std: Floats) -> list[Floats]:
    pull = PULL_ON_MEAN / np.maximum(1, np.abs(mean) / std) ** 2
    extra: tuple[Floats | float, ...] = (
        -pull * mean / std,
        PULL_ON_LOG_STD * np.log(std),
        pull,
        0,
        PULL_ON_LOG_STD,
    )
    return [total + more for total, more in zip(sums, extra, strict=True)]


@dataclass(frozen=True)
class Likelihood:
    """Of `counts` independent values in each range."""

    low: Floats
    high: Floats
    counts: Floats
    fits_std: bool = True
    """False keeps the standard deviation at 1, for ranges that all share one cut."""

    @classmethod
    def of(cls, ranges: Ranges, counts: Floats, fits_std: bool) -> Likelihood:
        """Exact values count only by their mean and variance, so two stand in for them all."""
        (low, high), is_seen = ranges, counts > 0
        is_exact = is_seen & (low == high) & (np.abs(low) < FAR)
        if np.count_nonzero(is_exact) <= 2:
            return cls(low[is_seen], high[is_seen], counts[is_seen], fits_std)
        values, weights, rest = low[is_exact], counts[is_exact], is_seen & ~is_exact
        mean = weights @ values / (total := weights.sum())
        std = np.sqrt(weights @ (values - mean) ** 2 / total)
        low, high = (np.append(end[rest], [mean - std, mean + std]) for end in (low, high))
        return cls(low, high, np.append(counts[rest], [total / 2] * 2), fits_std)

    @cached_property
    def fit(self) -> tuple[float, float]:
        moments, shares = Moments.within(self.low, self.high), self.counts / self.counts.sum()
        mean = shares @ moments.first
        variance = max(shares @ moments.second - mean**2, 1e-12) if self.fits_std else 1.0
        start, parts = (np.array([mean]), np.sqrt([variance])), np.zeros(len(shares), np.intp)
        means, stds = fit_parts(self.low, self.high, self.counts, parts, start, 40, self.fits_std)
        return float(means[0]), float(stds[0])

    @cached_property
    def at_stated_spread(self) -> Likelihood:
        return replace(self, fits_std=False)

    def mean_bound(self, root: float) -> float:
        """Where the signed root of the likelihood ratio reaches this, as a normal score would."""
        return self.fit[0] + self.fit[1] * self._mean_profile.place_of(root)

    def std_bound(self, root: float) -> float:
        return self.fit[1] * float(np.exp(self._std_profile.place_of(root)))

    @cached_property
    def _mean_profile(self) -> _Profile:
        shifts, stds = 1.3 * self._steps, np.ones(len(_STEPS))
        for _ in range(2 if self.fits_std else 0):
            _, slope, _, _, bend = self._sums(shifts, stds)
            change = (slope + PULL_IN_PROFILE * np.log(stds)) / (bend + PULL_IN_PROFILE)
            stds = stds / (1 + change.clip(-0.5, 0.5))
        penalty = PULL_IN_PROFILE * np.log(stds) ** 2 / 2
        return _Profile.of(shifts, self._logs(shifts, stds) - penalty)

    @cached_property
    def _std_profile(self) -> _Profile:
        places = self._steps.clip(-5, 5)
        shifts, stds = np.zeros(len(places)), np.exp(places)
        for _ in range(2):
            slope, _, bend, _, _ = self._sums(shifts, stds)
            shifts = shifts + stds * (slope / (bend + PULL_ON_MEAN)).clip(-1.5, 1.5)
        return _Profile.of(places, self._logs(shifts, stds))

    @cached_property
    def _steps(self) -> Floats:
        return _STEPS / np.sqrt(self.counts.sum())

    def _ranges(self, shifts: Floats, stds: Floats) -> Ranges:
        """At places that are given in units of the fit."""
        (mean, std), ranges = self.fit, Ranges(self.low, self.high)
        return ranges.standardised(mean + std * shifts[:, None], std * stds[:, None])

    def _sums(self, shifts: Floats, stds: Floats) -> list[Floats]:
        return [
            term @ self.counts
            for term in Moments.within(*self._ranges(shifts, stds)).newton_terms()
        ]

    def _logs(self, shifts: Floats, stds: Floats) -> Floats:
        """Worked out in full: with an empty tail, a Newton step's parabola promises too much."""
        return self._ranges(shifts, stds).log_likelihoods(stds[:, None]) @ self.counts


class _Profile(NamedTuple):
    places: Floats
    roots: Floats
    """Of twice the log likelihood ratio, signed, and rising outwards from the middle."""

    @classmethod
    def of(cls, places: Floats, logs: Floats) -> _Profile:
        roots, middle = np.sqrt(2 * (logs.max() - logs)), len(places) // 2
        roots[middle] = 0
        below, above = (np.maximum.accumulate(roots[middle::way]) for way in (-1, 1))
        return cls(places, np.concatenate([-below[:0:-1], above]) + 1e-12 * _STEPS)

    def place_of(self, root: float) -> float:
        """A flat profile gives its farthest point."""
        return float(np.interp(root, self.roots, self.places))
