"""How error and calibration change as data accumulates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen import words
from reportgen.analysis import metrics, scores
from reportgen.analysis.dependence import Dependence
from reportgen.analysis.estimates import t_estimate
from reportgen.analysis.evidence import Evidence
from reportgen.arrays import Ints
from reportgen.config.schema import Thresholds
from reportgen.data.dataset import Observations, Predictions
from reportgen.data.splits import Split, count_units, k_fold, shuffled_units
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.results import Learning, LearningPoint

FEWEST_UNITS = 16
SMALLEST_STAGE = 6
# Doubling the rows has stopped helping if it surely gains less than this share of the score.
SMALL_GAIN = 0.05
# Small tables hold out a second quarter in turn, for a steadier curve.
ROWS_FOR_ONE_QUARTER = 200


@dataclass(frozen=True)
class Growth:
    """Growing training sets, all judged on the same held-out rows.

    Each is half the next, so together they cost little more than the largest.
    """

    observations: Observations
    stages: list[list[Split]]
    """Smallest first. A stage has one split for each held-out quarter."""
    ordered: bool

    @classmethod
    def plan(cls, observations: Observations, seed: int) -> "Growth | None":
        if count_units(observations) < FEWEST_UNITS:
            return None
        quarters = _last_quarter(observations)
        ordered = bool(quarters)
        if observations.order and ordered:
            arrival = np.argsort(observations.order.values, kind="stable")
        else:
            quarters = list(k_fold(observations, 4, seed))
            del quarters[1 if len(observations) >= ROWS_FOR_ONE_QUARTER else 2 :]
            arrival = np.argsort(shuffled_units(observations, seed + 1), kind="stable")
        most = min(int(quarter.train.sum()) for quarter in quarters)
        sizes = [most // part for part in (8, 4, 2, 1) if most // part >= SMALLEST_STAGE]
        stages = [[_first(size, quarter, arrival) for quarter in quarters] for size in sizes]
        return cls(observations, stages, ordered) if len(stages) > 1 else None

    def summarise(self, forecasts: Sequence[list[Forecast] | None]) -> Learning | None:
        """`forecasts` has None for a stage whose rows could not be fitted."""
        tested = np.concatenate([np.flatnonzero(split.test) for split in self.stages[0]])
        rows = self.observations.take(tested)
        points, losses = [], []
        for stage, parts in zip(self.stages, forecasts, strict=True):
            if parts is None:
                continue
            ends = np.cumsum([len(part) for part in parts])
            forecast = parts[0].assembled(parts, np.split(np.arange(len(rows)), ends[:-1]))
            evidence = Evidence(Predictions(rows, forecast, rows.rows), Thresholds())
            points.append(_point(int(stage[0].train.sum()), evidence))
            losses.append(scores.wis(rows.observed, forecast, scores.levels_of(forecast)))
        if len(points) < 2 or not losses[-2].any():
            return None
        gains = (losses[-2] - losses[-1]) / losses[-2].mean()
        gain = t_estimate(gains.mean(), *Dependence.of(rows).mean_error(gains), 0.1)
        helps = False if gain.high < SMALL_GAIN else True if gain.low > 0 else None
        answer = {
            True: "More data still helps",
            False: "More data of the same kind has stopped helping",
            None: "It is unclear whether more data still helps",
        }[helps]
        effect = f"improved the score by {words.percent(abs(gain.value))}"
        if gain.value < 0.005:
            effect = "did not improve the score"
        message = f"{answer}: going from {points[-2].rows:,} to {points[-1].rows:,} rows {effect}."
        return Learning(ordered=self.ordered, points=points, more_data_helps=helps, message=message)


def _last_quarter(observations: Observations) -> list[Split]:
    """The latest steps of the order, unless they are too coarse to leave enough before them."""
    if observations.order is None:
        return []
    order = observations.order.values
    late = order >= np.quantile(order, 0.75, method="higher")
    return [Split(~late, late)] if late.mean() <= 0.6 else []


def _first(size: int, quarter: Split, arrival: Ints) -> Split:
    train = np.zeros_like(quarter.train)
    train[arrival[quarter.train[arrival]][:size]] = True
    return Split(train, quarter.test)


def _point(rows: int, evidence: Evidence) -> LearningPoint:
    forecast, measured = evidence.forecast, metrics.calibration(evidence)
    crossed = forecast.crossings().any(axis=1) if isinstance(forecast, QuantileForecast) else None
    return LearningPoint(
        rows=rows,
        rmse=float(np.sqrt(np.mean((evidence.observed - forecast.centre) ** 2))),
        std_z=measured.get("std_z", measured.get("equivalent_std_z")),
        crossed_share=None if crossed is None else float(crossed.mean()),
    )
