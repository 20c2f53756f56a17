"""Exact Gaussian process regression, with one length scale per input and fitted noise."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.forecasts import NormalForecast
from reportgen.models.gp.hyperparameters import Prior, Search
from reportgen.models.gp.kernels import KERNELS, Points
from reportgen.models.gp.likelihood import TrainingSet
from reportgen.models.inputs import Columns, Scaling, read_noise, read_target

# Bounds memory however many rows are predicted.
CHUNK_ROWS = 512


class Process(ABC):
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
        columns, table = Columns.read(X, categorical)
        if not columns.count:
            raise InputError("X has no columns, and a Gaussian process needs at least one.")
        target = read_target(y, len(table))
        stated = read_noise(noise_variance, len(table), default=0)
        self._columns, self._scaling = columns, Scaling.of(table)
        self._mean, self._std = target.mean(), target.std()
        self._typical_noise = float(np.median(stated))
        standard_target = (target - self._mean) / self._std
        self._fit(self._standardised(table), standard_target, stated / self._std**2)
        return self

    def predict(self, X: Any, noise_variance: Any = None) -> NormalForecast:
        """Forecast a new measurement at each row. Stated noise defaults to the training median."""
        if not hasattr(self, "log_likelihood"):
            raise InputError("Call fit before predict.")
        table = self._standardised(self._columns.encode(X))
        stated = read_noise(noise_variance, len(table), default=self._typical_noise)
        mean, variance = np.empty((2, len(table)))
        for start in range(0, len(table), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            mean[chunk], variance[chunk] = self._predict(table[chunk])
        return NormalForecast(
            self._mean + self._std * mean, np.sqrt(self._std**2 * variance + stated)
        )

    def _standardised(self, table: Floats) -> Floats:
        scaled, codes = self._scaling.apply(table), list(self._columns.categories)
        scaled[:, codes] = table[:, codes]
        return scaled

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
        kernel = KERNELS[self.kernel]
        data = TrainingSet.of(table, self._columns, target, stated_noise)
        prior = Prior.of(data, kernel, self.priors, self.noise_floor)
        self._posterior = Search(data, kernel, prior).best(self.restarts, self.seed)
        self.log_likelihood = self._posterior.log_likelihood

    def _predict(self, table: Floats) -> tuple[Floats, Floats]:
        return self._posterior.predict(Points.of(table, self._columns))
