"""Quantiles at stated levels for each row. An interval is two quantiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Mask
from reportgen.forecasts.base import Forecast, stretch
from reportgen.forecasts.levels import inner, main_pair, tidy

# Values this close, relative to the range of the forecast, differ only by rounding.
ROUNDING = 1e-9


@dataclass(frozen=True)
class QuantileForecast(Forecast):
    form = "quantiles"

    levels: Floats
    """Increasing."""
    values: Floats
    """Rows by levels, as given: quantiles that cross are not sorted."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", np.array([tidy(level) for level in self.levels]))
        # Nearly all work reads one level at a time.
        object.__setattr__(self, "values", np.asfortranarray(self.values))

    @classmethod
    def of(cls, forecast: Forecast, levels: list[float]) -> "QuantileForecast":
        return cls(np.array(levels), np.array([forecast.quantile(level) for level in levels]).T)

    @cached_property
    def centre(self) -> Floats:
        return self.quantile(0.5)

    @cached_property
    def scale(self) -> Floats:
        pair = main_pair(self.levels)
        if pair is None:
            return np.zeros(len(self))
        width = np.abs(self.quantile(pair.upper) - self.quantile(pair.lower))
        return width / (ndtri(pair.upper) - ndtri(pair.lower))

    @cached_property
    def rounding(self) -> float:
        """The largest gap between two values that still counts as a tie."""
        typical = self.values[:: max(1, len(self) // 1000)]
        low, high = np.quantile(typical, [0.1, 0.9])
        return float(ROUNDING * (high - low) + 4 * np.spacing(max(abs(low), abs(high))))

    def quantile(self, level: float) -> Floats:
        """A stated level as given; any other on the normal curve through its two neighbours."""
        stated = self.levels.tolist()
        if tidy(level) in stated:
            return self.values[:, stated.index(tidy(level))]
        usable = inner(stated)
        if len(usable) < 2:
            return self.quantile(usable[0]) if usable else self.values.mean(axis=1)
        above = int(np.clip(np.searchsorted(usable, level), 1, len(usable) - 1))
        lower, upper = usable[above - 1], usable[above]
        weight = (ndtri(level) - ndtri(lower)) / (ndtri(upper) - ndtri(lower))
        return self.quantile(lower) + weight * (self.quantile(upper) - self.quantile(lower))

    def crossings(self) -> Mask:
        """Rows by adjacent pairs of levels: True where the lower quantile is above the higher."""
        return np.diff(self.values, axis=1) < -self.rounding

    def sorted(self) -> "QuantileForecast":
        return self._with_arrays(np.sort(self.values, axis=1))

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> "QuantileForecast":
        return self._with_arrays(stretch(self.values, self.centre, shift, factor))

    def columns(self) -> dict[str, Floats]:
        return {f"q{level:g}": self.values[:, at] for at, level in enumerate(self.levels)}

    def _arrays(self) -> tuple[Floats, ...]:
        return (self.values,)

    def _with_arrays(self, *arrays: Floats) -> "QuantileForecast":
        return QuantileForecast(self.levels, *arrays)
