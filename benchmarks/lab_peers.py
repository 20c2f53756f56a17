"""Other libraries' corrections of the same process, learnt from the same held-out predictions."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats
from reportgen.forecasts import NormalForecast


class Plain(NamedTuple):
    observed: Floats
    held_out: NormalForecast
    fresh: NormalForecast


def crepes_normalised(process: Plain, levels: list[float], bins: int = 1) -> Floats:
    """A conformal predictive system, in Mondrian bins of the prediction if there are several."""
    from crepes import ConformalPredictiveSystem

    old, new = process.held_out, process.fresh
    edges = np.quantile(old.mean, np.arange(1, bins) / bins)
    old_bins, new_bins = (np.digitize(one.mean, edges) if bins > 1 else None for one in (old, new))
    system = ConformalPredictiveSystem().fit(process.observed - old.mean, old.std, old_bins)
    percents = [100 * level for level in levels]
    with warnings.catch_warnings(action="ignore"):
        quantiles = system.predict(
            new.mean,
            sigmas=new.std,
            bins=new_bins,
            lower_percentiles=[one for one in percents if one <= 50],
            higher_percentiles=[one for one in percents if one > 50],
        )
    # A bin with too few rows gives an infinite end, for which the plain one stands in.
    return np.where(np.isfinite(quantiles), quantiles, _normal(new.mean, new.std, levels))


def crepes_mondrian(process: Plain, levels: list[float]) -> Floats:
    return crepes_normalised(process, levels, bins=3)


def mapie(process: Plain, levels: list[float]) -> Floats:
    """Split conformal intervals about the process's mean."""
    from mapie.regression import SplitConformalRegressor
    from sklearn.linear_model import LinearRegression

    identity = LinearRegression().fit([[0.0], [1.0]], [0.0, 1.0])
    coverages = [round(1 - 2 * level, 6) for level in levels if level < 0.5]
    regressor = SplitConformalRegressor(identity, coverages, prefit=True)
    regressor.conformalize(process.held_out.mean[:, None], process.observed)
    centre, ends = regressor.predict_interval(process.fresh.mean[:, None])
    return np.column_stack([ends[:, 0], centre, ends[:, 1, ::-1]])


def uncertainty_toolbox(process: Plain, levels: list[float]) -> Floats:
    """The one factor on sigma that gives the least calibration error."""
    from uncertainty_toolbox.recalibration import optimize_recalibration_ratio

    factor = optimize_recalibration_ratio(
        process.held_out.mean, process.held_out.std, process.observed
    )
    return _normal(process.fresh.mean, factor * process.fresh.std, levels)


def _normal(mean: Floats, std: Floats, levels: list[float]) -> Floats:
    return mean[:, None] + np.outer(std, ndtri(levels))


PEERS: dict[str, Callable[[Plain, list[float]], Floats]] = {
    "crepes, normalised": crepes_normalised,
    "crepes, Mondrian": crepes_mondrian,
    "MAPIE": mapie,
    "uncertainty-toolbox": uncertainty_toolbox,
}
