"""A mean and a standard deviation for each row."""

from dataclasses import dataclass

from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.forecasts.base import Forecast


@dataclass(frozen=True)
class NormalForecast(Forecast):
    form = "normal"

    mean: Floats
    std: Floats
    """Describes a new measurement, so it includes the noise."""

    @property
    def centre(self) -> Floats:
        return self.mean

    @property
    def scale(self) -> Floats:
        return self.std

    def quantile(self, level: float) -> Floats:
        values = ndtri(level) * self.std
        values += self.mean
        return values

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> "NormalForecast":
        return NormalForecast(self.mean + shift, self.std * factor)

    def columns(self) -> dict[str, Floats]:
        return {"mean": self.mean, "std": self.std}

    def _arrays(self) -> tuple[Floats, ...]:
        return self.mean, self.std

    def _with_arrays(self, *arrays: Floats) -> "NormalForecast":
        return NormalForecast(*arrays)
