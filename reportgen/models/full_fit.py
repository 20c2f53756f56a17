"""One fit to all rows, for what held-out predictions cannot show: curves and new candidates."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, QuantileForecast, within
from reportgen.models.learner import Coefficients, Learner, Predictor, failing_in
from reportgen.rows.observations import Feature, Features, Observations

GRID_POINTS = 101
# A feature's influence is read at these quantiles of it, for this many features at a time.
PROBES, FEATURES_AT_ONCE = np.linspace(0.025, 0.975, 20), 100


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
    curves = None
    with failing_in("the fit to all rows"):
        if with_curves and any(map(_can_be_swept, rows.features)):
            predictor, coefficients = learner.fit_with_coefficients(rows, seed)
            curves = _curves(predictor, coefficients, rows.features)
        else:
            predictor = learner.fit(rows, seed)
        forecast = within(predictor(Inputs(candidates)), rows.bounds) if candidates else None
    return FullFit(curves, forecast)


def _curves(
    predictor: Predictor, coefficients: Coefficients | None, features: Features
) -> QuantileCurves:
    typical = tuple(replace(one, values=np.array([_typical(one)])) for one in features)
    along = _most_influential(predictor, features, typical)
    values = np.linspace(features[along].values.min(), features[along].values.max(), GRID_POINTS)
    swept = _sweeps(typical, {along: values})
    forecast = predictor(Inputs(swept))
    quantiles = QuantileForecast.of(forecast, forecast.stated_levels or list(DEFAULT_LEVELS))
    curves = QuantileCurves(swept[along], quantiles, others_held=len(features) > 1)
    if coefficients is None:
        return curves
    basis, terms, fitted, replicates = coefficients
    bands = None
    if replicates is not None:
        bands = replicates[..., :1] + replicates[..., 1:] @ basis(swept).T
    lines = Lines(terms, fitted, replicates) if terms else None
    return replace(curves, replicates=bands, lines=lines)


def _most_influential(predictor: Predictor, features: Features, typical: Features) -> int:
    """The feature along which the centre and the width vary most."""
    places = [at for at, feature in enumerate(features) if _can_be_swept(feature)]
    influences: list[float] = []
    for start in range(0, len(places), FEATURES_AT_ONCE):
        some = places[start : start + FEATURES_AT_ONCE]
        probes = {at: np.quantile(features[at].values, PROBES) for at in some}
        forecast = predictor(Inputs(_sweeps(typical, probes)))
        by_feature = np.reshape([forecast.centre, forecast.scale], (2, len(some), -1))
        influences.extend(by_feature.std(axis=2).sum(axis=0))
    return places[np.argmax(influences)]


def _sweeps(typical: Features, values: dict[int, Floats]) -> Features:
    """Rows that take each of some features through its values in turn, and hold the others."""
    table = np.array([feature.values for feature in typical])
    table, start = table.repeat(sum(map(len, values.values())), axis=1), 0
    for at, swept in values.items():
        table[at, start : start + len(swept)] = swept
        start += len(swept)
    return tuple(replace(one, values=row) for one, row in zip(typical, table, strict=True))


def _can_be_swept(feature: Feature) -> bool:
    return feature.categories is None and bool(np.ptp(feature.values) > 0)


def _typical(feature: Feature) -> float:
    """The median, or the commonest category."""
    if feature.categories is None:
        return float(np.quantile(feature.values, 0.5, method="lower"))
    return float(np.bincount(feature.values.astype(int)).argmax())
