"""The learner around an estimator that a config names by its class, and so gets only numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from reportgen.arrays import Floats
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, NormalForecast
from reportgen.models.external.learners import FittedCopies
from reportgen.models.external.outputs import way_of
from reportgen.models.external.quantile_losses import level_key
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Observations

LOSS_KEYS = ("loss", "objective", "criterion", "link")
# Losses of the residual alone. Any other may need the target's own zero, as a Poisson loss does.
RESIDUAL_LOSSES = {
    *("squared_error", "absolute_error", "huber", "friedman_mse", "aic", "bic", "identity"),
    *("epsilon_insensitive", "squared_epsilon_insensitive", "linear", "square", "exponential"),
    *("regression", "regression_l1", "l1", "l2", "mse", "mae", "rmse", "fair", "auto", "None"),
    *("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"),
}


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
        centre = observed.mean() if scales and _allows_centring(estimator) else 0.0
        unit = (observed.std() or 1.0) if scales else 1.0
        is_process = isinstance(estimator, GaussianProcessRegressor)
        stated = observations.noise_variance
        jitter = _count_noise(estimator, matrix.shape[1], unit, stated) if is_process else 0.0
        fitted = FittedCopies.fit(estimator, matrix, (observed - centre) / unit, self.levels, seed)

        def predict(new: Inputs) -> Forecast:
            forecast = fitted.predict(scaler.transform(encoder.matrix(new.features)))
            if scales:
                forecast = forecast.adjusted(centre + (unit - 1) * forecast.centre, unit)
            if not is_process:
                return forecast
            variance = forecast.scale**2 + jitter * unit**2
            if stated is not None:
                variance += np.median(stated) if new.noise_variance is None else new.noise_variance
            return NormalForecast(forecast.centre, np.sqrt(variance))

        return predict


def _allows_centring(estimator: Any) -> bool:
    # The tag does not follow a loss or a link that is chosen by a parameter.
    losses = {str(estimator.get_params().get(key)) for key in LOSS_KEYS}
    return losses <= RESIDUAL_LOSSES and not get_tags(estimator).target_tags.positive_only


def _count_noise(process: Any, columns: int, unit: float, stated: Floats | None) -> float:
    """Give scikit-learn's process a noise term. Returns `alpha`, which its sigma leaves out."""
    if process.kernel is None:
        signal = kernels.ConstantKernel() * kernels.Matern(np.ones(columns), nu=2.5)
        process.set_params(kernel=signal + kernels.WhiteKernel(0.1))
    in_target_units = not process.normalize_y and process.alpha != GaussianProcessRegressor().alpha
    alpha = float(process.alpha / unit**2 if in_target_units else process.alpha)
    process.set_params(alpha=alpha if stated is None else alpha + stated / unit**2)
    return alpha
