"""How much better a forecast scores than a simple baseline."""

from typing import Literal, NamedTuple

import numpy as np

from reportgen.analysis.baselines import FEWEST_ROWS, baseline_of
from reportgen.analysis.comparison_pairs import PairedLosses, series_codes
from reportgen.analysis.stats.dependence import Dependence
from reportgen.arrays import Floats
from reportgen.forecasts import scores
from reportgen.rows.observations import Predictions


class Skill(NamedTuple):
    """1 - WIS / baseline WIS: 0 is no better than the baseline, and 1 is perfect.

    With series, the ratio is the geometric mean of theirs.
    """

    value: float
    error: float
    dof: float
    against: Literal["featureless", "naive"] = "featureless"


def measure_skill(predictions: Predictions, losses: Floats, dependence: Dependence) -> Skill | str:
    """The skill with its standard error, or the reason why it does not apply."""
    observations = predictions.observations
    if np.ptp(observations.observed) == 0:
        return "The target does not vary, so there is nothing to predict."
    if predictions.is_constant:
        return "Every row has the same prediction, so there is no use of features to judge."
    baseline = baseline_of(observations, scores.levels_of(predictions.forecast))
    if baseline is None:
        return f"Skill needs at least {FEWEST_ROWS} rows in 3 groups."
    known, series = ~np.isnan(baseline.losses), series_codes(observations)
    pair = PairedLosses(
        losses[known], baseline.losses[known], None if series is None else series[known]
    )
    if not pair.reference.any():
        return "The baseline is exactly right, so there is nothing to gain."
    influences = np.zeros(len(losses))
    influences[known] = pair.influences / known.mean()
    error, dof = dependence.mean_error(influences)
    ratio = float(np.exp(pair.log_ratio))
    return Skill(1 - ratio, ratio * error, dof, baseline.kind)
