"""A forecast that was made on another scale than the target's own, such as its logarithm."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.bounded import opened
from reportgen.forecasts.distribution import Distribution
from reportgen.forecasts.placement import Placement

# Stands for the logarithm of 0, so that an impossible measurement keeps a finite z.
TINY = 1e-300


class Curve(NamedTuple):
    """An increasing map from `reach` on the target's scale to the model's scale."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    reach: tuple[float, float]
    """The ends on which `inverse` can land."""


CURVES = {
    "log": Curve(lambda y: np.log(np.maximum(y, TINY)), np.exp, np.reciprocal, (-np.inf, np.inf)),
    "root": Curve(
        lambda y: np.sqrt(np.maximum(y, 0)),
        lambda x: np.maximum(x, 0) ** 2,
        lambda y: 0.5 / np.sqrt(y),
        (0, np.inf),
    ),
    "arcsine": Curve(
        lambda y: np.arcsin(np.sqrt(np.clip(y, 0, 1))),
        lambda x: np.sin(np.clip(x, 0, np.pi / 2)) ** 2,
        lambda y: 0.5 / np.sqrt(y * (1 - y)),
        (0, 1),
    ),
}


def transformed_back(
    forecast: Forecast, curve: str, origin: float = 0, unit: float = 1
) -> Forecast:
    """A forecast of curve((y - origin) / unit) as one of y."""
    if isinstance(forecast, Distribution):
        rows = len(forecast)
        return TransformedForecast(forecast, curve, np.full(rows, origin), np.full(rows, unit))
    return forecast.mapped(lambda values: origin + unit * CURVES[curve].inverse(values)) or forecast


@dataclass(frozen=True)
class TransformedForecast(Distribution):
    base: Distribution
    curve: str
    origin: Floats
    """For each row, since each fold learns its own."""
    unit: Floats

    @property
    def zero_sigma(self) -> Mask:
        return self.base.zero_sigma

    def value_at(self, z: Floats | float) -> Floats:
        with np.errstate(over="ignore"):  # Such a forecast is refused, as one that is not finite.
            return self.origin + self.unit * CURVES[self.curve].inverse(self.base.value_at(z))

    def place(self, low: Floats, high: Floats) -> Placement:
        curve = CURVES[self.curve]
        least, most = opened(self._reduced(low), self._reduced(high), *curve.reach)
        first = np.where(np.isinf(least), least, curve.forward(least))
        last = first if least is most else np.where(np.isinf(most), most, curve.forward(most))
        return self.base.place(first, last)

    def log_score(self, observed: Floats) -> Floats | None:
        curve, reduced = CURVES[self.curve], self._reduced(observed)
        if (score := self.base.log_score(curve.forward(reduced))) is None:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            return score - np.log(curve.slope(reduced) / self.unit)

    def is_finite(self) -> bool:
        return self.base.is_finite() and bool(np.isfinite(self.value_at(4.0)).all())

    def _reduced(self, values: Floats) -> Floats:
        return (values - self.origin) / self.unit

    def _arrays(self) -> tuple[Floats, ...]:
        return self.origin, self.unit, *self.base._arrays()

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(self.base._with_arrays(*arrays[2:]), self.curve, *arrays[:2])
