"""A forecast held within the bounds of its target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import UNBOUNDED, Bounds, Floats, Mask
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.distribution import Distribution
from reportgen.forecasts.normal import NormalForecast
from reportgen.forecasts.placement import Placement
from reportgen.results.base import Form


def within(forecast: Forecast, bounds: Bounds) -> Forecast:
    """Whatever chance lay beyond a bound now lies on it."""
    if bounds == UNBOUNDED:
        return forecast
    if isinstance(unbounded := forecast.unbounded, Distribution):
        return BoundedForecast(unbounded, bounds)
    return forecast.mapped(lambda values: np.clip(values, *bounds)) or forecast


@dataclass(frozen=True)
class BoundedForecast(Distribution):
    base: Distribution
    bounds: Bounds

    @property
    def form(self) -> Form:
        return self.base.form

    @property
    def has_sigma(self) -> bool:
        return self.base.has_sigma

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete

    @property
    def centre(self) -> Floats:
        return np.clip(self.base.centre, *self.bounds)

    @property
    def scale(self) -> Floats:
        return self.base.scale

    @property
    def zero_sigma(self) -> Mask:
        return self.base.zero_sigma

    @property
    def unbounded(self) -> Distribution:
        return self.base

    def value_at(self, z: Floats | float) -> Floats:
        return np.clip(self.base.value_at(z), *self.bounds)

    def quantile(self, level: float) -> Floats:
        return np.clip(self.base.quantile(level), *self.bounds)

    def place(self, low: Floats, high: Floats) -> Placement:
        return self.base.place(*opened(low, high, *self.bounds))

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> BoundedForecast:
        return BoundedForecast(self.base.adjusted(shift, factor), self.bounds)

    def crps(self, observed: Floats) -> Floats:
        if isinstance(self.base, NormalForecast):
            return self.base.crps_within(observed, self.bounds)
        return super().crps(observed)

    def columns(self) -> dict[str, Floats]:
        return self.base.columns() | super().columns()

    def is_finite(self) -> bool:
        return self.base.is_finite()

    def _arrays(self) -> tuple[Floats, ...]:
        return self.base._arrays()

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(self.base._with_arrays(*arrays), self.bounds)


def opened(
    low: Floats, high: Floats, floor: Floats | float, ceiling: Floats | float
) -> tuple[Floats, Floats]:
    """A measurement on a bound stands for everything beyond it too."""
    at_floor, at_ceiling = low <= floor, high >= ceiling
    if not (at_floor.any() or at_ceiling.any()):
        return (low, low) if low is high or np.array_equal(low, high) else (low, high)
    return np.where(at_floor, -np.inf, low), np.where(at_ceiling, np.inf, high)
