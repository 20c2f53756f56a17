"""How much better a forecast scores than one that ignores the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.analysis.stats.dependence import Dependence
from reportgen.arrays import Floats
from reportgen.forecasts import NormalForecast, QuantileForecast, scores
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import count_units, k_fold

FEWEST_ROWS = 8
# From here on a row's own share in the baseline is too small to be worth holding out.
ROWS_TO_SKIP_FOLDS = 5000


class Skill(NamedTuple):
    """1 - WIS / baseline WIS: 0 is no better than the baseline, and 1 is perfect."""

    value: float
    error: float
    dof: float


def can_have_baseline(observations: Observations) -> bool:
    return len(observations) >= FEWEST_ROWS and count_units(observations) >= 3


def baseline_losses(observations: Observations, levels: Sequence[float]) -> Floats:
    """Held-out WIS of the better featureless forecast: the target's quantiles, or a normal."""
    observed = observations.observed
    if len(observed) >= ROWS_TO_SKIP_FOLDS:
        return scores.wis(observed, _featureless(observed, levels)[0], levels)
    values = np.empty((2, len(observed), len(levels)))
    for train, test in k_fold(observations, 10, seed=0):
        for form, forecast in enumerate(_featureless(observed[train], levels)):
            values[form, test] = forecast.values
    losses = [scores.wis(observed, QuantileForecast(np.array(levels), v), levels) for v in values]
    return min(losses, key=np.mean)


def measure_skill(predictions: Predictions, losses: Floats, dependence: Dependence) -> Skill | str:
    """The skill with its standard error, or the reason why it does not apply."""
    observations, forecast = predictions.observations, predictions.forecast
    if not can_have_baseline(observations):
        return f"Skill needs at least {FEWEST_ROWS} rows in 3 groups."
    if predictions.is_constant:
        return "Every row has the same prediction, so there is no use of features to judge."
    baseline = baseline_losses(observations, scores.levels_of(forecast))
    if np.ptp(observations.observed) == 0 or baseline.mean() == 0:
        return "The target does not vary, so there is nothing to predict."
    ratio = losses.mean() / baseline.mean()
    error, dof = dependence.mean_error(losses - ratio * baseline)
    return Skill(float(1 - ratio), float(error / baseline.mean()), dof)


def _featureless(observed: Floats, levels: Sequence[float]) -> list[QuantileForecast]:
    """One-row forecasts, which numpy spreads over all rows."""
    empirical = np.quantile(np.sort(observed), levels, overwrite_input=True)
    normal = NormalForecast(observed.mean(keepdims=True), observed.std(ddof=1, keepdims=True))
    smooth = [
        normal.quantile(level)[0] if 0 < level < 1 else extreme
        for level, extreme in zip(levels, empirical, strict=True)
    ]
    return [QuantileForecast(np.array(levels), np.array([row])) for row in (empirical, smooth)]
