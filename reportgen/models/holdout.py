"""How rows are held out, so that each is predicted by a fit that never saw it."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import words
from reportgen.config.schema import Validation
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.rows.dataset import Training
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import (
    FEWEST_TRAINING_ROWS,
    FIXED_SEED,
    Split,
    count_units,
    forward,
    k_fold,
    out_of_fold,
    unit_codes,
    with_replicates_grouped,
)

GROUPS_FOR_FIVE_FOLDS = 200
FORWARD_STEPS = 10
MOST_FITS = 5000
FEWEST_EXTRA_FOLDS = 30
REFIT = "Scaling, encoding and hyperparameters were refitted each time."
TUNED = "Any hyperparameters were refitted {} times, never on a row that they helped to predict."


@dataclass(frozen=True)
class Holdout:
    """All models of a dataset share one."""

    observations: Observations
    """The rows that models learn from, with replicates grouped."""
    rounds: list[list[Split]]
    """One list of splits for each repeat; none when there is a test file."""
    test: Observations | None
    seed: int
    description: str
    tunings: int = 0
    """If not 0, the splits are dealt into this many blocks. The fits of a block share the
    hyperparameters and the correction that are learnt without any row that the block predicts."""

    @classmethod
    def plan(cls, training: Training, validation: Validation, cheap_fits: int = 0) -> Holdout:
        """`cheap_fits` is how many fits of each model nobody would wait for."""
        rows, seed = with_replicates_grouped(training.observations), validation.seed
        if training.test is not None:
            words_for_test = (
                f"Models were fitted to {words.count(len(rows), 'row')} and judged on the "
                f"{words.count(len(training.test), 'row')} of the test file."
            )
            return cls(rows, [], with_replicates_grouped(training.test), seed, words_for_test)
        if validation.method == "forward":
            rounds, description = _forward(rows, validation)
            return cls(rows, rounds, None, seed, f"{description} {REFIT}")
        units = count_units(rows)
        usual = _count_folds(units, validation)
        folds = max(usual, _cheap_folds(units, validation, cheap_fits))
        rounds = [
            list(k_fold(rows, folds, seed + n if folds < units else FIXED_SEED))
            for n in range(validation.repeats)
        ]
        description = _describe_folds(rounds, rows, training.observations.groups is None)
        if folds < 2 * usual:
            return cls(rows, rounds, None, seed, f"{description} {REFIT}")
        return cls(rows, rounds, None, seed, f"{description} {TUNED.format(usual)}", usual)

    @property
    def splits(self) -> list[Split]:
        return [*splits for splits in self.rounds]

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

    def joined(self, parts: list[Forecast]) -> Predictions:
        """From a forecast for each split, or else the one for the test file."""
        if self.test is not None:
            # Negative, so that they match no row of the training table.
            return Predictions(self.test, parts[0], -self.test.rows)
        rows, repeats = self.observations, len(self.rounds)
        # A row's place in the repeats laid end to end.
        places = [
            np.flatnonzero(split.test) + repeat * len(rows)
            for repeat, splits in enumerate(self.rounds)
            for split in splits
        ]
        predicted, forecast = out_of_fold(parts, places)
        if repeats > 1:
            # The repeats of a row are one piece of evidence.
            rows = replace(rows, groups=unit_codes(rows))
        repeat, row = np.divmod(predicted, len(rows))
        keys = rows.rows[row] + repeat * (int(rows.rows.max()) + 1) * 2**20
        return Predictions(rows.take(row), forecast, keys, repeats=repeats)


def _cheap_folds(units: int, validation: Validation, cheap_fits: int) -> int:
    """The seed's share of the variance falls as one over the fits, and leave-one-out has none.

    Repeats would do as much for the same work, but give each row several predictions.
    """
    if validation.folds or "repeats" in validation.model_fields_set:
        return 0
    if cheap_fits >= units:
        return units
    return cheap_fits // 10 * 10 if cheap_fits >= FEWEST_EXTRA_FOLDS else 0


def _count_folds(units: int, validation: Validation) -> int:
    if units < 2:
        raise InputError("All rows are in one group, so none can be held out. Check `group`.")
    folds = validation.folds or (10 if units <= GROUPS_FOR_FIVE_FOLDS else 5)
    folds = units if validation.method == "leave-one-out" else min(folds, units)
    if folds * validation.repeats > MOST_FITS:
        raise InputError(
            f"This validation needs {folds * validation.repeats:,} fits of each model, and the "
            f"limit is {MOST_FITS:,}. Use k-fold with fewer `folds` or `repeats`."
        )
    return folds


def _describe_folds(rounds: list[list[Split]], rows: Observations, are_replicates: bool) -> str:
    folds, units = len(rounds[0]), count_units(rows)
    description = f"{folds}-fold" if folds < units else "Leave-one-out"
    description += " cross-validation"
    if len(rounds) > 1:
        description += f", repeated {len(rounds)} times"
    if units < len(rows):
        groups = "sets of identical inputs" if are_replicates else "groups"
        description += f", with each of the {units:,} {groups} held out together"
    return f"{description}."


def _forward(rows: Observations, validation: Validation) -> tuple[list[list[Split]], str]:
    assert rows.order is not None
    splits = list(forward(rows, validation.folds or FORWARD_STEPS))
    if not splits:
        raise InputError(
            f"Forward validation needs a value of {rows.order.name} with at least "
            f"{FEWEST_TRAINING_ROWS} rows before it. Add rows, or use k-fold."
        )
    return [splits], (
        f"Forward along {rows.order.name}, in {words.count(len(splits), 'step')}: each was "
        f"predicted from earlier rows only. The first {splits[0].train.sum():,} rows only trained."
    )
