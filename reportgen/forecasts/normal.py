"""A mean and a standard deviation for each row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.arrays import Bounds, Floats, Mask
from reportgen.forecasts.distribution import Distribution
from reportgen.forecasts.placement import Placement
from reportgen.forecasts.scores import normal_density
from reportgen.results.base import Form


@dataclass(frozen=True)
class NormalForecast(Distribution):
    mean: Floats
    std: Floats
    """Describes a new measurement, so it includes the noise."""

    @property
    def form(self) -> Form:
        return "normal"

    @property
    def has_sigma(self) -> bool:
        return True

    @property
    def centre(self) -> Floats:
        return self.mean

    @property
    def scale(self) -> Floats:
        return self.std

    @property
    def zero_sigma(self) -> Mask:
        return self.std == 0

    def value_at(self, z: Floats | float) -> Floats:
        values = z * self.std
        values += self.mean
        return values

    def quantile(self, level: float) -> Floats:
        return self.value_at(ndtri(level))  # Too cheap to be worth the memory of keeping.

    def place(self, low: Floats, high: Floats) -> Placement:
        with np.errstate(divide="ignore", invalid="ignore"):
            least = (low - self.mean) / self.std
            most = least if low is high else (high - self.mean) / self.std
        if not self.std.all():  # A point that is hit holds all of the probability.
            least = np.where(np.isnan(least), -np.inf, least)
            most = np.where(np.isnan(most), np.inf, most)
        return Placement(least, most)

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> NormalForecast:
        return NormalForecast(self.mean + shift, self.std * factor)

    def crps(self, observed: Floats) -> Floats:
        """The closed form of Gneiting et al. (2005). For a sigma of 0 it is the absolute error."""
        error = observed - self.mean
        z = self._in_sigmas(error)
        error *= 2 * ndtr(z) - 1
        return error + self.std * (2 * normal_density(z) - 1 / np.sqrt(np.pi))

    def crps_within(self, observed: Floats, bounds: Bounds) -> Floats:
        """The CRPS once the chance beyond each bound lies on it (Jordan, Krüger and Lerch 2019).

        That takes away the integral of F² below the floor, and of (1 - F)² above the ceiling.
        """
        inside = observed.clip(*bounds)
        score = self.crps(inside) + np.abs(observed - inside)
        for bound, side in zip(bounds, (1, -1), strict=True):
            if np.isfinite(bound):
                gap = side * (bound - self.mean)
                beyond = ndtr(z := self._in_sigmas(gap))
                curve = 2 * normal_density(z) * beyond - ndtr(np.sqrt(2) * z) / np.sqrt(np.pi)
                score -= gap * beyond**2 + self.std * curve
        return np.maximum(score, 0)

    def log_score(self, observed: Floats) -> Floats | None:
        if not self.std.all():
            return None
        z = (observed - self.mean) / self.std
        return (z * z + np.log(2 * np.pi)) / 2 + np.log(self.std)

    def columns(self) -> dict[str, Floats]:
        return {"mean": self.mean, "std": self.std}

    def _in_sigmas(self, gaps: Floats) -> Floats:
        return np.divide(gaps, self.std, out=np.copysign(40.0, gaps), where=self.std > 0)

    def _arrays(self) -> tuple[Floats, ...]:
        return self.mean, self.std

    def _with_arrays(self, *arrays: Floats) -> NormalForecast:
        return NormalForecast(*arrays)
