"""Held-out predictions for any fitted model on one dataset."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from reportgen.arrays import Ints
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import Validation
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.models.catalogue import build_learner, fit_cost, kind_of
from reportgen.models.external.frames import FrameLayout
from reportgen.models.holdout import Holdout
from reportgen.models.kinds.base import Shape
from reportgen.models.learner import Learner, failing_in, predict_rows
from reportgen.models.learning_plan import LearningPlan
from reportgen.rows.dataset import Training
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import Split, fitting_order, sample_of
from reportgen.workers import Task, Workers

# Enough rows to score an alternative model closely, at a cost that no longer grows with the table.
TRIAL_FIT_ROWS = 20_000
# Operations: of one model's folds that nobody would wait for, and of a task that is worth sending.
CHEAP_VALIDATION = 1e9
WORTH_A_TASK = 5e7


@dataclass(frozen=True)
class Pending:
    """Held-out predictions whose fits are with the workers. Calling it waits for them."""

    holdout: Holdout
    tasks: list[Task[list[Forecast]]]

    def __call__(self) -> Predictions:
        return self._predictions

    @cached_property
    def _predictions(self) -> Predictions:
        predictions = self.holdout.joined([part for task in self.tasks for part in task.result()])
        if not predictions.forecast.is_finite():
            raise InputError("The model predicted values that are not finite. Check its settings.")
        bounds = predictions.observations.bounds
        return replace(predictions, forecast=within(predictions.forecast, bounds))


@dataclass(frozen=True)
class Fitting:
    """Remembers each config, since the remedy for one model is often another model of the run."""

    training: Training
    validation: Validation
    workers: Workers
    layout: FrameLayout
    cheap_fits: int = 0
    """How many fits of each model nobody would wait for."""
    _started: dict[str, Pending] = field(default_factory=dict, init=False)

    @cached_property
    def holdout(self) -> Holdout:
        return Holdout.plan(self.training, self.validation, self.cheap_fits)

    def learner(self, config: FittedConfig) -> Learner:
        return build_learner(config, self.holdout.observations, self.layout)

    def start(self, config: FittedConfig) -> Pending:
        # Two objects may print alike, so they are told apart by identity.
        key = json.dumps({**vars(config), "datasets": None}, default=id, skipkeys=True)
        if key not in self._started:
            self._started[key] = Pending(self.holdout, self._queue(config))
        return self._started[key]

    def cost(self, config: FittedConfig) -> float:
        """The operations that `start` would queue, were it the first call for this config."""
        return (len(self.holdout.splits) or 1) * self._fit_cost(config)

    @property
    def is_large(self) -> bool:
        return len(self.training.observations) > 2 * TRIAL_FIT_ROWS

    @cached_property
    def for_trials(self) -> "Fitting":
        """With only the usual folds and, of a large table, a sample. Compare like with like."""
        training = self.training
        if self.is_large:
            kept = sample_of(self.holdout.observations, TRIAL_FIT_ROWS, self.validation.seed)
            training = replace(training, observations=training.observations.take(kept))
        cheaper = replace(self, training=training, cheap_fits=0)
        is_cheaper = self.is_large or len(cheaper.holdout.splits) < len(self.holdout.splits)
        return cheaper if is_cheaper else self

    @cached_property
    def without_test(self) -> "Fitting":
        """Cross-validation within the training rows."""
        if self.training.test is None:
            return self
        return replace(self, training=replace(self.training, test=None), cheap_fits=0)

    @cached_property
    def forward(self) -> "Fitting":
        """Each step of `order` predicted from the earlier ones."""
        validation = Validation(method="forward", seed=self.validation.seed)
        return replace(self.for_trials, validation=validation)

    @cached_property
    def learning_plan(self) -> LearningPlan | None:
        """The rows of the learning curve, which all models share."""
        holdout = self.holdout
        return LearningPlan.plan(
            holdout.observations, holdout.test, holdout.training_rows, holdout.seed
        )

    @cached_property
    def _order(self) -> Ints:
        return fitting_order(self.holdout.observations)

    def _fit_cost(self, config: FittedConfig) -> float:
        return fit_cost(config, Shape.of(self.training.observations))

    def _queue(self, config: FittedConfig) -> list[Task[list[Forecast]]]:
        holdout, learner, submit = self.holdout, self.learner(config), self.workers.submit
        rows, seed = holdout.observations, holdout.seed
        if holdout.test is not None:
            return [submit(_predict_test_file, learner, rows, holdout.test, seed)]
        splits = {
            f"fold {at} of {len(holdout.splits)}": s for at, s in enumerate(holdout.splits, 1)
        }
        named, size = list(splits.items()), 1 + int(WORTH_A_TASK / self._fit_cost(config))
        return [
            submit(_predict_folds, learner, rows, self._order, named[start : start + size], seed)
            for start in range(0, len(named), size)
        ]


def count_cheap_fits(configs: Iterable[FittedConfig], rows: Observations) -> int:
    """The dearest model decides, since models are only compared fairly on the same folds."""
    shape, configs = Shape.of(rows), list(configs)
    if not configs or not all(kind_of(config).cost_is_known for config in configs):
        return 0
    return int(CHEAP_VALIDATION / max(fit_cost(config, shape) for config in configs))


def _predict_test_file(
    learner: Learner, rows: Observations, test: Observations, seed: int
) -> list[Forecast]:
    with failing_in("the fit for the test file"):
        return [predict_rows(learner, rows, test, seed)]


def _predict_folds(
    learner: Learner, rows: Observations, order: Ints, folds: list[tuple[str, Split]], seed: int
) -> list[Forecast]:
    parts = []
    for name, (train, test) in folds:
        with failing_in(name):
            parts.append(
                predict_rows(learner, rows.take(order[train[order]]), rows.take(test), seed)
            )
    return parts
