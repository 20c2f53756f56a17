"""How much better a forecast scores than a simple baseline."""

from typing import Literal, NamedTuple

import numpy as np

from reportgen.analysis.baselines import baseline_of
from reportgen.analysis.comparison.pairs import PairedLosses
from reportgen.analysis.stats.panel import series_of
from reportgen.arrays import Floats
from reportgen.forecasts import scores
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Predictions


class Skill(NamedTuple):
    """1 - WIS / baseline WIS: 0 is no better than the baseline, and 1 is perfect.

    With series, the ratio is the geometric mean of theirs.
    """

    value: float
    error: float
    dof: float
    against: Literal["featureless", "naive"] = "featureless"


def measure_skill(predictions: Predictions, losses: Floats, dependence: Dependence) -> Skill | None:
    """The skill with its standard error. None without a baseline, or anything to predict."""
    observations = predictions.observations
    if np.ptp(observations.observed) == 0 or predictions.is_constant:
        return None
    baseline = baseline_of(observations, scores.levels_of(predictions.forecast))
    if baseline is None:
        return None
    pair = PairedLosses(losses, baseline.losses, series_of(observations)).where_known()
    if pair is None:
        return None
    error, dof = dependence.mean_error(pair.influences)
    ratio = float(np.exp(pair.log_ratio))
    return Skill(1 - ratio, ratio * error, dof, baseline.kind)
