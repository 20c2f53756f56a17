"""The learner around an estimator that a config names by its class, and so gets only numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.preprocessing import StandardScaler

from reportgen.arrays import Floats
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, NormalForecast
from reportgen.models.external.learners import FittedCopies
from reportgen.models.external.losses import level_key, needs_own_zero
from reportgen.models.external.outputs import way_of
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Observations


class OmittedNoise(NamedTuple):
    """The variances that the sigma of scikit-learn's process leaves out."""

    alpha: float
    typical_stated: float | None

    def added_to(self, forecast: Forecast, stated: Floats | None) -> Forecast:
        variance = forecast.scale**2 + self.alpha
        if self.typical_stated is not None:
            variance += self.typical_stated if stated is None else stated
        return NormalForecast(forecast.centre, np.sqrt(variance))


@dataclass(frozen=True)
class NamedFit:
    fitted: FittedCopies
    encoder: Encoder
    scaler: Any
    centre_and_unit: tuple[float, float] | None
    """Of the target, if it was standardised."""
    noise: OmittedNoise | None

    def __call__(self, new: Inputs) -> Forecast:
        forecast = self.fitted.predict(self.scaler.transform(self.encoder.matrix(new.features)))
        if self.centre_and_unit:
            centre, unit = self.centre_and_unit
            forecast = forecast.adjusted(centre + (unit - 1) * forecast.centre, unit)
        return self.noise.added_to(forecast, new.noise_variance) if self.noise else forecast


@dataclass(frozen=True)
class NamedLearner(Learner):
    """Features and target are standardised first, so that their units do not matter.

    Not so for a quantile or distribution model, which has parameters in the user's own units.
    """

    estimator: Any
    levels: list[float]

    def fit(self, observations: Observations, seed: int) -> Predictor:
        encoder, observed = Encoder.learn(observations.features), observations.observed
        estimator, way = clone(self.estimator), way_of(self.estimator)
        scales = not (level_key(estimator) or (way and way.wants_own_units))
        scaler = StandardScaler(with_mean=scales, with_std=scales)
        matrix = scaler.fit_transform(encoder.matrix(observations.features))
        centre = observed.mean() if scales and not needs_own_zero(estimator) else 0.0
        unit = (observed.std() or 1.0) if scales else 1.0
        noise = None
        if isinstance(estimator, GaussianProcessRegressor):
            noise = _with_noise_term(estimator, matrix.shape[1], unit, observations.noise_variance)
        fitted = FittedCopies.fit(estimator, matrix, (observed - centre) / unit, self.levels, seed)
        return NamedFit(fitted, encoder, scaler, (centre, unit) if scales else None, noise)


def _with_noise_term(
    process: Any, columns: int, unit: float, stated: Floats | None
) -> OmittedNoise:
    """Give scikit-learn's process a noise term, and the stated noise."""
    if process.kernel is None:
        signal = kernels.ConstantKernel() * kernels.Matern(np.ones(columns), nu=2.5)
        process.set_params(kernel=signal + kernels.WhiteKernel(0.1))
    in_target_units = not process.normalize_y and process.alpha != GaussianProcessRegressor().alpha
    alpha = float(process.alpha / unit**2 if in_target_units else process.alpha)
    process.set_params(alpha=alpha if stated is None else alpha + stated / unit**2)
    return OmittedNoise(alpha * unit**2, None if stated is None else float(np.median(stated)))
