"""`kind: estimator`: a class of another library, or the user's own object or function."""

from typing import Any

from reportgen.config.fitted import MOST_PROCESS_ROWS, EstimatorConfig
from reportgen.models.external.frames import FrameLayout
from reportgen.models.external.learners import FunctionLearner, ObjectLearner
from reportgen.models.external.losses import level_key, levels_with_own, needs_own_zero
from reportgen.models.external.outputs import way_of
from reportgen.models.kinds.base import Kind, Shape
from reportgen.models.kinds.process import limit_rows
from reportgen.models.learner import Learner
from reportgen.rows.observations import Observations
lazy from reportgen.models.external.classes import build_estimator
lazy from reportgen.models.external.named_learner import NamedLearner


class EstimatorKind(Kind[EstimatorConfig]):
    cost_is_known = False

    def learner(self, rows: Observations, layout: FrameLayout) -> Learner:
        if hasattr(model := self.config.object, "fit"):
            return ObjectLearner(model, layout, self._levels(model))
        if model is not None:
            return FunctionLearner(model, layout)
        estimator = self._named()
        if self._is_process:
            limit_rows(len(rows), MOST_PROCESS_ROWS, "use `kind: gp` and raise its `max_rows`")
        return NamedLearner(estimator, self._levels(estimator))

    def description(self) -> str:
        return self.config.model_name

    def cost(self, shape: Shape) -> float:
        """As for a random forest."""
        return 1e8 + 5e4 * shape.rows * shape.columns

    @property
    def uses_stated_noise(self) -> bool:
        return self._is_process

    @property
    def takes_negative_targets(self) -> bool:
        model = self.config.object
        return not needs_own_zero(self._named() if model is None else model)

    @property
    def predicts_points(self) -> bool:
        if self.config.object is not None:
            return False  # Only its first prediction can tell.
        estimator = self._named()
        return not (way_of(estimator) or level_key(estimator))

    @property
    def _is_process(self) -> bool:
        return str(self.config.class_name).endswith(".GaussianProcessRegressor")

    def _named(self) -> Any:
        return build_estimator(str(self.config.class_name), self.config.params)

    def _levels(self, estimator: Any) -> list[float]:
        if "levels" in self.config.model_fields_set:
            return self.config.levels
        return levels_with_own(estimator, self.config.levels)
