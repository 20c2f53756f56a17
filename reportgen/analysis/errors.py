"""A forecast's errors as z, which is standard normal for a right forecast of any form."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analysis.stats.censored import Likelihood, Ranges, fit_parts
from reportgen.analysis.ties import Readings, Scores
from reportgen.arrays import Floats, Ints, Mask, by_blocks, variance
from reportgen.caching import cached_property
from reportgen.forecasts.placement import Placement, compact, tally

# Beyond this many, distinct ranges are merged on a grid with this step, in standard deviations.
MOST_CASES, GRID_STEP = 2000, 0.04
# One wild row counts for no more than this, so it cannot pass for a region or a period.
LARGEST_SCORE = 5.0
FEW_TIES = 0.02
# The share of rows whose range holds a whole half of the normal, less that for the other half.
ONE_SIDED = 0.1
NEWTON_WORK = 400_000


@dataclass(frozen=True)
class Errors:
    placement: Placement
    levels: Floats
    """Those at which the forecast's shape can be checked."""

    def __len__(self) -> int:
        placement = self.placement
        return len(placement.low if placement.cases is None else placement.cases)

    @property
    def is_exact(self) -> bool:
        return self.placement.is_exact

    @property
    def is_in_slots(self) -> bool:
        """Whether the ranges are just the slots between levels, as they are without ties."""
        return self.placement.cases is not None and self.tied_share < FEW_TIES

    @cached_property
    def tied_share(self) -> float:
        """Of rows whose range holds one of the levels, and so is spread over both sides of it."""
        cuts, cases = ndtri(self.levels), self.cases
        is_tied = cuts.searchsorted(cases.high - 1e-9) > cuts.searchsorted(cases.low + 1e-9)
        return 0.0 if self.is_exact else self._average(is_tied)

    @property
    def has_width(self) -> bool:
        return len(self.levels) > 1

    @cached_property
    def z(self) -> Floats:
        """Each row's z, or the mean of a standard normal over its range."""
        if self.is_exact:
            return self.placement.low
        return self.cases.by_row(self._readings.middle.moments.first)

    @cached_property
    def mean(self) -> float:
        return float(self.z.mean()) if self.is_exact else self.likelihood.fit[0]

    @cached_property
    def std(self) -> float:
        if self.is_exact:
            return variance(self.z, ddof=1) ** 0.5 if len(self) > 1 else 0.0
        return self.likelihood.fit[1]

    @cached_property
    def cases(self) -> Placement:
        """The placement, with few enough distinct ranges to be quick."""
        placement = self.placement
        if placement.cases is not None or len(self) <= MOST_CASES:
            return placement
        ends = np.r_[placement.low[:: len(self) // 500], placement.high[:: len(self) // 500]]
        finite = ends[np.isfinite(ends)]
        step = GRID_STEP * (float(np.median(np.abs(finite - np.median(finite)))) * 1.5 or 1.0)
        reach = 2**20
        low, high = (
            np.clip(np.rint(end / step), -reach, reach) for end in (placement.low, placement.high)
        )
        (lows, first), (highs, last) = (compact((e + reach).astype(np.int64)) for e in (low, high))
        distinct, cases = compact(first * len(highs) + last)
        steps = lows[distinct // len(highs)] - reach, highs[distinct % len(highs)] - reach
        least, most = (
            np.where(np.abs(at) < reach, at * step, np.copysign(np.inf, at)) for at in steps
        )
        return Placement(least, most, cases)

    @cached_property
    def counts(self) -> Floats:
        cases = self.cases
        if cases.cases is None:
            return np.ones(len(self))
        return np.bincount(cases.cases, minlength=len(cases.low)).astype(float)

    @cached_property
    def likelihood(self) -> Likelihood:
        return self._likelihood(self._readings.middle)

    @cached_property
    def lowest_and_highest(self) -> tuple[Likelihood, Likelihood]:
        """For the offset: with every tie broken downwards, and upwards."""
        lowest, highest = map(self._for_offset, self._both(self._readings.down_and_up))
        return lowest, highest

    @cached_property
    def offset(self) -> float:
        """Mean(z) as it is reported."""
        return self.mean if self.is_exact else self._for_offset(self.likelihood).fit[0]

    def _for_offset(self, likelihood: Likelihood) -> Likelihood:
        """Where only one tail is seen, as above many zeros, a wider normal would fit it with a
        mean on the wrong side. The spread is then taken as stated."""
        return likelihood.at_stated_spread if self._is_one_sided else likelihood

    @cached_property
    def _is_one_sided(self) -> bool:
        low, high = self._readings.middle
        hidden = 1 * ((low == -np.inf) & (high > 0)) - 1 * ((high == np.inf) & (low < 0))
        return abs(self._average(hidden)) > ONE_SIDED

    @cached_property
    def narrowest_and_widest(self) -> tuple[Likelihood, Likelihood]:
        """With every tie broken towards the centre, and away from it."""
        return self._both(self._readings.in_and_out)

    @cached_property
    def information(self) -> tuple[float, float]:
        """What a row tells of the mean and of the spread, as shares of what an exact z would."""
        if self.is_exact:
            return 1.0, 1.0
        _, by_precision, offset, _, precision = self._readings.middle.moments.newton_terms()
        shares = map(self._average, (offset, (precision - by_precision) / 2))
        about_mean, about_spread = (min(max(share, 0.02), 1.0) for share in shares)
        return about_mean, about_spread

    @property
    def offsets(self) -> Scores:
        """Each row's error about the fitted mean, in fitted standard deviations."""
        return self._by_row(self._offsets)

    @property
    def squares(self) -> Scores:
        """The square of that."""
        return self._by_row(self._squares)

    @property
    def sizes(self) -> Scores:
        """Its size."""
        return self._by_row(self._sizes)

    def _by_row(self, scores: Scores) -> Scores:
        """Spread out anew each time, since a long table has far fewer ranges than rows."""
        return scores if self.is_exact else replace(scores, cases=self.cases)

    @cached_property
    def _offsets(self) -> Scores:
        if self.is_exact:
            standard = (self.z - self.mean) / (self.std or 1.0)
            return Scores(np.clip(standard, -LARGEST_SCORE, LARGEST_SCORE, out=standard))
        return self._scores(_mean, self._readings.down_and_up, LARGEST_SCORE)

    @cached_property
    def _squares(self) -> Scores:
        if self.is_exact:
            return Scores(self.offsets.values**2)
        return self._scores(_mean_square, self._readings.in_and_out, LARGEST_SCORE**2)

    @cached_property
    def _sizes(self) -> Scores:
        if self.is_exact:
            return Scores(np.abs(self.offsets.values))
        return self._scores(
            lambda ranges: ranges.mean_size, self._readings.in_and_out, LARGEST_SCORE
        )

    def ties_explain(self, aspect: Literal["offset", "size"]) -> bool:
        """Whether some way of breaking ties with quantiles would make that just as stated."""
        if self.cases.inner is None:
            return False
        moment, readings, ideal = {
            "offset": (_mean, self._readings.down_and_up, 0),
            "size": (_mean_square, self._readings.in_and_out, 1),
        }[aspect]
        least, most = (self._average(moment(ranges)) for ranges in readings)
        return least <= ideal <= most

    def shares_below(self, levels: Floats) -> Floats:
        """The non-randomised PIT (Czado, Gneiting and Held 2009), as near as ties allow."""
        return np.clip(levels, *self.share_range(ndtri(levels)))

    def share_range(self, cuts: Floats, mean: float = 0, std: float = 1) -> tuple[Floats, Floats]:
        """The least and the most that lie below each cut, spreading ranges by this normal."""
        if self.is_exact:
            shares = np.searchsorted(self._sorted, cuts, side="right") / len(self)
            return shares, shares

        def below(ranges: Ranges) -> Floats:
            shares = ranges.standardised(mean, std).share_below((cuts - mean) / std)
            return self.counts @ shares / len(self)

        down, up = self._readings.down_and_up
        least = below(up)
        return least, least if down is up else below(down)

    def fit_parts(self, parts: Ints, count: int) -> tuple[Floats, Floats]:
        """Mean(z) and Std(z) among the rows of each part."""
        if self.is_exact:
            sizes = np.bincount(parts, minlength=count)
            means = np.bincount(parts, self.z, count) / np.maximum(sizes, 1)
            squares = np.bincount(parts, (self.z - means[parts]) ** 2, count)
            return means, np.sqrt(squares / np.maximum(sizes - 1, 1))
        low, high = self._readings.middle
        cases = np.arange(len(low)) if self.cases.cases is None else self.cases.cases
        distinct, counts = tally(by_blocks(lambda p, c: p * np.intp(len(low)) + c, parts, cases))
        part, case = np.divmod(distinct, len(low))
        start = np.full(count, self.mean), np.full(count, self.std)
        steps = int(np.clip(NEWTON_WORK // len(distinct), 2, 20))
        return fit_parts(
            low[case], high[case], counts.astype(float), part, start, steps, self.has_width
        )

    def filled_in(self) -> tuple[Floats, Floats]:
        """Values with weights that stand for the errors, each range spread out by the fit."""
        if self.is_exact:
            values = self._sorted[len(self) // 8000 :: len(self) // 4000 + 1]
            return values, np.ones(len(values))
        low, high = (end[:, None] for end in self._about_fit)
        ways = (np.arange(16) + 0.5) / 16
        inside = np.clip(ndtri(ndtr(low) + ways * (ndtr(high) - ndtr(low))), low, high)
        values = self.mean + self.std * np.clip(inside, -40, 40)
        return values.ravel(), np.repeat(self.counts, len(ways))

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.z)

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self.cases)

    def _likelihood(self, ranges: Ranges) -> Likelihood:
        return Likelihood.of(ranges, self.counts, self.has_width)

    def _average(self, by_case: Floats | Ints | Mask) -> float:
        return float(self.counts @ by_case) / len(self)

    @cached_property
    def _about_fit(self) -> Ranges:
        return self._readings.middle.standardised(self.mean, self.std)

    def _both(self, readings: tuple[Ranges, Ranges]) -> tuple[Likelihood, Likelihood]:
        if self.cases.inner is None:
            return self.likelihood, self.likelihood
        return self._likelihood(readings[0]), self._likelihood(readings[1])

    def _scores(
        self,
        moment: Callable[[Ranges], Floats],
        readings: tuple[Ranges, Ranges],
        largest: float,
    ) -> Scores:
        if self.cases.inner is None:
            return Scores(moment(self._about_fit).clip(-largest, largest))
        least, most = (
            moment(ranges.standardised(self.mean, self.std)).clip(-largest, largest)
            for ranges in readings
        )
        return Scores((least + most) / 2, np.abs(most - least) / 2)


def _mean(ranges: Ranges) -> Floats:
    return ranges.moments.first


def _mean_square(ranges: Ranges) -> Floats:
    return ranges.moments.second
