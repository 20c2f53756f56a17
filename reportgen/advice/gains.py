"""How much of the score a change saves, and how much of that new rows can be expected to see."""

from typing import NamedTuple

import numpy as np

from reportgen.analysis.baselines import losses_of
from reportgen.arrays import Floats
from reportgen.forecasts import scores
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Observations, Predictions

# Set so that promises match what fresh rows gave, in simulation and on laboratory tables.
PAST_LUCK = 1.6


class Gain(NamedTuple):
    share: float
    """Of the score. With series, each counts alike whatever its size."""
    error: float
    share_of_total: float
    dof: float
    """Of `error`: few, if the rows come from few dates or groups."""

    @classmethod
    def between(cls, before: Predictions, after: Predictions) -> Gain:
        """On the rows and levels that both have."""
        before, after = on_same_rows(before, after), on_same_rows(after, before)
        rows, levels = before.observations, scores.levels_of(before.forecast, after.forecast)
        old, new = losses_of(before, levels), losses_of(after, levels)
        usual = _usual(rows, (old + new) / 2)
        shares, total = (old - new) / usual, np.mean(old / usual) or 1.0
        error, dof = Dependence.of(rows).mean_error(shares) if len(rows) > 1 else (np.inf, 1)
        share_of_total = np.sum(old - new) / (old.sum() or 1.0)
        return cls(float(shares.mean() / total), error / total, float(share_of_total), dof)

    def credit(self, tried: int) -> float:
        """The part of a gain of t standard errors to promise: t / (1.6 c), from half to all.

        The best of m changes that gain nothing shows about c = √(2 log (m + 1)) by luck alone.
        """
        luck = np.sqrt(2 * np.log(tried + 1)) * self.error
        if not 0 < self.share < PAST_LUCK * luck:
            return 1.0
        return max(float(self.share / (PAST_LUCK * luck)), 0.5)


def on_same_rows(predictions: Predictions, others: Predictions) -> Predictions:
    if np.array_equal(predictions.keys, others.keys):
        return predictions
    kept = np.isin(predictions.keys, others.keys, assume_unique=True)
    return predictions if kept.all() else predictions.take(kept)


def _usual(rows: Observations, losses: Floats) -> Floats | float:
    """The mean loss of each row's series."""
    if rows.series is None:
        return float(losses.mean()) or 1.0
    codes = rows.series.values.astype(np.intp)
    means = (np.bincount(codes, losses) / np.maximum(np.bincount(codes), 1))[codes]
    return np.where(means > 0, means, 1.0)
