"""Fits a model on another scale than the target's own, and gives its forecast back whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen import words
from reportgen.arrays import UNBOUNDED, Bounds, Floats
from reportgen.config.fitted import TransformName
from reportgen.corrections.effects import Inputs
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.forecasts.transformed import CURVES, transformed_back
from reportgen.models.kinds.base import Refit
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.observations import Observations

REMEDIES: dict[TransformName, str] = {
    "root": "Fit the square root of the target, so that errors may grow with its value.",
    "log": "Fit the logarithm of the target, so that errors are in proportion to its value.",
    "arcsine": "Fit the arcsine root of the target, which suits a value between two bounds.",
}
# A target whose least value is over this share of its greatest is only tilted by a transform.
FAR_FROM_FLOOR = 0.5


@dataclass(frozen=True)
class Scale:
    """The map from the target y to curve((y - origin) / unit)."""

    curve: TransformName
    origin: float
    unit: float = 1.0

    def forward(self, values: Floats) -> Floats:
        return CURVES[self.curve].forward((values - self.origin) / self.unit)

    def back(self, forecast: Forecast) -> Forecast:
        return transformed_back(forecast, self.curve, self.origin, self.unit)

    def noise_at(self, values: Floats, variance: Floats) -> Floats:
        """By the delta method, but no more than ± one sigma spans where the slope is infinite."""
        sigma = np.sqrt(variance)
        with np.errstate(divide="ignore", invalid="ignore"):
            slope = CURVES[self.curve].slope((values - self.origin) / self.unit) / self.unit
            spanned = self.forward(values + sigma) - self.forward(values - sigma)
            return np.fmin(slope * sigma, spanned) ** 2

    def rows(self, rows: Observations) -> Observations:
        noise, bounds = rows.noise_variance, np.array(rows.bounds)
        is_bound = np.isfinite(bounds) & ((bounds > self.origin) | (self.curve != "log"))
        low, high = np.where(is_bound, self.forward(bounds), [-np.inf, np.inf]).tolist()
        return replace(
            rows,
            observed=self.forward(rows.observed),
            noise_variance=None if noise is None else self.noise_at(rows.observed, noise),
            bounds=(low, high),
            resolution=0.0,
        )


@dataclass(frozen=True)
class TransformedFit:
    predictor: Predictor
    scale: Scale
    most_noise: float
    reach: Bounds

    # A wild extrapolation overflows. It is then refused, as a forecast that is not finite.
    @np.errstate(over="ignore", divide="ignore")
    def __call__(self, inputs: Inputs) -> Forecast:
        forecast = self._with_noise(inputs, None)
        if inputs.noise_variance is not None:
            # At the prediction, since the row's own measurement must stay unseen.
            noise = self.scale.noise_at(forecast.quantile(0.5), inputs.noise_variance)
            forecast = self._with_noise(inputs, np.minimum(noise, self.most_noise))
        return within(forecast, self.reach)

    def _with_noise(self, inputs: Inputs, variance: Floats | None) -> Forecast:
        return self.scale.back(self.predictor(inputs._replace(noise_variance=variance)))


@dataclass(frozen=True)
class Transformed(Learner):
    learner: Learner
    curve: TransformName
    reaches_floor: bool
    """Whether the target can be 0, or its lower bound. A logarithm then needs an offset."""

    @classmethod
    def checked(cls, learner: Learner, curve: TransformName, rows: Observations) -> Transformed:
        if reason := _why_not(curve, rows):
            raise InputError(f"transform: {curve} needs {reason}.")
        return cls(learner, curve, bool(rows.observed.min() <= _floor(rows)))

    def fit(self, observations: Observations, seed: int) -> Predictor:
        scale = self._scale(observations)
        rows = scale.rows(observations)
        reach = reach_of(observations) if scale.origin < _floor(observations) else UNBOUNDED
        return TransformedFit(self.learner.fit(rows, seed), scale, rows.observed.var(), reach)

    def tuned(self, observations: Observations, seed: int) -> Learner:
        rows = self._scale(observations).rows(observations)
        return replace(self, learner=self.learner.tuned(rows, seed))

    def _scale(self, rows: Observations) -> Scale:
        floor = _floor(rows)
        if self.curve == "arcsine":
            return Scale(self.curve, floor, rows.bounds[1] - floor)
        if self.curve == "log" and self.reaches_floor:
            return Scale(self.curve, floor - _offset(rows.observed - floor))
        return Scale(self.curve, floor)


def transform_refits(rows: Observations, may_be_negative: bool) -> Iterator[Refit]:
    """The transforms that these rows and the model allow, and that would change their shape."""
    above = rows.observed - _floor(rows)
    for curve, text in REMEDIES.items():
        bends = curve == "arcsine" or above.min() < FAR_FROM_FLOOR * above.max()
        if bends and not _why_not(curve, rows) and (may_be_negative or curve != "log"):
            yield Refit(f"{curve}-target", text, {"transform": curve})


def reach_of(rows: Observations) -> Bounds:
    """The values that a transformed target can take."""
    return _floor(rows), rows.bounds[1]


def _floor(rows: Observations) -> float:
    return rows.bounds[0] if np.isfinite(rows.bounds[0]) else 0.0


def _why_not(curve: TransformName, rows: Observations) -> str | None:
    if curve == "arcsine" and not np.isfinite(rows.bounds).all():
        return "both of the dataset's `bounds`, such as [0, 100]"
    if len(below := rows.rows[rows.observed < _floor(rows)]):
        return (
            f"a target of {_floor(rows):g} or more, unlike that of "
            f"{words.rows_named(below.tolist())}. If it has a lower floor, state it in `bounds`"
        )
    return None


def _offset(values: Floats) -> float:
    """The lower quartile of the values above 0, so that zeros land just below the small ones."""
    positive = values[values > 0]
    return float(np.quantile(positive, 0.25)) if len(positive) else 1.0
