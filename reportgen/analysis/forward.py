"""Whether intervals hold as well when only earlier rows are learnt from, as in a campaign."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import t_estimate
from reportgen.config.thresholds import Thresholds
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Predictions

NOTABLE_GAP = 0.05
ERROR_RATE = 0.05


class CoverageBothWays(NamedTuple):
    level: float
    rows: int
    forward: float
    k_fold: float
    differs: bool

    @property
    def is_worse_forward(self) -> bool:
        return self.differs and abs(self.forward - self.level) > abs(self.k_fold - self.level)


def coverage_both_ways(k_fold: Predictions, forward: Predictions) -> CoverageBothWays | None:
    """On the rows that both predict, so that only the way of holding out differs."""
    interval = k_fold.forecast.main_interval
    _, in_folds, in_steps = np.intersect1d(k_fold.keys, forward.keys, return_indices=True)
    if interval is None or len(in_folds) < 2:
        return None
    forward = forward.take(in_steps)
    usual, ahead = (Evidence(p, Thresholds()).held for p in (k_fold.take(in_folds), forward))
    changes = ahead.astype(float) - usual
    # Misses come in runs along the order. They are what is asked about, not a want of evidence.
    rows = Dependence.of(replace(forward.observations, order=None))
    gap = t_estimate(changes.mean(), *rows.mean_error(changes), ERROR_RATE)
    differs = abs(gap.value) >= NOTABLE_GAP and gap.excludes(0)
    return CoverageBothWays(interval.coverage, len(changes), ahead.mean(), usual.mean(), differs)
