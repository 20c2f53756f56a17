"""`kind: estimator`, a model of another library or of the user's own."""

from reportgen.config.fitted import EstimatorConfig, GaussianProcessConfig
from reportgen.errors import InputError
from reportgen.models.kinds.base import Kind, Shape
from reportgen.models.kinds.process import limit_rows
from reportgen.models.learner import Learner
from reportgen.rows.observations import Observations


class EstimatorKind(Kind[EstimatorConfig]):
    cost_is_known = False

    def learner(self, rows: Observations) -> Learner:
        from reportgen.models.estimator_class import build_estimator
        from reportgen.models.sklearn_learners import EstimatorLearner, gives_spread

        estimator = build_estimator(self.config)
        if self.uses_stated_noise:
            limit = GaussianProcessConfig.model_fields["max_rows"].default
            limit_rows(len(rows), limit, "use `kind: gp` and raise its `max_rows`")
        if not gives_spread(estimator) and self.config.recalibrate != "conformal":
            raise InputError(
                f"{self.config.class_name} predicts only a point. "
                "Add `recalibrate: conformal` to give it intervals."
            )
        return EstimatorLearner(estimator)

    def description(self) -> str:
        return self.config.class_name.rpartition(".")[2]

    def cost(self, shape: Shape) -> float:
        """As for a random forest."""
        return 1e8 + 5e4 * shape.rows * shape.columns

    @property
    def uses_stated_noise(self) -> bool:
        return self.config.class_name.endswith(".GaussianProcessRegressor")
