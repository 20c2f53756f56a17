"""The learner around the linear quantile solver."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.fitted import QuantileConfig
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast
from reportgen.models.learner import Basis, Coefficients, Learner, Predictor
from reportgen.models.quantile.bootstrap import bootstrap_coefficients
from reportgen.models.quantile.linear_quantiles import fit_lines, lines_at
from reportgen.models.quantile.splines import Splines
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Features, Observations

# Beyond this many coefficients, confidence bands would take far longer than everything else.
MOST_BOOTSTRAP_TERMS = 26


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

    def fit(self, observations: Observations, seed: int) -> LinearFit:
        features = observations.features
        basis = (Splines if self._bends else Encoder).learn(features).matrix
        matrix, levels = basis(features), np.array(self.config.levels)
        reach = np.vstack([matrix, basis(self.extremes)]) if self._is_joint else None
        lines = fit_lines(matrix, observations.observed, levels, reach, features)
        return LinearFit(basis, levels, lines)

    def fit_with_coefficients(
        self, observations: Observations, seed: int
    ) -> tuple[Predictor, Coefficients]:
        fit, features = self.fit(observations, seed), observations.features
        terms = None if self._bends else ["Intercept", *Encoder.learn(features).terms]
        replicates = None
        if fit.coefficients.shape[1] <= MOST_BOOTSTRAP_TERMS:
            replicates = bootstrap_coefficients(
                fit.basis(features),
                observations.observed,
                fit.levels,
                observations.groups,
                seed,
                None if self._is_joint else fit.coefficients,
            )
        return fit, Coefficients(fit.basis, terms, fit.coefficients, replicates)

    @property
    def _bends(self) -> bool:
        return self.config.method == "spline"

    @property
    def _is_joint(self) -> bool:
        return self.config.method == "noncrossing"
