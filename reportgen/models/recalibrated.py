"""A model's own `recalibrate`, learnt inside its training rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import corrections
from reportgen.arrays import Bounds, Ints
from reportgen.config.model_base import ModelBase
from reportgen.corrections import Correction
from reportgen.corrections.conformal import rows_needed
from reportgen.corrections.effects import Inputs
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.models.learner import Learner, Predictor, predict_rows
from reportgen.rows.observations import Observations
from reportgen.rows.splits import (
    FIXED_SEED,
    Split,
    count_units,
    forward,
    k_fold,
    out_of_fold,
    shuffled_units,
)

RESERVED_SHARE = 0.25


@dataclass(frozen=True)
class SortedFit:
    predictor: Predictor

    def __call__(self, inputs: Inputs) -> Forecast:
        return self.predictor(inputs).sorted()


@dataclass(frozen=True)
class CorrectedFit:
    predictor: Predictor
    correction: Correction

    def __call__(self, inputs: Inputs) -> Forecast:
        return self.correction.correct(self.predictor(inputs), *inputs)


@dataclass(frozen=True)
class Sorted(Learner):
    learner: Learner

    def fit(self, observations: Observations, seed: int) -> Predictor:
        return SortedFit(self.learner.fit(observations, seed))


@dataclass(frozen=True)
class Corrected(Learner):
    learner: Learner
    correction: Correction

    def fit(self, observations: Observations, seed: int) -> Predictor:
        return CorrectedFit(self.learner.fit(observations, seed), self.correction)


@dataclass(frozen=True)
class CrossCalibrated(Learner):
    """Learns the correction from inner folds, and the model from all rows."""

    learner: Learner
    settings: ModelBase
    folds: int
    is_forward: bool
    bounds: Bounds

    def fit(self, observations: Observations, seed: int) -> Predictor:
        return Corrected(self.learner, self._correction(observations, seed)).fit(observations, seed)

    def tuned(self, observations: Observations, seed: int) -> Learner:
        correction = self._correction(observations, seed)
        return Corrected(self.learner.tuned(observations, seed), correction)

    def _correction(self, rows: Observations, seed: int) -> Correction:
        _require_two_units(rows)
        splits = list(forward(rows, self.folds)) if self.is_forward else []
        splits = splits or list(k_fold(rows, self.folds, FIXED_SEED))
        parts = [
            predict_rows(self.learner, rows.take(train), rows.take(test), seed)
            for train, test in splits
        ]
        predicted, forecast = out_of_fold(parts, [np.flatnonzero(split.test) for split in splits])
        teaching = replace(rows.take(predicted), bounds=self.bounds)
        return corrections.learn(self.settings, teaching, forecast)


@dataclass(frozen=True)
class SplitConformal(Learner):
    """Learns the correction from rows that the model never sees, as its guarantee requires."""

    learner: Learner
    settings: ModelBase
    is_forward: bool

    def fit(self, observations: Observations, seed: int) -> Predictor:
        _require_two_units(observations)
        train, reserved = map(observations.take, self._reserve(observations, seed))
        predictor = self.learner.fit(train, seed)
        correction = corrections.learn(self.settings, reserved, predictor(Inputs.of(reserved)))
        return CorrectedFit(predictor, correction)

    def _reserve(self, observations: Observations, seed: int) -> Split:
        """Set aside a quarter of the rows, or up to half if the outermost levels need that."""
        levels, rows, order = self.settings.levels, len(observations), observations.order
        needed = rows_needed(max(levels[-1], 1 - levels[0]))
        wanted = max(int(RESERVED_SHARE * rows), min(needed, rows // 2))
        if self.is_forward and order and np.ptp(order.values):
            places: Ints = np.unique(-order.values, return_inverse=True)[1]
        else:
            places = shuffled_units(observations, seed)
        reserved = places <= min(np.sort(places)[wanted - 1], places.max() - 1)
        return Split(~reserved, reserved)


def _require_two_units(rows: Observations) -> None:
    if count_units(rows) < 2:
        raise InputError(
            "A correction is learnt on other groups than it corrects, and a fold has only one "
            "to train on. Add groups, or remove `recalibrate`."
        )
