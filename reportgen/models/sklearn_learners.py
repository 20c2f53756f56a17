"""Learners that use scikit-learn, which is slow to import and so has a module to itself."""

import warnings
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.utils import get_tags

from reportgen.arrays import Floats
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast
from reportgen.models.learner import Predictor
from reportgen.models.own_learners import Basis, LinearLearner
from reportgen.rows.encoding import Encoder, as_codes, categorical
from reportgen.rows.observations import Features, Observations

BAGGED = (ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor, ensemble.BaggingRegressor)
ROWS_PER_KNOT = 60
MOST_KNOTS = 7
# The fit slows with the square of this.
KNOTS_FOR_ALL_FEATURES = 32


def gives_std(estimator: Any) -> bool:
    return "return_std" in signature(estimator.predict).parameters


def gives_spread(estimator: Any) -> bool:
    return isinstance(estimator, BAGGED) or gives_std(estimator)


def _needs_positive_target(estimator: Any) -> bool:
    # The tag does not follow a loss that is chosen by a parameter.
    losses = {str(estimator.get_params().get(key)) for key in ("loss", "criterion")}
    return get_tags(estimator).target_tags.positive_only or bool(losses & {"gamma", "poisson"})


@dataclass(frozen=True)
class EstimatorLearner:
    """Features and target are standardised first, so that their units do not matter."""

    estimator: Any

    def fit(self, observations: Observations, seed: int) -> Predictor:
        design, observed = Encoder.learn(observations.features), observations.observed
        scaler = StandardScaler()
        matrix = scaler.fit_transform(design.matrix(observations.features))
        estimator = clone(self.estimator)
        centre = 0.0 if _needs_positive_target(estimator) else observed.mean()
        unit = observed.std() or 1.0
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=seed)
        is_process = isinstance(estimator, GaussianProcessRegressor)
        stated = observations.noise_variance
        jitter = _count_noise(estimator, matrix.shape[1], unit, stated) if is_process else 0.0
        with warnings.catch_warnings():
            # A hyperparameter at its bound is common, and the checks judge what comes of it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.fit(matrix, (observed - centre) / unit)

        def predict(features: Features, noise_variance: Floats | None) -> Forecast:
            new = scaler.transform(design.matrix(features))
            if isinstance(estimator, BAGGED):
                return SampleForecast(centre + unit * _members(estimator, new))
            if not gives_std(estimator):
                return NormalForecast(centre + unit * estimator.predict(new), np.zeros(len(new)))
            mean, std = estimator.predict(new, return_std=True)
            variance = (std**2 + jitter) * unit**2
            if is_process and stated is not None:
                variance += np.median(stated) if noise_variance is None else noise_variance
            return NormalForecast(centre + unit * mean, np.sqrt(variance))

        return predict


def _count_noise(process: Any, columns: int, unit: float, stated: Floats | None) -> float:
    """Give scikit-learn's process a noise term. Returns `alpha`, which its sigma leaves out."""
    if process.kernel is None:
        signal = kernels.ConstantKernel() * kernels.Matern(np.ones(columns), nu=2.5)
        process.set_params(kernel=signal + kernels.WhiteKernel(0.1))
    in_target_units = not process.normalize_y and process.alpha != GaussianProcessRegressor().alpha
    alpha = float(process.alpha / unit**2 if in_target_units else process.alpha)
    process.set_params(alpha=alpha if stated is None else alpha + stated / unit**2)
    return alpha


def _members(bagged: Any, matrix: Floats) -> Floats:
    subsets = getattr(bagged, "estimators_features_", [slice(None)] * len(bagged.estimators_))
    pairs = zip(bagged.estimators_, subsets, strict=True)
    return np.column_stack([member.predict(matrix[:, columns]) for member, columns in pairs])


@dataclass(frozen=True)
class BoostingLearner:
    levels: list[float]

    def fit(self, observations: Observations, seed: int) -> Predictor:
        observed, matrix = observations.observed, as_codes(observations.features)
        centre, unit = observed.mean(), observed.std() or 1.0
        models = [
            ensemble.HistGradientBoostingRegressor(
                loss="quantile",
                quantile=level,
                # On few rows, more trees would fit the noise and make the bands too narrow.
                max_iter=int(np.clip(len(observed) // 12, 15, 60)),
                learning_rate=0.15,
                max_leaf_nodes=int(np.clip(np.sqrt(len(observed)) / 4, 4, 24)),
                min_samples_leaf=int(np.clip(len(observed) // 10, 3, 30)),
                categorical_features=categorical(observations.features),
                early_stopping=False,
                random_state=seed,
            ).fit(matrix, (observed - centre) / unit)
            for level in self.levels
        ]

        def predict(features: Features, noise_variance: Floats | None) -> Forecast:
            values = np.array([model.predict(as_codes(features)) for model in models]).T
            return QuantileForecast(np.array(self.levels), centre + unit * values)

        return predict


class SplineLearner(LinearLearner):
    """Additive quadratic splines that go on as straight lines beyond the data."""

    def basis(self, features: Features) -> Basis:
        design = Encoder.learn(features)
        rows = len(features[0].values)
        affordable = min(
            2 + rows // (ROWS_PER_KNOT * len(features)), KNOTS_FOR_ALL_FEATURES // len(features)
        )
        knots = int(np.clip(affordable, 2, MOST_KNOTS))
        splines = [_spline(block, knots) for block in design.blocks(features)]

        def expand(features: Features) -> Floats:
            pairs = zip(splines, design.blocks(features), strict=True)
            return np.hstack([spline.transform(x) if spline else x for spline, x in pairs])

        return expand


def _spline(block: Floats, knots: int) -> Any:
    distinct = len(np.unique(block[:, 0]))
    if block.shape[1] > 1 or distinct < 3:
        return None
    places = np.quantile(block, np.linspace(0, 1, min(knots, distinct - 1)), method="nearest")
    return SplineTransformer(
        degree=2, knots=np.unique(places)[:, None], extrapolation="linear", include_bias=False
    ).fit(block)
