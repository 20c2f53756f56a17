"""`kind: quantile`, a curve for each level."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.config.fitted import QuantileConfig
from reportgen.models.external.frames import FrameLayout
from reportgen.models.kinds.base import Faults, Kind, Refit, Shape
from reportgen.models.learner import Learner
from reportgen.models.own_learners import LinearLearner
from reportgen.rows.observations import Observations

METHOD_NAMES = {
    "linear": "linear quantile regression",
    "noncrossing": "non-crossing linear quantile regression",
    "spline": "spline quantile regression",
    "boosting": "gradient-boosted quantile regression",
}
ROWS_FOR_BOOSTING = 500


class QuantileKind(Kind[QuantileConfig]):
    fits_quantiles = True

    def learner(self, rows: Observations, layout: FrameLayout) -> Learner:
        extremes = tuple(
            replace(feature, values=np.array([feature.values.min(), feature.values.max()]))
            for feature in rows.features
        )
        if self.config.method in ("linear", "noncrossing"):
            return LinearLearner(self.config, extremes)
        from reportgen.models.sklearn_learners import BoostingLearner, SplineLearner

        if self.config.method == "spline":
            return SplineLearner(self.config, extremes)
        return BoostingLearner(self.config.levels)

    def description(self) -> str:
        return METHOD_NAMES[self.config.method].capitalize()

    def cost(self, shape: Shape) -> float:
        method, levels = self.config.method, len(self.config.levels)
        if method == "boosting":
            return levels * (2e7 + 1000 * shape.rows * shape.features)
        columns = shape.columns + (3 * shape.features if method == "spline" else 0)
        separate = 3e6 + levels * shape.rows * (500 + 2 * columns**2)
        return separate * (3 + columns / 10) if method == "noncrossing" else separate

    def refits(self, faults: Faults, rows: Observations) -> Iterator[Refit]:
        if "crossing" in faults and self.config.method == "linear":
            text = "Fit all levels jointly, so that they cannot cross."
            yield Refit("noncrossing", text, {"method": "noncrossing"})
        if "uneven" in faults and self.config.method in ("linear", "noncrossing"):
            yield Refit("spline", "Let the quantiles bend (splines).", {"method": "spline"})


def quantile_model_instead(rows: Observations) -> Refit:
    method = "boosting" if len(rows) >= ROWS_FOR_BOOSTING else "spline"
    changes = {"kind": "quantile", "method": method, "recalibrate": "sort"}
    return Refit("quantile-model", f"Replace the model with {METHOD_NAMES[method]}.", changes)
