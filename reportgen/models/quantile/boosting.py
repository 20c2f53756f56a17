"""Boosted quantiles from scikit-learn, which is slow to import."""

from dataclasses import dataclass

import numpy as np
from sklearn import ensemble

from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.encoding import as_codes, categorical
from reportgen.rows.observations import Observations


@dataclass(frozen=True)
class BoostingLearner(Learner):
    levels: list[float]

    def fit(self, observations: Observations, seed: int) -> Predictor:
        observed, matrix = observations.observed, as_codes(observations.features)
        centre, unit = observed.mean(), observed.std() or 1.0
        models = [
            ensemble.HistGradientBoostingRegressor(
                loss="quantile",
                quantile=level,
                # On few rows, more trees would fit the noise and make the bands too narrow.
                max_iter=int(np.clip(len(observed) // 12, 15, 60)),
                learning_rate=0.15,
                max_leaf_nodes=int(np.clip(np.sqrt(len(observed)) / 4, 4, 24)),
                min_samples_leaf=int(np.clip(len(observed) // 10, 3, 30)),
                categorical_features=categorical(observations.features),
                early_stopping=False,
                random_state=seed,
            ).fit(matrix, (observed - centre) / unit)
            for level in self.levels
        ]

        def predict(new: Inputs) -> Forecast:
            values = np.array([model.predict(as_codes(new.features)) for model in models]).T
            return QuantileForecast(np.array(self.levels), centre + unit * values)

        return predict
