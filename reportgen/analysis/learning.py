"""How error and calibration change as data accumulates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reportgen import words
from reportgen.analysis import metrics
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import t_estimate
from reportgen.arrays import Floats, Ints
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import Forecast, QuantileForecast, scores
from reportgen.results.fits import Learning, LearningPoint
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import count_units, k_fold, shuffled_units

FEWEST_UNITS = 16
SMALLEST_STAGE = 6
# Doubling the rows has stopped helping if it surely gains less than this share of the score.
SMALL_GAIN = 0.05
# A smaller step than this would say little about what more rows do.
LEAST_GROWTH = 1.25
# More rows than this would not move a point of the curve.
MOST_JUDGED = 50_000


class Fit(NamedTuple):
    train: Observations
    test: Observations


@dataclass(frozen=True)
class LearningPlan:
    """Growing training sets, all judged on the same held-out rows.

    Each is half the next, so together they cost little more than the largest.
    """

    judged: Observations
    stages: list[list[Fit]]
    """Smallest first."""
    places: list[Ints]
    """Where in `judged` each of a stage's fits predicts."""
    final_rows: int | None
    """The training rows of the run's own held-out predictions, if those end the curve."""
    ordered: bool = False
    sample: Ints | None = None
    """Which rows of a large table are judged."""

    @classmethod
    def plan(
        cls, rows: Observations, test: Observations | None, final_rows: int | None, seed: int
    ) -> "LearningPlan | None":
        """Along the order if there is one; otherwise at random, up to the run's own figures."""
        if count_units(rows) < FEWEST_UNITS:
            return None
        if rows.order:
            late = rows.order.values >= np.quantile(rows.order.values, 0.75, method="higher")
            # Unless the steps are too coarse to leave enough rows before the latest.
            if late.mean() <= 0.6:
                arrival = np.argsort(rows.order.values, kind="stable")[: np.sum(~late)]
                return cls._towards(rows, arrival, rows.take(late), None, ordered=True)
        arrival = np.argsort(shuffled_units(rows, seed + 1), kind="stable")
        if test is not None:
            return cls._towards(rows, arrival[: len(rows) // 2], test, final_rows, ordered=False)
        halves = list(k_fold(rows, 2, seed))
        if len(rows) > 2 * MOST_JUDGED:
            train, other = (arrival[half[arrival]] for half in halves[0])
            sample = np.sort(other[:MOST_JUDGED])
            growth = cls._towards(rows, train, rows.take(sample), final_rows, ordered=False)
            return replace(growth, sample=sample)
        fits = [(arrival[half.train[arrival]], rows.take(half.test)) for half in halves]
        sizes = _sizes(min(len(train) for train, _ in fits))
        stages = [[Fit(rows.take(train[:n]), other) for train, other in fits] for n in sizes[-3:]]
        return cls(rows, stages, [np.flatnonzero(half.test) for half in halves], final_rows)

    @classmethod
    def _towards(
        cls, rows: Observations, arrival: Ints, test: Observations, final: int | None, ordered: bool
    ) -> "LearningPlan":
        stages = [[Fit(rows.take(np.sort(arrival[:n])), test)] for n in _sizes(len(arrival))]
        return cls(test, stages, [np.arange(len(test))], final, ordered)

    def summarise(
        self, forecasts: Sequence[list[Forecast] | None], own: Predictions
    ) -> Learning | None:
        """`forecasts` has None for a stage whose rows could not be fitted."""
        by_size = {
            len(stage[0].train): parts[0].assembled(parts, self.places)
            for stage, parts in zip(self.stages, forecasts, strict=True)
            if parts
        }
        if self.final_rows:
            by_size = {n: f for n, f in by_size.items() if n * LEAST_GROWTH <= self.final_rows}
            judged = slice(len(self.judged)) if self.sample is None else self.sample
            by_size[self.final_rows] = own.forecast.take(judged)
        if len(by_size) < 2:
            return None
        points = [_point(size, self.judged, forecast) for size, forecast in by_size.items()]
        before, after = (
            scores.wis(self.judged.observed, forecast, scores.levels_of(forecast))
            for forecast in list(by_size.values())[-2:]
        )
        return self._reading(points, (before - after) / before.mean()) if before.any() else None

    def _reading(self, points: list[LearningPoint], gains: Floats) -> Learning:
        before, after = points[-2:]
        gain = t_estimate(gains.mean(), *Dependence.of(self.judged).mean_error(gains), 0.1)
        small = SMALL_GAIN * np.log2(after.rows / before.rows)
        helps = False if gain.high < small else True if gain.low > 0 else None
        answer = {
            True: "More data still helps",
            False: "More data of the same kind has stopped helping",
            None: "It is unclear whether more data still helps",
        }[helps]
        effect = f"improved the score by {'only ' * (helps is False)}{words.percent(gain.value)}"
        message = (
            f"{answer}: going from {before.rows:,} to {after.rows:,} rows took the RMSE from "
            f"{words.number(before.rmse)} to {words.number(after.rmse)}, and "
            f"{effect if gain.value >= 0.005 else 'did not improve the score'}."
        )
        if self.ordered or self.sample is not None:
            which = "the latest" if self.ordered else "a sample of"
            message += f" Every size is judged on {which} {len(self.judged):,} rows alone."
        return Learning(ordered=self.ordered, points=points, more_data_helps=helps, message=message)


def _sizes(most: int) -> list[int]:
    return [most // part for part in (8, 4, 2, 1) if most // part >= SMALLEST_STAGE]


def _point(size: int, rows: Observations, forecast: Forecast) -> LearningPoint:
    measured = metrics.calibration(Evidence(Predictions(rows, forecast, rows.rows), Thresholds()))
    crossed = forecast.crossings().any(axis=1) if isinstance(forecast, QuantileForecast) else None
    return LearningPoint(
        rows=size,
        rmse=float(np.sqrt(np.mean((rows.observed - forecast.centre) ** 2))),
        std_z=measured.get("std_z", measured.get("equivalent_std_z")),
        crossed_share=None if crossed is None else float(crossed.mean()),
    )
