"""The two steps that every fitted model goes through, and steps that wrap any model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from reportgen import corrections
from reportgen.arrays import Floats
from reportgen.config.model_base import ModelBase
from reportgen.corrections.conformal import rows_needed
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.rows.observations import Features, Observations
from reportgen.rows.splits import Split, count_units, k_fold, out_of_fold, shuffled_units

INNER_FOLDS = 5
RESERVED_SHARE = 0.25


class Predictor(Protocol):
    def __call__(self, features: Features, noise_variance: Floats | None, /) -> Forecast: ...


class Learner(Protocol):
    def fit(self, observations: Observations, seed: int) -> Predictor:
        """Learn everything, scaling and encoding included, from these rows alone."""


class FitError(InputError):
    """A fit failed, and the message says which."""


@contextmanager
def failing_in(which_fit: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise FitError(f"In {which_fit}: {cause}") from error


def predict_rows(learner: Learner, train: Observations, test: Observations, seed: int) -> Forecast:
    return learner.fit(train, seed)(test.features, test.noise_variance)


def predict_split(learner: Learner, rows: Observations, split: Split, seed: int) -> Forecast:
    return predict_rows(learner, rows.take(split.train), rows.take(split.test), seed)


@dataclass(frozen=True)
class Recalibrated:
    """Learns a correction inside the training rows, from predictions that did not see their row."""

    learner: Learner
    settings: ModelBase

    def fit(self, observations: Observations, seed: int) -> Predictor:
        correction: corrections.Correction = corrections.Sorting()
        if self.settings.recalibrate != "sort" and count_units(observations) < 2:
            raise InputError(
                "A correction is learnt on other groups than it corrects, and a fold has only one "
                "to train on. Add groups, or remove `recalibrate`."
            )
        if self.settings.recalibrate == "conformal":
            train, reserved = map(observations.take, self._reserve(observations, seed))
            predictor = self.learner.fit(train, seed)
            forecast = predictor(reserved.features, reserved.noise_variance)
            correction = corrections.learn(self.settings, reserved, forecast)
        else:
            predictor = self.learner.fit(observations, seed)
            if self.settings.recalibrate != "sort":
                splits = list(k_fold(observations, INNER_FOLDS, seed))
                parts = [predict_split(self.learner, observations, s, seed) for s in splits]
                _, forecast = out_of_fold(parts, [np.flatnonzero(s.test) for s in splits])
                correction = corrections.learn(self.settings, observations, forecast)
        return lambda features, noise: correction.apply(predictor(features, noise), features)

    def _reserve(self, observations: Observations, seed: int) -> Split:
        """Set aside a quarter of the rows, or up to half if the outermost levels need that."""
        levels, rows = self.settings.levels, len(observations)
        needed = rows_needed(max(levels[-1], 1 - levels[0]))
        wanted = max(int(RESERVED_SHARE * rows), min(needed, rows // 2))
        places = shuffled_units(observations, seed)
        reserved = places <= min(np.sort(places)[wanted - 1], places.max() - 1)
        return Split(~reserved, reserved)
