"""The learner around the linear quantile solver."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.fitted import QuantileConfig
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast
from reportgen.models.learner import Learner
from reportgen.models.quantile.linear_quantiles import fit_lines, lines_at
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Features, Observations

Basis = Callable[[Features], Floats]


@dataclass(frozen=True)
class LinearFit:
    basis: Basis
    levels: Floats
    coefficients: Floats

    def __call__(self, inputs: Inputs) -> Forecast:
        return lines_at(self.basis(inputs.features), self.levels, self.coefficients)


@dataclass(frozen=True)
class LinearLearner(Learner):
    config: QuantileConfig
    extremes: Features
    """Each feature's lowest and highest value in all rows: where a joint fit must not cross."""

    def basis(self, features: Features) -> Basis:
        return Encoder.learn(features).matrix

    def fit(self, observations: Observations, seed: int) -> LinearFit:
        basis = self.basis(observations.features)
        matrix, levels, reach = basis(observations.features), np.array(self.config.levels), None
        if self.config.method == "noncrossing":
            reach = np.vstack([matrix, basis(self.extremes)])
        lines = fit_lines(matrix, observations.observed, levels, reach, observations.features)
        return LinearFit(basis, levels, lines)
