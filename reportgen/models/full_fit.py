"""One fit to all rows, for what held-out predictions cannot show: curves and new candidates."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, QuantileForecast, within
from reportgen.models.learner import Learner, Predictor, failing_in
from reportgen.models.quantile.bootstrap import bootstrap_coefficients
from reportgen.models.quantile.learners import LinearFit, LinearLearner
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Feature, Features, Observations

GRID_POINTS = 101
# Beyond this many coefficients, confidence bands would take far longer than everything else.
MOST_BOOTSTRAP_TERMS = 26


@dataclass(frozen=True)
class Lines:
    """A fit that is linear in the user's own features."""

    terms: list[str]
    coefficients: Floats
    """Levels by terms, intercept first."""
    replicates: Floats | None = None
    """The same for each bootstrap replicate."""


@dataclass(frozen=True)
class QuantileCurves:
    """Quantile curves along one feature."""

    grid: Feature
    forecast: QuantileForecast
    others_held: bool
    replicates: Floats | None = None
    """Bootstrap replicates by levels by grid points."""
    lines: Lines | None = None


@dataclass(frozen=True)
class FullFit:
    curves: QuantileCurves | None
    candidates: Forecast | None


def fit_all_rows(
    learner: Learner, rows: Observations, with_curves: bool, candidates: Features | None, seed: int
) -> FullFit:
    with failing_in("the fit to all rows"):
        predictor = learner.fit(rows, seed)
        curves = _curves(learner, predictor, rows, seed) if with_curves else None
        forecast = within(predictor(Inputs(candidates)), rows.bounds) if candidates else None
    return FullFit(curves, forecast)


def _curves(
    learner: Learner, predictor: Predictor, rows: Observations, seed: int
) -> QuantileCurves | None:
    numeric = [f for f in rows.features if f.categories is None and np.ptp(f.values) > 0]
    if not numeric:
        return None
    typical = [_typical(feature) for feature in rows.features]

    def sweep(along: Feature, values: Floats) -> Features:
        return tuple(
            replace(feature, values=values if feature is along else np.full(len(values), held))
            for feature, held in zip(rows.features, typical, strict=True)
        )

    def influence(feature: Feature) -> float:
        spread_of_data = np.quantile(feature.values, np.linspace(0.025, 0.975, 20))
        forecast = predictor(Inputs(sweep(feature, spread_of_data)))
        return float(forecast.centre.std() + forecast.scale.std())

    along = max(numeric, key=influence)
    values = np.linspace(along.values.min(), along.values.max(), GRID_POINTS)
    forecast = predictor(Inputs(sweep(along, values)))
    if not isinstance(forecast, QuantileForecast):  # A correction has made it a distribution.
        forecast = QuantileForecast.of(forecast, list(DEFAULT_LEVELS))
    curves = QuantileCurves(replace(along, values=values), forecast, len(rows.features) > 1)
    if not isinstance(predictor, LinearFit):
        return curves
    assert isinstance(learner, LinearLearner)
    method, coefficients = learner.config.method, predictor.coefficients
    if method != "spline":
        terms = ["Intercept", *Encoder.learn(rows.features).terms]
        curves = replace(curves, lines=Lines(terms, coefficients))
    if coefficients.shape[1] > MOST_BOOTSTRAP_TERMS:
        return curves
    separate = None if method == "noncrossing" else coefficients
    replicates = bootstrap_coefficients(
        predictor.basis(rows.features), rows.observed, forecast.levels, rows.groups, seed, separate
    )
    bands = replicates[..., :1] + replicates[..., 1:] @ predictor.basis(sweep(along, values)).T
    lines = replace(curves.lines, replicates=replicates) if curves.lines else None
    return replace(curves, replicates=bands, lines=lines)


def _typical(feature: Feature) -> float:
    """The median, or the commonest category."""
    if feature.categories is None:
        return float(np.quantile(feature.values, 0.5, method="lower"))
    return float(np.bincount(feature.values.astype(int)).argmax())
