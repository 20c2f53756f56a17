"""How much evidence rows hold when they share a group or are correlated along an order."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.rows.observations import Observations
from reportgen.rows.splits import unit_codes

# With fewer distinct steps, correlation is measured from row to row instead of step to step.
FEWEST_STEPS = 8
# Longer series are summed in blocks, which keeps the variance of their mean.
MOST_STEPS = 20_000
# Chance alone often gives a short independent series a factor up to this.
NOTABLE_FACTOR = 2.0
BATCH_COMPANIONS = 4


class Inflation(NamedTuple):
    """How many times the variance of a mean exceeds what independent rows would give."""

    factor: float = 1.0
    dof: float = np.inf
    """Degrees of freedom of that estimate."""


@dataclass(frozen=True)
class Clusters:
    codes: Ints

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes).astype(float)

    @cached_property
    def companions(self) -> float:
        """How many other rows the average row shares its cluster with."""
        return float(self.sizes @ self.sizes / len(self.codes) - 1)

    def sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values), float)

    def inflation(self, centred: Floats) -> Inflation:
        """The bias-reduced cluster sandwich, with Satterthwaite's degrees of freedom."""
        rows, total = len(centred), centred @ centred
        if len(self.sizes) == 1:
            return Inflation(rows, 1)
        if total == 0 or self.companions == 0:
            return Inflation()
        sandwich = np.sum(self.sums(centred) ** 2 / (1 - self.sizes / rows))
        factor = max(1.0, float(sandwich / total * (rows - 1) / rows))
        correlation = min(1.0, (factor - 1) / self.companions)
        weights = self.sizes * (1 + (self.sizes - 1) * correlation)
        return Inflation(factor, float(weights.sum() ** 2 / (weights @ weights) - 1))

    def squares_factor(self, centred: Floats, expected_variance: float) -> float:
        """The factor for squared errors, whose correlation is the square of the errors' own."""
        if self.companions == 0:
            return 1.0
        rows = len(centred)
        between = np.sum(self.sums(centred) ** 2 / self.sizes)
        within = (centred @ centred - between) / (rows - len(self.sizes))
        # A few clusters may agree by luck, so also ask what a right forecast would leave to them.
        correlation = 1 - within / max(float(centred @ centred) / (rows - 1), expected_variance)
        return 1 + self.companions * max(0.0, float(correlation)) ** 2


@dataclass(frozen=True)
class Dependence:
    rows: int
    groups: Clusters | None = None
    steps: Clusters | None = None
    """Rows at the same point of the order, numbered along it."""

    @classmethod
    def of(cls, observations: Observations) -> "Dependence":
        rows = len(observations)
        groups = steps = None
        if observations.groups is not None and rows > 1:
            groups = Clusters(unit_codes(observations))
        if observations.order is not None and rows >= FEWEST_STEPS:
            codes = np.unique(observations.order.values, return_inverse=True)[1]
            if codes.max() + 1 < FEWEST_STEPS:
                codes = np.argsort(np.argsort(codes, kind="stable"))
            steps = Clusters(codes // (codes.max() // MOST_STEPS + 1))
        return cls(rows, groups, steps)

    def inflation(self, values: Floats | Mask, detrended: Floats | None = None) -> Inflation:
        """`detrended` stands in along the order, so that a tested drift cannot hide itself."""
        if self.groups is None and self.steps is None:
            return Inflation()
        centred = values - values.mean()
        by_group = self.groups.inflation(centred) if self.groups else Inflation()
        by_order = self._along_order(centred if detrended is None else detrended)
        # Rows that share both a group and a step would otherwise count twice.
        shared = self._cells.inflation(centred).factor if self._cells else 1.0
        factor = max(by_group.factor + by_order.factor - shared, by_group.factor, by_order.factor)
        return Inflation(min(factor, self.rows), min(by_group.dof, by_order.dof))

    def squares_factor(self, errors: Floats, expected_variance: float) -> float:
        """The inflation that correlated errors imply for any measure of their size."""
        if self.groups is None and self.steps is None:
            return 1.0
        centred = errors - errors.mean()
        factor = self.groups.squares_factor(centred, expected_variance) if self.groups else 1.0
        if self.steps:
            # Errors far larger than stated also jump further from step to step than a right
            # forecast's could, however correlated. Only what would fit a right one counts.
            excess = max(1.0, float(centred.var()) / expected_variance)
            correlations = np.maximum(
                1 - excess * (1 - _autocorrelations(self.steps.sums(centred))), 0
            )
            along = self.steps.squares_factor(centred, 0.0 if centred.any() else 1.0)
            serial = min(1.0, (along - 1) / self.steps.companions) if self.steps.companions else 1.0
            reach = 2 * serial * (1 + self.steps.companions) * (correlations @ correlations)
            factor = max(factor, along + float(reach))
        return min(factor, self.rows)

    def independent_rows(self, errors: Floats) -> int:
        """The groups, or fewer if errors are clearly correlated along the order."""
        rows = len(self.groups.sizes) if self.groups else self.rows
        factor = self._along_order(errors - errors.mean()).factor if self.steps else 1.0
        return max(1, min(rows, round(self.rows / factor))) if factor > NOTABLE_FACTOR else rows

    def mean_error(self, values: Floats) -> tuple[float, float]:
        """The standard error of the mean, and its degrees of freedom."""
        factor, dof = self.inflation(values)
        return float(np.sqrt(values.var(ddof=1) * factor / self.rows)), min(dof, self.rows - 1)

    @cached_property
    def _cells(self) -> Clusters | None:
        if self.groups is None or self.steps is None:
            return None
        both = self.groups.codes.astype(np.int64) * len(self.steps.sizes) + self.steps.codes
        return Clusters(np.unique(both, return_inverse=True)[1])

    def _along_order(self, centred: Floats) -> Inflation:
        if self.steps is None:
            return Inflation()
        within = self.steps.inflation(centred)
        serial = 1 + 2 * float(_autocorrelations(self.steps.sums(centred)).sum())
        if self.steps.companions >= BATCH_COMPANIONS:
            # A few batches correlate by chance. Only what their rows share can carry over.
            serial = 1 + (serial - 1) * (1 - 1 / within.factor)
        dof = min(within.dof, len(self.steps.sizes) - 1) / (2 * serial - 1)
        return Inflation(within.factor * serial, max(dof, 1.5))


def _autocorrelations(series: Floats) -> Floats:
    """Correlations from lag 1 on, for as long as they are positive (Geyer 1992).

    Short series understate them, so a first-order decay is used instead when it sums to more.
    Its first lag is raised by the known bias, (1 + 3r) / n, and by 2.5 / n for luck.
    """
    steps = len(series)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 2 * steps)) ** 2)[: steps - steps % 2]
    if covariances[0] <= 0:
        return np.empty(0)
    correlations = covariances / covariances[0]
    positive_pairs = np.cumprod(correlations.reshape(-1, 2).sum(axis=1) > 0).sum()
    measured = correlations[1 : 2 * positive_pairs]
    # A memory longer than a third of the series cannot be told from a fault of the forecast.
    first = np.clip(correlations[1] + (3.5 + 3 * correlations[1]) / steps, 0, 1 - 3 / steps)
    lags = np.arange(1, min(steps, 2000))
    decaying = first**lags * (1 - lags / steps)
    return measured if measured.sum() > decaying.sum() else decaying
