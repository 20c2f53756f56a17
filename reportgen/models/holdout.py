"""Held-out predictions: each row is predicted by a fit that never saw it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen import words
from reportgen.config.schema import Validation
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.models.learner import Learner, predict_rows, predict_split
from reportgen.rows.dataset import Training
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import (
    FEWEST_TRAINING_ROWS,
    Split,
    count_units,
    forward,
    k_fold,
    unit_codes,
    with_replicates_grouped,
)
from reportgen.workers import Workers

GROUPS_FOR_FIVE_FOLDS = 200
MOST_FITS = 5000
REFIT = "Scaling, encoding and hyperparameters were refitted each time."


@dataclass(frozen=True)
class Holdout:
    """How a dataset's rows are held out. All of its models share one."""

    observations: Observations
    """The rows that models learn from, with replicates grouped."""
    rounds: list[list[Split]]
    """One list of splits for each repeat; none when there is a test file."""
    test: Observations | None
    seed: int
    description: str

    @classmethod
    def plan(cls, training: Training, validation: Validation) -> "Holdout":
        rows, seed = with_replicates_grouped(training.observations), validation.seed
        if training.test is not None:
            words_for_test = (
                f"Models were fitted to {words.count(len(rows), 'row')} and judged on the "
                f"{words.count(len(training.test), 'row')} of the test file."
            )
            return cls(rows, [], with_replicates_grouped(training.test), seed, words_for_test)
        if validation.method == "forward":
            rounds, description = _forward(rows, validation)
        else:
            rounds, description = _folds(rows, validation, training.observations.groups is None)
        return cls(rows, rounds, None, seed, f"{description} {REFIT}")

    @property
    def predicts_every_row(self) -> bool:
        return bool(self.rounds) and bool(np.any([s.test for s in self.rounds[0]], axis=0).all())

    @property
    def training_rows(self) -> int | None:
        """About how many rows each prediction is made from, unless that varies along the order."""
        if self.test is not None:
            return len(self.observations)
        if not self.predicts_every_row:
            return None
        return round(len(self.observations) * (1 - 1 / len(self.rounds[0])))

    def start(self, learner: Learner, workers: Workers) -> Callable[[], Predictions]:
        """Queue the fits. The function returned waits for them."""
        if (test := self.test) is not None:
            task = workers.submit(predict_rows, learner, self.observations, test, self.seed)
            # Negative, so that they match no row of the training table.
            return lambda: _checked(Predictions(test, task.result(), -test.rows))
        tasks = [
            workers.submit(predict_split, learner, self.observations, split, self.seed)
            for splits in self.rounds
            for split in splits
        ]
        return lambda: _checked(self._join([task.result() for task in tasks]))

    def _join(self, parts: list[Forecast]) -> Predictions:
        rows, repeats = self.observations, len(self.rounds)
        # A row's place in the repeats laid end to end.
        places = [
            np.flatnonzero(split.test) + repeat * len(rows)
            for repeat, splits in enumerate(self.rounds)
            for split in splits
        ]
        predicted = np.sort(np.concatenate(places))
        forecast = parts[0].assembled(parts, [np.searchsorted(predicted, p) for p in places])
        if repeats > 1:
            # The repeats of a row are one piece of evidence.
            rows = replace(rows, groups=unit_codes(rows))
        repeat, row = np.divmod(predicted, len(rows))
        keys = rows.rows[row] + repeat * (int(rows.rows.max()) + 1) * 2**20
        return Predictions(rows.take(row), forecast, keys, repeats=repeats)


def _checked(predictions: Predictions) -> Predictions:
    if not predictions.forecast.is_finite():
        raise InputError("The model predicted values that are not finite. Check its settings.")
    return predictions


def _folds(
    rows: Observations, validation: Validation, are_replicates: bool
) -> tuple[list[list[Split]], str]:
    units = count_units(rows)
    if units < 2:
        raise InputError("All rows are in one group, so none can be held out. Check `group`.")
    default = 10 if units <= GROUPS_FOR_FIVE_FOLDS else 5
    folds = (
        units if validation.method == "leave-one-out" else min(validation.folds or default, units)
    )
    if folds * validation.repeats > MOST_FITS:
        raise InputError(
            f"This validation needs {folds * validation.repeats:,} fits of each model, and the "
            f"limit is {MOST_FITS:,}. Use k-fold with fewer `folds` or `repeats`."
        )
    rounds = [list(k_fold(rows, folds, validation.seed + n)) for n in range(validation.repeats)]
    description = f"{folds}-fold" if folds < units else "Leave-one-out"
    description += " cross-validation"
    if validation.repeats > 1:
        description += f", repeated {validation.repeats} times"
    if units < len(rows):
        groups = "sets of identical inputs" if are_replicates else "groups"
        description += f", with each of the {units:,} {groups} held out together"
    return rounds, f"{description}."


def _forward(rows: Observations, validation: Validation) -> tuple[list[list[Split]], str]:
    assert rows.order is not None
    splits = list(forward(rows, validation.folds or 10))
    if not splits:
        raise InputError(
            f"Forward validation needs a value of {rows.order.name} with at least "
            f"{FEWEST_TRAINING_ROWS} rows before it. Add rows, or use k-fold."
        )
    return [splits], (
        f"Forward along {rows.order.name}, in {words.count(len(splits), 'step')}: each was "
        f"predicted from earlier rows only. The first {splits[0].train.sum():,} rows only trained."
    )
