"""Learners around the Gaussian process and the linear quantile solver."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.fitted import QuantileConfig
from reportgen.forecasts import Forecast
from reportgen.models.quantile.linear_quantiles import LinearQuantiles
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Features, Observations

Basis = Callable[[Features], Floats]


@dataclass(frozen=True)
class LinearFit:
    basis: Basis
    model: LinearQuantiles

    def __call__(self, features: Features, noise_variance: Floats | None) -> Forecast:
        return self.model.predict(self.basis(features))


@dataclass(frozen=True)
class LinearLearner:
    config: QuantileConfig
    extremes: Features
    """Each feature's lowest and highest value in all rows: where a joint fit must not cross."""

    def basis(self, features: Features) -> Basis:
        return Encoder.learn(features).matrix

    def fit(self, observations: Observations, seed: int) -> LinearFit:
        basis = self.basis(observations.features)
        matrix, joint = basis(observations.features), self.config.method == "noncrossing"
        bounds = None
        if joint:
            reach = np.vstack([matrix, basis(self.extremes)])
            bounds = reach.min(axis=0), reach.max(axis=0)
        model = LinearQuantiles(self.config.levels, noncrossing=joint)
        return LinearFit(basis, model.fit(matrix, observations.observed, bounds=bounds))
