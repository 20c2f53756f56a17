"""Held-out predictions for any fitted model on one dataset."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from reportgen.analysis.learning import LearningPlan
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import Validation
from reportgen.models.catalogue import build_learner, fit_cost
from reportgen.models.holdout import Holdout
from reportgen.models.kinds.base import Shape
from reportgen.rows.dataset import Training
from reportgen.rows.observations import Predictions
from reportgen.rows.splits import sample_of
from reportgen.workers import Workers

# Enough rows to score an alternative model closely, at a cost that no longer grows with the table.
TRIAL_FIT_ROWS = 20_000


class Fitting:
    """Remembers each config, since the remedy for one model is often another model of the run."""

    def __init__(self, training: Training, validation: Validation, workers: Workers) -> None:
        self.training, self.workers, self._validation = training, workers, validation
        self.holdout = Holdout.plan(training, validation)
        self._started: dict[str, Callable[[], Predictions]] = {}

    def start(self, config: FittedConfig) -> Callable[[], Predictions]:
        key = repr(config.model_copy(update={"datasets": None}))
        if key not in self._started:
            learner = build_learner(config, self.holdout.observations)
            self._started[key] = cache(self.holdout.start(learner, self.workers))
        return self._started[key]

    def cost(self, config: FittedConfig) -> float:
        """The operations that `start` would queue, were it the first call for this config."""
        fits = sum(map(len, self.holdout.rounds)) or 1
        return fits * fit_cost(config, Shape.of(self.holdout.observations))

    @cached_property
    def growth(self) -> LearningPlan | None:
        """The rows of the learning curve, which all models share."""
        holdout = self.holdout
        return LearningPlan.plan(
            holdout.observations, holdout.test, holdout.training_rows, holdout.seed
        )

    @property
    def is_large(self) -> bool:
        return len(self.holdout.observations) > 2 * TRIAL_FIT_ROWS

    @property
    def for_trials(self) -> "Fitting":
        return self._on_sample if self.is_large else self

    @cached_property
    def _on_sample(self) -> "Fitting":
        kept = sample_of(self.holdout.observations, TRIAL_FIT_ROWS, self.holdout.seed)
        sample = replace(self.training, observations=self.training.observations.take(kept))
        return Fitting(sample, self._validation, self.workers)
