"""Quantiles at stated levels for each row. An interval is two quantiles."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Mask, Selection, by_blocks, quantiles
from reportgen.caching import cached_property
from reportgen.forecasts.base import Forecast, stretch
from reportgen.forecasts.levels import LevelPair, central_pairs, inner, main_pair, tidy
from reportgen.forecasts.placement import Placement, compact
from reportgen.results.base import Form

# Values this close, relative to the range of the forecast, differ only by rounding.
ROUNDING = 1e-9


@dataclass(frozen=True)
class QuantileForecast(Forecast):
    levels: Floats
    """Increasing."""
    values: Floats
    """Rows by levels, as given: quantiles that cross are not sorted."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", np.array([tidy(level) for level in self.levels]))
        # Nearly all work reads one level at a time.
        object.__setattr__(self, "values", np.asfortranarray(self.values))

    @classmethod
    def of(cls, forecast: Forecast, levels: list[float]) -> QuantileForecast:
        return cls(np.array(levels), np.array([forecast.quantile(level) for level in levels]).T)

    @property
    def form(self) -> Form:
        return "quantiles"

    @property
    def stated_levels(self) -> list[float]:
        return self.levels.tolist()

    @property
    def states_centre(self) -> bool:
        return 0.5 in self.levels

    @cached_property
    def intervals(self) -> list[LevelPair]:
        pairs = {*central_pairs(self.levels), main_pair(self.levels)}
        return sorted(filter(None, pairs), key=lambda pair: pair.coverage)

    @cached_property
    def centre(self) -> Floats:
        return self.quantile(0.5) if self.states_centre else self._interpolated(0.5)

    @cached_property
    def scale(self) -> Floats:
        pair = main_pair(self.levels)
        if pair is None:
            return np.zeros(len(self))
        reach = ndtri(pair.upper) - ndtri(pair.lower)
        return by_blocks(lambda low, high: np.abs(high - low) / reach, *map(self.quantile, pair))

    @cached_property
    def rounding(self) -> float:
        typical = self.values[:: max(1, len(self) // 1000)]
        low, high = quantiles(typical.ravel(), 0.1, 0.9)
        return float(ROUNDING * (high - low) + 4 * np.spacing(max(abs(low), abs(high))))

    def quantile(self, level: float) -> Floats:
        """A stated level as given; any other on the normal curve through its two neighbours."""
        stated = self.levels.tolist()
        if tidy(level) in stated:
            return self.values[:, stated.index(tidy(level))]
        return self.centre if level == 0.5 else self._interpolated(level)

    def _interpolated(self, level: float) -> Floats:
        usable = inner(self.levels.tolist())
        if len(usable) < 2:
            return self.quantile(usable[0]) if usable else self.values.mean(axis=1)
        above = bisect_left(usable, level, 1, len(usable) - 1)
        lower, upper = usable[above - 1], usable[above]
        weight = (ndtri(level) - ndtri(lower)) / (ndtri(upper) - ndtri(lower))
        ends = self.quantile(lower), self.quantile(upper)
        return by_blocks(lambda low, high: low + weight * (high - low), *ends)

    def place(self, low: Floats, high: Floats) -> Placement:
        """A quantile q at level t is right if P(y < q) <= t <= P(y <= q).

        So a row that ties with quantiles surely spans their levels, and may span the slot on each
        side. No row lies beyond the least measurement, so a tie there spans all that is below it.
        """
        levels = inner(self.levels)
        lowest, highest = np.zeros((2, len(self)), np.int16)
        under, over = low - self.rounding, high + self.rounding
        for level in levels:
            lowest += self.quantile(level) < under
            highest += self.quantile(level) <= over
        if not (tied := highest > lowest).any():
            return Placement.among(np.array(levels), lowest, lowest)
        cuts = ndtri([0, *levels, 1])
        ends = 1 * (tied & (low == low.min())) + 2 * (tied & (high == high.max()))
        shape = len(cuts), len(cuts), 4
        distinct, cases = compact(np.ravel_multi_index((lowest, highest, ends), shape))
        first, last, end = np.unravel_index(distinct, shape)
        doubt_below = (last > first) & ((end % 2 == 0) | (first > 0))
        doubt_above = (last > first) & ((end < 2) | (last < len(levels)))
        inner_ends = cuts[first + doubt_below], cuts[last + 1 - doubt_above]
        return Placement(cuts[first], cuts[last + 1], cases.astype(np.int32), inner_ends)

    def crossings(self) -> Mask:
        return by_blocks(lambda values: np.diff(values, axis=1) < -self.rounding, self.values)

    def sorted(self) -> QuantileForecast:
        return self._with_arrays(np.sort(self.values, axis=1))

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> QuantileForecast:
        return self._with_arrays(stretch(self.values, self.centre, shift, factor))

    def mapped(self, increasing: Callable[[Floats], Floats]) -> QuantileForecast:
        return self._with_arrays(increasing(self.values))

    def _part(self, rows: Selection) -> QuantileForecast:
        if isinstance(rows, slice):
            return self._with_arrays(self.values[rows])
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        return self._with_arrays(self.values.T.take(places, axis=1).T)  # A level at a time.

    def _arrays(self) -> tuple[Floats, ...]:
        return (self.values,)

    def _with_arrays(self, *arrays: Floats) -> QuantileForecast:
        return QuantileForecast(self.levels, *arrays)
