"""`kind: quantile`, a curve for each level."""

from collections.abc import Iterator
from dataclasses import replace
from math import isqrt

import numpy as np

from reportgen.config.fitted import QuantileConfig
from reportgen.errors import InputError
from reportgen.models.external.frames import FrameLayout
from reportgen.models.kinds.base import Faults, Kind, Refit, Shape
from reportgen.models.learner import Learner
from reportgen.models.quantile.learners import LinearLearner
from reportgen.models.quantile.linear_quantiles import MANY_CATEGORIES
from reportgen.models.quantile.splines import count_knots
from reportgen.rows.observations import Observations
lazy from reportgen.models.quantile.boosting import BoostingLearner

METHOD_NAMES = {
    "linear": "linear quantile regression",
    "noncrossing": "non-crossing linear quantile regression",
    "spline": "spline quantile regression",
    "boosting": "gradient-boosted quantile regression",
}
ROWS_FOR_BOOSTING = 500
MOST_COLUMNS = 1000
# Each has at least two columns.
MOST_SPLINES = 250
# Levels times columns squared. Beyond it, one joint fit takes over ten seconds.
MOST_JOINT_WORK = 300_000


class QuantileKind(Kind[QuantileConfig]):
    fits_quantiles = True
    stand_in = "a quantile regression that reportgen fitted"

    def learner(self, rows: Observations, layout: FrameLayout) -> Learner:
        if self.config.method == "boosting":
            return BoostingLearner(self.config.levels)
        self._limit_size(Shape.of(rows))
        extremes = tuple(
            replace(feature, values=np.array([feature.values.min(), feature.values.max()]))
            for feature in rows.features
        )
        return LinearLearner(self.config, extremes)

    def description(self) -> str:
        return METHOD_NAMES[self.config.method].capitalize()

    def cost(self, shape: Shape) -> float:
        method, levels, rows = self.config.method, len(self.config.levels), shape.rows
        if method == "boosting":
            return levels * (1e7 + 2e3 * rows**0.5 * (500 + 100 * shape.features))
        columns = shape.columns
        if method == "spline":
            columns += shape.features * (count_knots(rows, shape.features) - 1)
        dense = columns - (shape.most_categories if shape.most_categories >= MANY_CATEGORIES else 0)
        separate = 3e6 + rows * (columns**2 / 2 + levels * (500 + 60 * dense + dense**2 / 2))
        if method == "noncrossing":
            return 3 * separate + levels * (rows * (2000 + 2 * columns**2) + 150 * columns**3)
        return separate + (2e5 * shape.features if method == "spline" else 0)

    def refits(self, faults: Faults, rows: Observations) -> Iterator[Refit]:
        if "crossing" in faults and self.config.method == "linear":
            text = "Fit all levels jointly, so that they cannot cross."
            yield Refit("noncrossing", text, {"method": "noncrossing"})
        if "uneven" in faults and self.config.method in ("linear", "noncrossing"):
            yield Refit("spline", "Let the quantiles bend (splines).", {"method": "spline"})

    def _limit_size(self, shape: Shape) -> None:
        most, columns = MOST_COLUMNS, shape.columns
        remedy = "List fewer `features`, or use `method: boosting`"
        if self.config.method == "spline" and shape.features > MOST_SPLINES:
            raise InputError(
                f"{self.description()} is limited to {MOST_SPLINES} features, and this table has "
                f"{shape.features:,}. {remedy}."
            )
        if self.config.method == "noncrossing":
            most = isqrt(MOST_JOINT_WORK // len(self.config.levels))
            remedy = "Use fewer `levels`, or `method: linear` with `recalibrate: sort`"
        if columns > most:
            raise InputError(
                f"{self.description()} is limited to {most:,} columns, with one for each "
                f"category, and this table has {columns:,}. {remedy}."
            )


def quantile_model_instead(rows: Observations) -> Refit:
    method = "boosting" if len(rows) >= ROWS_FOR_BOOSTING else "spline"
    changes = {"kind": "quantile", "method": method, "recalibrate": "sort"}
    return Refit("quantile-model", f"Replace the model with {METHOD_NAMES[method]}.", changes)
