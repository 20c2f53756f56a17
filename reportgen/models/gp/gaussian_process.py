"""Exact Gaussian process regression, with one length scale per input and fitted noise."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.forecasts import NormalForecast
from reportgen.models.gp.hyperparameters import Prior, Search
from reportgen.models.gp.kernels import KERNELS, Kernel, Points
from reportgen.models.gp.likelihood import Posterior, TrainingSet
from reportgen.models.inputs import Columns, count_rows, read_noise, read_target
from reportgen.models.parameters import Parameters
from reportgen.models.scaling import Scaling, require_variation
from reportgen.readers.arrays import check_indexes
from reportgen.rows.encoding import Encoder, as_codes, categorical
from reportgen.rows.observations import Features

# Bounds memory however many rows are predicted.
CHUNK_ROWS = 512


class Process(Parameters, ABC):
    """What the back ends share: their settings, checked input and freedom from units."""

    log_likelihood: float
    """Log marginal likelihood of the standardised target, without the priors."""

    def __init__(
        self,
        kernel: str = "matern52",
        priors: bool = True,
        restarts: int = 0,
        noise_floor: float = 0.0,
        seed: int = 0,
    ) -> None:
        if kernel not in KERNELS:
            raise InputError(f"Unknown kernel {kernel!r}. Choose from {words.listed([*KERNELS])}.")
        if restarts < 0:
            raise InputError(f"restarts must be 0 or more, not {restarts}.")
        if not 0 <= noise_floor < 1:
            raise InputError(
                "noise_floor is a share of the target's standard deviation, "
                f"at least 0 and below 1, not {noise_floor}."
            )
        self.kernel = kernel
        self.priors = priors
        self.restarts = restarts
        self.noise_floor = noise_floor
        self.seed = seed

    def fit(self, X: Any, y: Any, noise_variance: Any = None, categorical: Any = None) -> Self:
        """Fit to rows X with targets y.

        `noise_variance` is each row's stated noise, to which the fitted noise is added.
        `categorical` marks the columns that hold category codes; text needs no mark.
        """
        check_indexes({"X": X, "y": y, "noise_variance": noise_variance})
        columns, rows = Columns.learn(X, categorical), count_rows(X)
        if not columns.codes:
            raise InputError("X has no columns, and a Gaussian process needs at least one.")
        self.fit_features(
            columns.features(X), read_target(y, rows), read_noise(noise_variance, rows)
        )
        self._columns = columns
        return self

    def predict(self, X: Any, noise_variance: Any = None) -> NormalForecast:
        """Forecast a new measurement at each row. Stated noise defaults to the training median."""
        check_indexes({"X": X, "noise_variance": noise_variance})
        features = self._features_to_predict(X)
        return self.predict_features(features, read_noise(noise_variance, count_rows(X)))

    def fit_features(self, features: Features, target: Floats, noise: Floats | None) -> Self:
        """As `fit`, for rows that have been read and checked."""
        require_variation(target)
        stated = np.zeros(len(target)) if noise is None else noise
        self._encoder, self._scaling = Encoder.learn(features), Scaling.of(as_codes(features))
        self._mean, self._std = target.mean(), target.std()
        self._typical_noise = 0.0 if noise is None else float(np.median(noise))
        standard_target = (target - self._mean) / self._std
        self._fit(self._standardised(features), standard_target, stated / self._std**2)
        return self

    def predict_features(self, features: Features, noise: Floats | None) -> NormalForecast:
        table = self._standardised(features)
        mean, variance = np.empty((2, len(table)))
        for start in range(0, len(table), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            mean[chunk], variance[chunk] = self._predict(table[chunk])
        variance = self._std**2 * variance + (self._typical_noise if noise is None else noise)
        return NormalForecast(self._mean + self._std * mean, np.sqrt(variance))

    def _standardised(self, features: Features) -> Floats:
        table = as_codes(features)
        return np.where(categorical(features), table, self._scaling.apply(table))

    @abstractmethod
    def _fit(self, table: Floats, target: Floats, stated_noise: Floats) -> None:
        """Fit to standardised data, and set `log_likelihood`."""

    @abstractmethod
    def _predict(self, table: Floats) -> tuple[Floats, Floats]:
        """The standardised mean and variance, with the fitted noise but not the stated noise."""


class GaussianProcess(Process):
    """Gaussian process regression whose standard deviation describes a new measurement.

    `priors=False` is plain maximum likelihood. `restarts` adds searches from random starting
    points, drawn with `seed`. `noise_floor` is the least fitted noise, as a share of the target's
    standard deviation.

    >>> forecast = GaussianProcess().fit([1, 2, 3, 4], [1.1, 1.9, 3.2, 3.9]).predict([2.5])
    >>> print(forecast.mean.round(1))
    [2.6]
    """

    def _fit(self, table: Floats, target: Floats, stated_noise: Floats) -> None:
        data = TrainingSet.of(table, self._encoder, target, stated_noise)
        self._posterior = self._best_posterior(data, KERNELS[self.kernel])
        self.log_likelihood = self._posterior.log_likelihood

    @property
    def log_parameters(self) -> Floats:
        return self._posterior.parameters

    def _best_posterior(self, data: TrainingSet, kernel: Kernel) -> Posterior:
        prior = Prior.of(data, kernel, self.priors, self.noise_floor)
        return Search(data, kernel, prior).best(self.restarts, self.seed)

    def _predict(self, table: Floats) -> tuple[Floats, Floats]:
        return self._posterior.predict(Points.of(table, self._encoder))


class TunedProcess(GaussianProcess):
    """Conditions on its rows with the hyperparameters of another fit."""

    def __init__(self, log_parameters: Floats, **settings: Any) -> None:
        super().__init__(**settings)
        self._given = log_parameters

    def _best_posterior(self, data: TrainingSet, kernel: Kernel) -> Posterior:
        try:
            return Posterior(data, kernel, self._given)
        except np.linalg.LinAlgError:
            return super()._best_posterior(data, kernel)
