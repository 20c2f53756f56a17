"""Error bars that leave out the measurement's noise, as a posterior of the mean does."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import ModelBase
from reportgen.corrections.effects import Effect, Inputs
from reportgen.corrections.lesson import Lesson
from reportgen.corrections.regression import expected
from reportgen.corrections.shrinkage import TYPICAL_FACTOR, shrunk
from reportgen.corrections.tails import NORMAL
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast
from reportgen.rows.observations import Observations

STEPS = 8
# Error bars with less than this share of the stated noise's variance cannot already hold it.
TOO_NARROW = 0.5


@dataclass(frozen=True)
class Noise:
    """One noise variance for all rows, added to that of each."""

    variance: float

    needs_rows: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.variance < 0:
            raise ValueError("a variance cannot be negative")

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        """By maximum likelihood, in steps of Fisher scoring."""
        errors = lesson.errors
        unit = np.median(errors.width) ** 2
        own, no_shift = errors.width**2 / unit, np.zeros(lesson.weights.shape)
        added = lesson.mean(own * errors.least**2)
        for _ in range(STEPS):
            total = own + added
            squares = expected(errors, NORMAL, no_shift, np.sqrt(total / own)).second
            step = lesson.mean((squares - 1) / total) / (lesson.mean(total**-2) + 1e-300)
            added = np.maximum(added + step, 0)
        # Shrunk as the factor that it amounts to in a typical row.
        rows = lesson.worth(np.minimum(squares, 9)).rows
        added = np.expm1(2 * shrunk(np.log1p(added) / 2, 1 / np.sqrt(2 * rows), TYPICAL_FACTOR))
        return list(map(cls, (unit * added)[:, 0].tolist()))

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        return with_noise(forecast, self.variance)

    @property
    def effects(self) -> tuple[Effect, ...]:
        return ()

    @property
    def changes_nothing(self) -> bool:
        return not self.variance


def with_noise(forecast: Forecast, variance: Floats | float) -> Forecast:
    scale = forecast.scale
    widened = np.hypot(scale, np.sqrt(variance))
    if forecast.has_sigma:  # The only form in which a width of 0 can grow.
        return NormalForecast(forecast.centre, widened)
    return forecast.adjusted(
        0.0, np.divide(widened, scale, out=np.ones(len(scale)), where=scale > 0)
    )


def noise_to_add(settings: ModelBase, rows: Observations, forecast: Forecast) -> float | None:
    """The mean of the dataset's stated noise variance, if the forecast is still to get it."""
    if rows.noise_variance is None:
        if settings.add_noise:
            raise InputError("add_noise needs the dataset's `noise`, such as noise: {std: sd}.")
        return None
    stated, adds = float(rows.noise_variance.mean()), settings.add_noise
    if adds is None:
        adds = bool(0 < np.mean(forecast.scale**2) < TOO_NARROW * stated)
    return stated if adds else None
