"""Corrections that are learnt from a forecast's errors on some rows and applied to others."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from reportgen.config.model_base import ModelBase
from reportgen.corrections.conformal import Conformal
from reportgen.corrections.rescaling import LocalRescaling, Rescaling
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.rows.observations import Features, Observations, Predictions
from reportgen.rows.splits import count_units, k_fold

# Half of so many rows sets a correction as well as nine tenths do, at a fifth of the work.
ROWS_FOR_TWO_FOLDS = 20_000


class Correction(Protocol):
    def apply(self, forecast: Forecast, features: Features) -> Forecast: ...


@dataclass(frozen=True)
class Sorting:
    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        return forecast.sorted() if isinstance(forecast, QuantileForecast) else forecast


def learn(settings: ModelBase, observations: Observations, forecast: Forecast) -> Correction:
    """Learn the correction that `settings` asks for from held-out predictions."""
    if settings.recalibrate == "sort":
        return Sorting()
    if settings.recalibrate == "conformal":
        return Conformal.learn(observations.observed, forecast, settings.levels)
    with_shift = settings.recalibrate == "shift-scale"
    if settings.recalibrate_by:
        return LocalRescaling.learn(observations, forecast, with_shift, settings.recalibrate_by)
    return Rescaling.learn(observations.observed, forecast, with_shift)


def cross_correct(settings: ModelBase, predictions: Predictions, seed: int) -> Predictions:
    """Correct each fold of existing predictions with what the other folds teach."""
    observations, forecast = predictions.observations, predictions.forecast
    if settings.recalibrate is None:
        return predictions
    if settings.recalibrate == "sort":
        return replace(predictions, forecast=Sorting().apply(forecast, ()))
    if count_units(observations) < 3:
        raise InputError(
            f"recalibrate: {settings.recalibrate} is learnt on some rows and judged on others, "
            "so it needs at least 3 independent rows or groups. Add some, or remove the key."
        )
    folds = 2 if len(observations) >= ROWS_FOR_TWO_FOLDS else 10
    parts, positions = [], []
    for train, test in k_fold(observations, folds, seed):
        teach, judge = np.flatnonzero(train), np.flatnonzero(test)
        correction = learn(settings, observations.take(teach), forecast.take(teach))
        features = tuple(feature.take(judge) for feature in observations.features)
        parts.append(correction.apply(forecast.take(judge), features))
        positions.append(judge)
    corrected = parts[0].assembled(parts, positions)
    return replace(predictions, forecast=corrected, corrected_constant=predictions.is_constant)
