"""Forecasts that state a whole distribution, and so have a value for every normal score."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.arrays import Floats, Selection
from reportgen.caching import cached_property
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.placement import Placement
from reportgen.forecasts.scores import normal_density
from reportgen.results.base import Form

# Probabilities beyond this normal score round to 1.
FARTHEST_SCORE = 8.0
CRPS_NODES = 32
# Counts that range more widely than this are scored as if they were continuous.
MOST_COUNTS_SUMMED = 2000


class Distribution(Forecast):
    @abstractmethod
    def value_at(self, z: Floats | float) -> Floats:
        """The quantile at level Φ(z), which may differ from row to row."""

    @property
    def form(self) -> Form:
        return "distribution"

    @property
    def is_whole(self) -> bool:
        return True

    @property
    def is_discrete(self) -> bool:
        return False

    @property
    def centre(self) -> Floats:
        return self.quantile(0.5)

    @property
    def scale(self) -> Floats:
        return (self.quantile(0.95) - self.quantile(0.05)) / (2 * ndtri(0.95))

    def quantile(self, level: float) -> Floats:
        if level not in self._quantiles:
            self._quantiles[level] = self.value_at(ndtri(level))
        return self._quantiles[level]

    def _part(self, rows: Selection) -> Self:
        part = super()._part(rows)
        part._quantiles.update({level: at[rows] for level, at in self._quantiles.copy().items()})
        return part

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> Distribution:
        rows, scale = len(self), self.scale
        in_scores = np.divide(shift, scale, out=np.zeros(rows), where=scale > 0)
        return WarpedForecast(self, in_scores, np.full(rows, factor, float))

    def crps(self, observed: Floats) -> Floats:
        """Twice the pinball loss, integrated over all levels on each side of the measurement."""
        if self.is_discrete and (summed := self._crps_of_counts(observed)) is not None:
            return summed
        split = np.clip(self.place(observed, observed).high, -FARTHEST_SCORE, FARTHEST_SCORE)
        total = np.zeros(len(self))
        for end in (-FARTHEST_SCORE, FARTHEST_SCORE):
            for node, weight in zip(*np.polynomial.legendre.leggauss(CRPS_NODES), strict=True):
                z = split + (end - split) * (node + 1) / 2
                error = observed - self.value_at(z)
                pinball = np.where(error > 0, ndtr(z), -ndtr(-z)) * error
                total += weight * np.abs(end - split) * normal_density(z) * pinball
        return total

    def _crps_of_counts(self, observed: Floats) -> Floats | None:
        """The sum of (F(k) - [y <= k])² over all counts k."""
        first = np.minimum(self.value_at(-6.0), np.floor(observed))
        span = np.max(np.maximum(self.value_at(6.0), observed) - first)
        if span > MOST_COUNTS_SUMMED:
            return None
        counts = (first + step for step in range(int(span) + 1))
        gaps = (self.pit(count)[1] - (observed <= count) for count in counts)
        return sum((gap**2 for gap in gaps), np.zeros(len(self)))

    @cached_property
    def _quantiles(self) -> dict[float, Floats]:
        return {}


@dataclass(frozen=True)
class WarpedForecast(Distribution):
    """A distribution moved and stretched in its normal scores, so counts stay counts."""

    base: Distribution
    shift: Floats
    factor: Floats

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete

    @property
    def centre(self) -> Floats:
        if self.is_discrete:  # The median of small counts is too coarse a guess.
            return self.base.centre + self.shift * self.base.scale
        return super().centre

    @property
    def scale(self) -> Floats:
        return self.base.scale * self.factor if self.is_discrete else super().scale

    def value_at(self, z: Floats | float) -> Floats:
        return self.base.value_at(self.shift + self.factor * z)

    def place(self, low: Floats, high: Floats) -> Placement:
        placement = self.base.place(low, high)
        least = (placement.low - self.shift) / self.factor
        most = least if placement.is_exact else (placement.high - self.shift) / self.factor
        return Placement(least, most)

    def _arrays(self) -> tuple[Floats, ...]:
        return self.shift, self.factor, *self.base._arrays()

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(self.base._with_arrays(*arrays[2:]), *arrays[:2])
