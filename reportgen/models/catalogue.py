"""From a model's config to its learner, and to its name in words."""

from dataclasses import replace

import numpy as np

from reportgen.config.fitted import (
    EstimatorConfig,
    FittedBase,
    FittedConfig,
    GaussianProcessConfig,
    QuantileConfig,
)
from reportgen.config.given import HubConfig
from reportgen.config.schema import ModelConfig
from reportgen.errors import InputError
from reportgen.models.gp.gaussian_process import GaussianProcess
from reportgen.models.learner import Learner, LogTarget, Recalibrated
from reportgen.models.own_learners import LinearLearner, ProcessLearner
from reportgen.rows.observations import Observations

KERNEL_NAMES = {
    "matern12": "Matérn 1/2",
    "matern32": "Matérn 3/2",
    "matern52": "Matérn 5/2",
    "rbf": "RBF",
    "rational_quadratic": "rational quadratic",
}
METHOD_NAMES = {
    "linear": "linear quantile regression",
    "noncrossing": "non-crossing linear quantile regression",
    "spline": "spline quantile regression",
    "boosting": "gradient-boosted quantile regression",
}


def build_learner(config: FittedConfig, observations: Observations) -> Learner:
    """Checks that the model can run on these rows, without fitting it."""
    learner: Learner
    if isinstance(config, GaussianProcessConfig):
        learner = _process(config, len(observations))
    elif isinstance(config, QuantileConfig):
        learner = _quantiles(config, observations)
    else:
        learner = _estimator(config, len(observations))
    if config.recalibrate:
        learner = Recalibrated(learner, config)
    # Outermost, so that a correction is learnt on the logarithm and bounds stay above 0.
    if config.transform == "log":
        learner = LogTarget(learner, config.levels)
        learner.check(observations)
    return learner


def uses_stated_noise(config: ModelConfig) -> bool:
    if isinstance(config, EstimatorConfig):
        return config.class_name.endswith(".GaussianProcessRegressor")
    return isinstance(config, GaussianProcessConfig)


def describe(config: ModelConfig) -> str:
    if isinstance(config, GaussianProcessConfig):
        parts = ["Gaussian process", f"{KERNEL_NAMES[config.kernel]} kernel"]
        parts += ["BoTorch"] * (config.backend == "botorch") + ["no priors"] * (not config.priors)
    elif isinstance(config, QuantileConfig):
        parts = [METHOD_NAMES[config.method].capitalize()]
    elif isinstance(config, EstimatorConfig):
        parts = [config.class_name.rpartition(".")[2]]
    else:
        parts = ["Forecast hub files" if isinstance(config, HubConfig) else "Given predictions"]
    if isinstance(config, FittedBase) and config.transform:
        parts.append("log target")
    if config.recalibrate:
        along = f" by {config.recalibrate_by}" if config.recalibrate_by else ""
        parts.append(f"recalibrated ({config.recalibrate}{along})")
    return ", ".join(parts)


def _process(config: GaussianProcessConfig, rows: int) -> Learner:
    _limit_rows(rows, config.max_rows, "raise `max_rows`")
    if config.backend == "botorch":
        from reportgen.models.gp.botorch_process import BotorchProcess, require_botorch

        require_botorch()
        return ProcessLearner(config, BotorchProcess)
    return ProcessLearner(config, GaussianProcess)


def _quantiles(config: QuantileConfig, observations: Observations) -> Learner:
    extremes = tuple(
        replace(feature, values=np.array([feature.values.min(), feature.values.max()]))
        for feature in observations.features
    )
    if config.method in ("linear", "noncrossing"):
        return LinearLearner(config, extremes)
    from reportgen.models.sklearn_learners import BoostingLearner, SplineLearner

    if config.method == "spline":
        return SplineLearner(config, extremes)
    return BoostingLearner(config.levels)


def _estimator(config: EstimatorConfig, rows: int) -> Learner:
    from reportgen.models.estimator_class import build_estimator
    from reportgen.models.sklearn_learners import EstimatorLearner, gives_spread

    estimator = build_estimator(config)
    if type(estimator).__name__ == "GaussianProcessRegressor":
        limit = GaussianProcessConfig.model_fields["max_rows"].default
        _limit_rows(rows, limit, "use `kind: gp` and raise its `max_rows`")
    if not gives_spread(estimator) and config.recalibrate != "conformal":
        raise InputError(
            f"{config.class_name} predicts only a point. "
            "Add `recalibrate: conformal` to give it intervals."
        )
    return EstimatorLearner(estimator)


def _limit_rows(rows: int, limit: int, remedy: str) -> None:
    if rows > limit:
        raise InputError(
            f"An exact Gaussian process is limited to {limit:,} rows and this table has {rows:,}; "
            f"its time grows with the cube of the rows. Use `kind: quantile`, or {remedy}."
        )
