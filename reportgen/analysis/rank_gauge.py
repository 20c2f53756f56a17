"""The errors of quantiles or an ensemble, measured by where observations fall among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen import words
from reportgen.analysis.gauge import Regional, Shape
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import Estimate, share_estimate
from reportgen.arrays import Floats, Ints, Mask
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import LevelPair, central_pairs, inner, main_pair
from reportgen.forecasts.scores import normal_density
from reportgen.rows.regions import Regions

SHIFTS = np.linspace(-8, 8, 321)
# Beyond this share of tied rows the target is discrete, and moving the forecast would break ties.
MANY_TIES = 0.02
# A shift this small changes coverage by less than half a point.
HARMLESS_SHIFT = 0.15


@dataclass(frozen=True)
class RankGauge:
    """k levels cut the line into k + 1 slots. A row that ties with a quantile spans several.

    A quantile q at level t is right if P(y < q) <= t <= P(y <= q), so each share below is taken
    from that range, as near to t as the data allows.
    """

    observed: Floats
    forecast: QuantileForecast
    dependence: Dependence

    @cached_property
    def levels(self) -> Floats:
        return np.array(inner(self.forecast.levels))

    @cached_property
    def pair(self) -> LevelPair | None:
        return main_pair(self.levels)

    @cached_property
    def slots(self) -> tuple[Ints, Ints]:
        """The lowest and highest slot that each row can be said to fall in."""
        lowest, highest = np.zeros((2, len(self.observed)), np.int16)
        under, over = (self.observed + side * self.forecast.rounding for side in (-1, 1))
        for level in self.levels:
            lowest += self.forecast.quantile(level) < under
            highest += self.forecast.quantile(level) <= over
        return lowest, highest

    @cached_property
    def shares(self) -> Floats:
        """The share of rows below each level."""
        lowest, highest = (np.bincount(s, minlength=len(self.levels) + 1) for s in self.slots)
        return self._shares(lowest, highest)

    @cached_property
    def errors(self) -> Floats:
        return self._by_row(self._slot_z)

    def bias(self, rate: float) -> Estimate:
        """From the average share below the levels, which for one level is exactly binomial."""
        per_slot = self._share_above_slot
        expected, variance = self._null_moments(per_slot)
        scores = self._by_row(per_slot)
        if len(self.levels) > 1:
            variance = max(variance, float(scores.var()))
        factor, dof = self.dependence.inflation(scores)
        rows = len(scores) * expected * (1 - expected) / variance / factor
        share = share_estimate(self.shares[self._balanced].mean(), rows, rate, dof)
        value, high, low = self._shift(np.array(share), len(scores)).tolist()
        return Estimate(value, low, high)

    def spread(self, rate: float) -> Estimate | None:
        """From the exact binomial interval for the misses of the main interval."""
        if self.pair is None:
            return None
        gauge = self._centred
        missed = self._missed(gauge.shares)
        rows = len(self.observed) / gauge._size_factor
        share = share_estimate(float(missed), rows, rate)
        return Estimate(*self._stretch(np.array(share), len(self.observed)).tolist())

    def shape(self, rate: float, thresholds: Thresholds) -> Shape | str:
        """Find a level that is wrong, and would still be after any shift and stretch."""
        if len(self.levels) < 3:
            return "Shape needs at least three levels."
        rows = len(self.observed)
        cuts, seen = ndtri(self.levels), ndtri(_off_the_ends(self.shares, rows, self.levels))
        weights = normal_density(seen) / np.sqrt(ndtr(seen) * ndtr(-seen))
        fitted = np.polyval(np.polyfit(cuts, seen, 1, w=weights), cuts)
        factor, dof = self.dependence.inflation(self.errors)
        effective = rows / max(factor, self._size_factor)
        shares = [share_estimate(share, effective, rate / len(cuts), dof) for share in self.shares]
        errors = np.minimum(np.abs(seen - cuts), np.abs(seen - fitted))
        wrong = (errors > thresholds.level_error) & [
            share.excludes(level) and share.excludes(ndtr(line))
            for share, level, line in zip(shares, self.levels, fitted, strict=True)
        ]
        at = int(np.argmax(np.where(wrong, errors, 0) if wrong.any() else np.abs(seen - cuts)))
        fact = (
            f"{words.percent(self.shares[at])} of measurements lie below the "
            f"{words.level(self.levels[at])} quantile"
        )
        if not wrong.any():
            return Shape(shares[at], False, f"No clear fault of shape. Furthest off: {fact}.")
        return Shape(shares[at], True, f"{self._shape_fault(seen - fitted)}: {fact}.")

    def local_bias(self, regions: Regions) -> Regional:
        inside, outside = self._regional_shares(regions)
        shifts = [
            self._shift(shares[:, self._balanced].mean(axis=1), rows)
            for shares, rows in zip((inside, outside), regions.sides, strict=True)
        ]
        return self._regional(regions, shifts, inside, outside, -self._share_above_slot)

    def local_spread(self, regions: Regions) -> Regional:
        inside, outside = self._regional_shares(regions)
        stretches = [
            self._stretch(self._missed(shares), rows)
            for shares, rows in zip((inside, outside), regions.sides, strict=True)
        ]
        return self._regional(regions, stretches, inside, outside, self._slot_size)

    def bias_in_words(self) -> str:
        middle = int(np.abs(self.levels - 0.5).argmin())
        level, share = words.level(self.levels[middle]), words.percent(self.shares[middle])
        if self.levels[middle] == 0.5 or self.pair is None:
            name = "predicted median" if self.levels[middle] == 0.5 else f"{level} quantile"
            return f"{share} of measurements lie below the {name}, where {level} should"
        below, not_above = self.shares[self._ends]
        return (
            f"{words.percent(below)} of measurements lie below the "
            f"{words.level(self.pair.coverage)} interval and {words.percent(1 - not_above)} above"
        )

    def spread_in_words(self) -> str:
        assert self.pair is not None
        gauge = self._centred
        held = words.percent(1 - float(self._missed(gauge.shares)))
        sentence = f"{words.level(self.pair.coverage)} intervals hold {held} of measurements"
        if gauge is not self:
            return f"With the offset removed, the {sentence}"
        return f"With ties shared out, the {sentence}" if self._discrete else f"The {sentence}"

    @cached_property
    def _discrete(self) -> bool:
        return bool(np.mean(self.slots[0] != self.slots[1]) > MANY_TIES)

    @cached_property
    def _centred(self) -> "RankGauge":
        """The gauge without a clear bias, which by itself would also lower the coverage."""
        bias, scale = self.bias(0.001), self.forecast.scale
        if self._discrete or not scale.all():
            return self
        if not bias.excludes(0) or abs(bias.value) < HARMLESS_SHIFT:
            return self
        offset = np.median((self.observed - self.forecast.centre) / scale)
        return RankGauge(self.observed - offset * scale, self.forecast, self.dependence)

    @cached_property
    def _size_factor(self) -> float:
        return max(
            self.dependence.squares_factor(self.errors, self._null_moments(self._slot_z)[1]),
            self.dependence.inflation(self._by_row(self._slot_size)).factor,
        )

    @cached_property
    def _balanced(self) -> Mask:
        """The levels that tell bias apart from width: the median and central pairs, if any."""
        chosen = np.isin(self.levels, [0.5, *np.ravel(central_pairs(self.levels))])
        return chosen if chosen.any() else ~chosen

    @cached_property
    def _ends(self) -> Ints:
        assert self.pair is not None
        return np.searchsorted(self.levels, self.pair)

    @cached_property
    def _slot_z(self) -> Floats:
        """The mean of a standard normal within each slot."""
        density = normal_density(ndtri(self.levels))
        return -np.diff(density, prepend=0, append=0) / _slot_shares(self.levels)

    @cached_property
    def _slot_size(self) -> Floats:
        return np.abs(self._slot_z)

    @cached_property
    def _share_above_slot(self) -> Floats:
        """The share of the balanced quantiles that lie above each slot."""
        return np.append(np.cumsum(self._balanced[::-1])[::-1], 0) / self._balanced.sum()

    def _by_row(self, per_slot: Floats) -> Floats:
        lowest, highest = self.slots
        return (per_slot[lowest] + per_slot[highest]) / 2

    def _null_moments(self, per_slot: Floats) -> tuple[float, float]:
        chances = _slot_shares(self.levels)
        mean = float(chances @ per_slot)
        return mean, float(chances @ (per_slot - mean) ** 2)

    def _shares(self, lowest: Ints, highest: Ints) -> Floats:
        rows = np.maximum(lowest.sum(axis=-1, keepdims=True), 1)
        below, at_or_below = (np.cumsum(n, axis=-1)[..., :-1] / rows for n in (highest, lowest))
        return np.clip(self.levels, below, at_or_below)

    def _regional_shares(self, regions: Regions) -> tuple[Floats, Floats]:
        width = len(self.levels) + 1
        first_cell = regions.codes.astype(np.intp) * width
        lowest, highest = (
            np.bincount(first_cell + slots, minlength=len(regions) * width).reshape(-1, width)
            for slots in self.slots
        )
        inside = self._shares(lowest, highest)
        counts = inside * regions.sizes[:, None]
        return inside, (counts.sum(axis=0) - counts) / regions.sides[1][:, None]

    def _regional(
        self,
        regions: Regions,
        effects: list[Floats],
        inside: Floats,
        outside: Floats,
        per_slot: Floats,
    ) -> Regional:
        scores = self._by_row(per_slot)
        sizes, rest = regions.sides
        variance = max(self._null_moments(per_slot)[1], float(scores.var())) * (
            1 / sizes + 1 / rest
        )
        gap = (_slot_shares(inside) - _slot_shares(outside)) @ per_slot
        return Regional(effects[0], effects[1], gap, variance, scores)

    def _missed(self, shares: Floats) -> Floats:
        return shares[..., self._ends[0]] + 1 - shares[..., self._ends[1]]

    def _shift(self, mean_share: Floats, rows: int | Ints) -> Floats:
        """The Mean(z) that would put this average share below the balanced levels."""
        levels = self.levels[self._balanced]
        curve = ndtr(ndtri(levels) + SHIFTS[:, None]).mean(axis=1)
        return -np.interp(
            _off_the_ends(mean_share, rows * len(levels), levels.mean()), curve, SHIFTS
        )

    def _stretch(self, missed: Floats, rows: int | Ints) -> Floats:
        """The Std(z) at which the main interval would miss this share."""
        assert self.pair is not None
        stated = 1 - self.pair.coverage
        return ndtri(stated / 2) / ndtri(_off_the_ends(missed, rows, stated) / 2)

    def _shape_fault(self, residuals: Floats) -> str:
        """Name the curve that is left on the normal scale after the best straight line."""
        cuts = ndtri(self.levels)
        if len(cuts) < 4:
            return "Errors are skewed against the forecast"
        cubic, square = np.polyfit(cuts, residuals, 3)[:2]
        if abs(square) > abs(cubic) * np.abs(cuts).max() / 2:
            return "Errors are skewed against the forecast"
        return f"Errors have {'heavier' if cubic < 0 else 'lighter'} tails than forecast"


def _slot_shares(shares: Floats) -> Floats:
    return np.diff(shares, prepend=0, append=1, axis=-1)


def _off_the_ends(shares: Floats, rows: int | Ints, expected: Floats | float) -> Floats:
    """Move a share of none or all in by part of a row, so that its normal score is finite."""
    margin = 0.25 / rows
    return np.clip(
        shares, np.minimum(margin, expected / 2), 1 - np.minimum(margin, (1 - expected) / 2)
    )
