"""The quantile models that use scikit-learn, which is slow to import."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.preprocessing import SplineTransformer

from reportgen.arrays import Floats
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.models.learner import Learner, Predictor
from reportgen.models.quantile.learners import Basis, LinearLearner
from reportgen.rows.encoding import Encoder, as_codes, categorical
from reportgen.rows.observations import Features, Observations

ROWS_PER_KNOT = 60
MOST_KNOTS = 7
# The fit slows with the square of this.
KNOTS_FOR_ALL_FEATURES = 32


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


class SplineLearner(LinearLearner):
    """Additive quadratic splines that go on as straight lines beyond the data."""

    def basis(self, features: Features) -> Basis:
        encoder = Encoder.learn(features)
        rows = len(features[0].values)
        affordable = min(
            2 + rows // (ROWS_PER_KNOT * len(features)), KNOTS_FOR_ALL_FEATURES // len(features)
        )
        knots = int(np.clip(affordable, 2, MOST_KNOTS))
        splines = [_spline(block, knots) for block in encoder.blocks(features)]

        def expand(features: Features) -> Floats:
            pairs = zip(splines, encoder.blocks(features), strict=True)
            return np.hstack([spline.transform(x) if spline else x for spline, x in pairs])

        return expand


def _spline(block: Floats, knots: int) -> Any:
    distinct = len(np.unique(block[:, 0]))
    if block.shape[1] > 1 or distinct < 3:
        return None
    places = np.quantile(block, np.linspace(0, 1, min(knots, distinct - 1)), method="nearest")
    return SplineTransformer(
        degree=2, knots=np.unique(places)[:, None], extrapolation="linear", include_bias=False
    ).fit(block)
