"""The normal likelihood of values that are known only to lie in ranges.

Everything takes arrays `low` and `high`, whose ends may be infinite or equal.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.forecasts.scores import normal_density

FAR = 1e6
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


class Moments(NamedTuple):
    """Of a standard normal Z, given that it lies in each range."""

    log_chance: Floats
    is_point: Floats
    first: Floats
    second: Floats
    third: Floats
    fourth: Floats

    @classmethod
    def within(cls, low: Floats, high: Floats) -> Moments:
        low, high = low.clip(-FAR, FAR), high.clip(-FAR, FAR)
        is_point = high - low < NARROW
        # Mirrored to the lower tail, where the cdf keeps its digits.
        sign = np.where(low + high > 0, -1.0, 1.0)
        a, b = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
        log_upper = log_ndtr(b)
        gap = np.minimum(log_ndtr(a) - log_upper, -1e-12)
        log_chance = log_upper + np.log(-np.expm1(gap))
        at_a, at_b = (np.exp(-end * end / 2 - np.log(2 * np.pi) / 2 - log_chance) for end in (a, b))
        aa, bb = a * a, b * b
        ranged = (
            log_chance,
            sign * (at_a - at_b),
            1 + a * at_a - b * at_b,
            sign * ((aa + 2) * at_a - (bb + 2) * at_b),
            3 + a * (aa + 3) * at_a - b * (bb + 3) * at_b,
        )
        # Far out, a range is all but its nearer end, and the differences above are only noise.
        if (as_point := is_point | (b < -30)).any():
            z = sign * b
            exact = (np.where(is_point, -bb / 2, log_chance), z, bb, z * bb, bb * bb)
            ranged = tuple(np.where(as_point, *both) for both in zip(exact, ranged, strict=True))
        return cls(ranged[0], is_point.astype(float), *ranged[1:])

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


def mean_size(low: Floats, high: Floats) -> Floats:
    """The mean of |Z| in each range."""
    moments = Moments.within(low, high)
    straddles = (low < 0) & (high > 0) & (moments.is_point == 0)
    ends = normal_density(np.clip(low, -40, 0)) + normal_density(np.clip(high, 0, 40))
    chance = np.exp(np.where(straddles, moments.log_chance, 0))
    return np.where(straddles, (np.sqrt(2 / np.pi) - ends) / chance, np.abs(moments.first))


def share_below(low: Floats, high: Floats, cuts: Floats) -> Floats:
    """Ranges by cuts: the chance that a standard normal in the range is below the cut."""
    below, above, level = ndtr(low)[:, None], ndtr(high)[:, None], ndtr(cuts)
    with np.errstate(divide="ignore", invalid="ignore"):
        inside = np.clip((level - below) / (above - below), 0, 1)
    return np.where(above - below > 1e-12, inside, high[:, None] <= cuts + 1e-12)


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

    @cached_property
    def fit(self) -> tuple[float, float]:
        moments = Moments.within(self.low, self.high)
        mean = np.average(moments.first, weights=self.counts)
        variance = np.average(moments.second, weights=self.counts) - mean**2
        start = (
            np.array([mean]),
            np.array([np.sqrt(max(float(variance), 1e-12)) if self.fits_std else 1]),
        )
        parts = np.zeros(len(self.low), np.intp)
        means, stds = fit_parts(self.low, self.high, self.counts, parts, start, 40, self.fits_std)
        return float(means[0]), float(stds[0])

    def mean_bound(self, root: float) -> float:
        """Where the signed root of the likelihood ratio reaches this, as a normal score would."""
        return self.fit[0] + self.fit[1] * _invert(*self._mean_profile, root)

    def std_bound(self, root: float) -> float:
        return self.fit[1] * float(np.exp(_invert(*self._std_profile, root)))

    @cached_property
    def _standard(self) -> tuple[Floats, Floats]:
        mean, std = self.fit
        return (self.low - mean) / std, (self.high - mean) / std

    @cached_property
    def _steps(self) -> Floats:
        return np.r_[-PROFILE_STEPS[::-1], 0, PROFILE_STEPS] / np.sqrt(self.counts.sum())

    @cached_property
    def _mean_profile(self) -> tuple[Floats, Floats]:
        shifts, stds = 1.3 * self._steps, np.ones(len(self._steps))
        for _ in range(2 if self.fits_std else 0):
            _, gradient, _, _, information = self._sums(shifts, stds)
            change = (gradient + PULL_IN_PROFILE * np.log(stds)) / (information + PULL_IN_PROFILE)
            stds = stds / (1 + np.clip(change, -0.5, 0.5))
        return shifts, self._roots(shifts, stds, PULL_IN_PROFILE * np.log(stds) ** 2 / 2)

    @cached_property
    def _std_profile(self) -> tuple[Floats, Floats]:
        logs = np.clip(self._steps, -5, 5)
        shifts, stds = np.zeros(len(logs)), np.exp(logs)
        for _ in range(2):
            gradient, _, information, _, _ = self._sums(shifts, stds)
            shifts = shifts + stds * np.clip(gradient / (information + PULL_ON_MEAN), -1.5, 1.5)
        return logs, self._roots(shifts, stds)

    def _moments(self, shifts: Floats, stds: Floats) -> Moments:
        return Moments.within(*((end - shifts[:, None]) / stds[:, None] for end in self._standard))

    def _sums(self, shifts: Floats, stds: Floats) -> list[Floats]:
        return [term @ self.counts for term in self._moments(shifts, stds).newton_terms()]

    def _roots(self, shifts: Floats, stds: Floats, penalty: Floats | float = 0) -> Floats:
        moments = self._moments(shifts, stds)
        logs = (moments.log_chance - moments.is_point * np.log(stds)[:, None]) @ self.counts
        logs -= penalty
        return np.sqrt(2 * (logs.max() - logs))


def _invert(places: Floats, roots: Floats, root: float) -> float:
    """Follow a profile outwards from its middle. A flat one gives its farthest point."""
    middle = len(places) // 2
    side = slice(middle, None) if root > 0 else slice(middle, None, -1)
    rising = np.maximum.accumulate(np.r_[0, roots[side][1:]]) + 1e-12 * np.arange(middle + 1)
    return float(np.interp(abs(root), rising, places[side]))
