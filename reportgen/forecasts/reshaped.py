"""A distribution with other tails than its own: heavier, lighter or skewed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Ints, Mask
from reportgen.errors import InputError
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.distribution import Distribution
from reportgen.forecasts.levels import inner
from reportgen.forecasts.normal import NormalForecast
from reportgen.forecasts.placement import Placement


@dataclass(frozen=True)
class ReshapedForecast(Distribution):
    """At each normal score of `knots` it has the value that `base` has at the one in `scores`.

    Between the knots and beyond them, the one score is linear in the other.
    """

    base: Distribution
    knots: Floats
    scores: Floats
    """Rows by knots, increasing along each row."""

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete

    @property
    def centre(self) -> Floats:
        return self.base.centre if self.is_discrete else super().centre

    @property
    def scale(self) -> Floats:
        return self.base.scale if self.is_discrete else super().scale

    @property
    def zero_sigma(self) -> Mask:
        return self.base.zero_sigma

    def value_at(self, z: Floats | float) -> Floats:
        knot, score, slope = self._segment(np.searchsorted(self.knots[1:-1], z))
        return self.base.value_at(score + slope * (z - knot))

    def place(self, low: Floats, high: Floats) -> Placement:
        placement = self.base.place(low, high)
        least = self._own_score(placement.low)[0]
        return Placement(least, least if placement.is_exact else self._own_score(placement.high)[0])

    def log_score(self, observed: Floats) -> Floats | None:
        if self.is_discrete or (score := self.base.log_score(observed)) is None:
            return None
        in_base = self.base.place(observed, observed).high
        z, slope = self._own_score(in_base)
        with np.errstate(invalid="ignore"):
            return score + (z * z - in_base * in_base) / 2 + np.log(slope)

    def is_finite(self) -> bool:
        return self.base.is_finite() and bool(np.isfinite(self.scores).all())

    def _own_score(self, in_base: Floats) -> tuple[Floats, Floats]:
        """The normal score that goes with one of the base, and the slope of the map there."""
        knot, score, slope = self._segment((self.scores[:, 1:-1] < in_base[:, None]).sum(axis=1))
        return knot + (in_base - score) / slope, slope

    def _segment(self, at: Ints | np.intp) -> tuple[Floats, Floats, Floats]:
        """The knot and the score at the start of each row's segment, and its slope."""
        rows = np.arange(len(self)) if np.ndim(at) else slice(None)
        first, last = self.scores[rows, at], self.scores[rows, at + 1]
        return self.knots[at], first, (last - first) / (self.knots[at + 1] - self.knots[at])

    def _arrays(self) -> tuple[Floats, ...]:
        return self.scores, *self.base._arrays()

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(self.base._with_arrays(*arrays[1:]), self.knots, arrays[0])


def through_quantiles(forecast: Forecast) -> ReshapedForecast:
    """The distribution that joins a forecast's stated quantiles."""
    levels, rows = inner(forecast.stated_levels or ()), len(forecast)
    if len(levels) < 2:
        raise InputError("A distribution needs quantiles at two levels or more.")
    values = np.sort([forecast.quantile(level) for level in levels], axis=0).T
    return ReshapedForecast(NormalForecast(np.zeros(rows), np.ones(rows)), ndtri(levels), values)
