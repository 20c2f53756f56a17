"""The training sets of a learning curve."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Ints
from reportgen.rows.observations import Observations
from reportgen.rows.splits import count_units, fitting_order, k_fold, shuffled_units

FEWEST_UNITS = 16
SMALLEST_STAGE = 6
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
    ) -> LearningPlan | None:
        """Along the order if there is one; otherwise at random, up to the run's own figures."""
        if count_units(rows) < FEWEST_UNITS:
            return None
        order = fitting_order(rows)
        if rows.order:
            late = rows.order.values >= np.quantile(rows.order.values, 0.75, method="higher")
            # Unless the steps are too coarse to leave enough rows before the latest.
            if late.mean() <= 0.6:
                return cls._towards(
                    rows, order[: np.sum(~late)], rows.take(late), None, ordered=True
                )
        arrival = order[np.argsort(shuffled_units(rows, seed + 1)[order], kind="stable")]
        if test is not None:
            return cls._towards(rows, arrival[: len(rows) // 2], test, final_rows, ordered=False)
        halves = list(k_fold(rows, 2, seed))
        if len(rows) > 2 * MOST_JUDGED:
            train, other = (arrival[half[arrival]] for half in halves[0])
            sample = np.sort(other[:MOST_JUDGED])
            plan = cls._towards(rows, train, rows.take(sample), final_rows, ordered=False)
            return replace(plan, sample=sample)
        fits = [(arrival[half.train[arrival]], rows.take(half.test)) for half in halves]
        sizes = _sizes(min(len(train) for train, _ in fits))
        stages = [[Fit(rows.take(train[:n]), other) for train, other in fits] for n in sizes[-3:]]
        return cls(rows, stages, [np.flatnonzero(half.test) for half in halves], final_rows)

    @classmethod
    def _towards(
        cls, rows: Observations, arrival: Ints, test: Observations, final: int | None, ordered: bool
    ) -> LearningPlan:
        stages = [[Fit(rows.take(arrival[:n]), test)] for n in _sizes(len(arrival))]
        return cls(test, stages, [np.arange(len(test))], final, ordered)


def _sizes(most: int) -> list[int]:
    return [most // part for part in (8, 4, 2, 1) if most // part >= SMALLEST_STAGE]
