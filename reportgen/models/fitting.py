"""Held-out predictions for any fitted model on one dataset."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Ints, Mask
from reportgen.caching import cached_property
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import Validation
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.models.catalogue import build_learner, fit_cost, kind_of, tuned_cost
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
CHEAP_VALIDATION = 4e8
WORTH_A_TASK = 5e7

Parts = dict[int, Forecast]
"""By the number of the split."""


@dataclass(frozen=True)
class Pending:
    """Held-out predictions whose fits are with the workers. Calling it waits for them."""

    holdout: Holdout
    tasks: list[Task[Parts]]

    def __call__(self) -> Predictions:
        return self._predictions

    @cached_property
    def _predictions(self) -> Predictions:
        parts = {at: part for task in self.tasks for at, part in task.result().items()}
        predictions = self.holdout.joined([parts[at] for at in sorted(parts)])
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
        is_forward = self.validation.method == "forward"
        return build_learner(config, self.holdout.observations, self.layout, is_forward)

    def start(self, config: FittedConfig) -> Pending:
        # Two objects may print alike, so they are told apart by identity.
        key = json.dumps({**vars(config), "datasets": None}, default=id, skipkeys=True)
        if key not in self._started:
            self._started[key] = Pending(self.holdout, self._queue(config))
        return self._started[key]

    def cost(self, config: FittedConfig) -> float:
        """The operations that `start` would queue, were it the first call for this config."""
        shape, fits = Shape.of(self.training.observations), len(self.holdout.splits) or 1
        if tunings := self.holdout.tunings:
            return tunings * fit_cost(config, shape) + fits * tuned_cost(config, shape)
        return fits * fit_cost(config, shape)

    @property
    def is_large(self) -> bool:
        return len(self.training.observations) > 2 * TRIAL_FIT_ROWS

    @cached_property
    def for_trials(self) -> Fitting:
        """With only the usual folds and, of a large table, a sample. Compare like with like."""
        training = self.training
        if self.is_large:
            kept = sample_of(self.holdout.observations, TRIAL_FIT_ROWS, self.validation.seed)
            training = replace(training, observations=training.observations.take(kept))
        cheaper = replace(self, training=training, cheap_fits=0)
        is_cheaper = self.is_large or len(cheaper.holdout.splits) < len(self.holdout.splits)
        return cheaper if is_cheaper else self

    @cached_property
    def without_test(self) -> Fitting:
        """Cross-validation within the training rows."""
        if self.training.test is None:
            return self
        return replace(self, training=replace(self.training, test=None), cheap_fits=0)

    @cached_property
    def forward(self) -> Fitting:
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

    def _queue(self, config: FittedConfig) -> list[Task[Parts]]:
        holdout, learner, submit = self.holdout, self.learner(config), self.workers.submit
        rows, seed = holdout.observations, holdout.seed
        if holdout.test is not None:
            return [submit(_predict_test_file, learner, rows, holdout.test, seed)]
        splits = list(enumerate(holdout.splits))
        tasks = holdout.tunings or min(len(splits), ceil(self.cost(config) / WORTH_A_TASK))
        folds = Folds(learner, rows, self._order, seed, len(splits), holdout.tunings > 0)
        return [submit(folds.predict, dict(splits[first::tasks])) for first in range(tasks)]


def count_cheap_fits(configs: Iterable[FittedConfig], rows: Observations) -> int:
    """The dearest model decides, since models are only compared fairly on the same folds."""
    shape, configs = Shape.of(rows), list(configs)
    if not configs or not all(kind_of(config).cost_is_known for config in configs):
        return 0
    return int(CHEAP_VALIDATION / max(tuned_cost(config, shape) for config in configs))


def _predict_test_file(
    learner: Learner, rows: Observations, test: Observations, seed: int
) -> Parts:
    with failing_in("the fit for the test file"):
        return {0: predict_rows(learner, rows, test, seed)}


class Folds(NamedTuple):
    """What a worker needs to fit some of a model's folds."""

    learner: Learner
    rows: Observations
    fitting_order: Ints
    seed: int
    total: int
    share_tuning: bool

    def predict(self, splits: dict[int, Split]) -> Parts:
        learner, parts = self.learner, {}
        if self.share_tuning:
            never_held_out = np.logical_and.reduce([split.train for split in splits.values()])
            with failing_in(f"fold {min(splits) + 1} of {self.total}"):
                learner = learner.tuned(self._to_fit(never_held_out), self.seed)
        for at, (train, test) in splits.items():
            with failing_in(f"fold {at + 1} of {self.total}"):
                parts[at] = predict_rows(
                    learner, self._to_fit(train), self.rows.take(test), self.seed
                )
        return parts

    def _to_fit(self, train: Mask) -> Observations:
        return self.rows.take(self.fitting_order[train[self.fitting_order]])
