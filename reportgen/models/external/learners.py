"""Learners around a user's function or object, which get the table as the user knows it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.models.external.frames import FrameLayout
from reportgen.models.external.isolation import fresh_copy, isolated
from reportgen.models.external.losses import level_key
from reportgen.models.external.outputs import as_forecast, forecast_of
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.observations import Observations


@dataclass(frozen=True)
class FittedCopies:
    """An estimator's fit: one copy of it, or one for each level if its loss is the pinball."""

    copies: list[Any]
    levels: list[float]
    is_by_level: bool
    seed: int

    @classmethod
    def fit(cls, estimator: Any, X: Any, y: Floats, levels: list[float], seed: int) -> Self:
        with isolated(seed):
            key = level_key(estimator)
            copies = [fresh_copy(estimator, seed) for _ in (levels if key else [None])]
            for copy, level in zip(copies, levels, strict=False):
                if key:
                    copy.set_params(**{key: level})
                copy.fit(X, y.copy())
        return cls(copies, levels, key is not None, seed)

    def predict(self, X: Any) -> Forecast:
        with isolated(self.seed):
            if not self.is_by_level:
                return forecast_of(self.copies[0], X, self.levels)
            values = np.column_stack([copy.predict(X) for copy in self.copies])
        return QuantileForecast(np.array(self.levels), values.astype(float))


@dataclass(frozen=True)
class ObjectLearner(Learner):
    model: Any
    layout: FrameLayout
    levels: list[float]

    def fit(self, observations: Observations, seed: int) -> Predictor:
        X = self.layout.frame(observations.features)
        fitted = FittedCopies.fit(self.model, X, observations.observed, self.levels, seed)
        return partial(self._predict, fitted)

    def _predict(self, fitted: FittedCopies, new: Inputs) -> Forecast:
        return fitted.predict(self.layout.frame(new.features))


@dataclass(frozen=True)
class FunctionLearner(Learner):
    """The function fits and predicts in one call."""

    function: Callable[[Any, Floats, Any], Any]
    layout: FrameLayout

    def fit(self, observations: Observations, seed: int) -> Predictor:
        return partial(self._predict, observations, seed)

    def _predict(self, observations: Observations, seed: int, new: Inputs) -> Forecast:
        X, X_new = self.layout.frame(observations.features), self.layout.frame(new.features)
        with isolated(seed):
            returned = self.function(X, observations.observed.copy(), X_new)
        return as_forecast(returned, len(X_new))
