"""How error and calibration change as data accumulates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.analysis import metrics
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import Estimate, t_estimate
from reportgen.arrays import Floats
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import Forecast, scores, within
from reportgen.models.learning_plan import LearningPlan
from reportgen.results.fits import LearningPoint
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import out_of_fold

# Doubling the rows has stopped helping if it surely gains less than this share of the score.
SMALL_GAIN = 0.05
# A smaller step than this would say little about what more rows do.
LEAST_GROWTH = 1.25
ERROR_RATE = 0.1


class LearningCurve(NamedTuple):
    points: list[LearningPoint]
    gain: Estimate
    """The share of WIS that the last step removed."""
    rows_behind_gain: int
    """The fewest rows that make up half of the change."""

    @property
    def more_data_helps(self) -> bool | None:
        before, after = self.points[-2:]
        if self.gain.high < SMALL_GAIN * np.log2(after.rows / before.rows):
            return False
        return True if self.gain.low > 0 else None


def learning_curve(
    plan: LearningPlan, forecasts: Sequence[list[Forecast] | None], own: Predictions
) -> LearningCurve | None:
    """`forecasts` has None for a stage whose rows could not be fitted."""
    by_size = {
        len(stage[0].train): within(out_of_fold(parts, plan.places)[1], plan.judged.bounds)
        for stage, parts in zip(plan.stages, forecasts, strict=True)
        if parts
    }
    if plan.final_rows:
        by_size = {n: f for n, f in by_size.items() if n * LEAST_GROWTH <= plan.final_rows}
        judged = slice(len(plan.judged)) if plan.sample is None else plan.sample
        by_size[plan.final_rows] = own.forecast.take(judged)
    if len(by_size) < 2:
        return None
    before, after = (
        scores.wis(plan.judged.observed, forecast, scores.levels_of(forecast))
        for forecast in list(by_size.values())[-2:]
    )
    if not (before.any() and after.any()) or len(before) < 2:
        return None
    points = [_point(size, plan.judged, forecast) for size, forecast in by_size.items()]
    return LearningCurve(points, _gain(before, after, plan.judged), _rows_behind(before - after))


def _gain(before: Floats, after: Floats, rows: Observations) -> Estimate:
    """One less the ratio of the mean scores, with the jackknife's interval for its logarithm."""
    # Each score is kept off 0, for a row that holds all of it.
    without_row = [np.log(np.maximum(1 - s / s.sum(), 1e-12)) for s in (before, after)]
    error = Dependence.of(rows).mean_error((len(rows) - 1) * (without_row[0] - without_row[1]))
    ratio = t_estimate(np.log(after.mean() / before.mean()), *error, ERROR_RATE)
    return Estimate(*(-np.expm1(np.minimum([ratio.value, ratio.high, ratio.low], 20))).tolist())


def _rows_behind(changes: Floats) -> int:
    largest_first = np.sort(changes * np.sign(changes.sum()))[::-1]
    return int(np.argmax(np.cumsum(largest_first) >= abs(changes.sum()) / 2)) + 1


def _point(size: int, rows: Observations, forecast: Forecast) -> LearningPoint:
    measured = metrics.calibration(Evidence(Predictions(rows, forecast, rows.rows), Thresholds()))
    crossed = forecast.crossings()
    return LearningPoint(
        rows=size,
        rmse=float(np.sqrt(np.mean((rows.observed - forecast.centre) ** 2))),
        std_z=measured.get("std_z", measured.get("equivalent_std_z")),
        crossed_share=float(crossed.any(axis=1).mean()) if crossed.size else None,
    )
