"""Estimates with intervals. `rate` is always the two-sided chance of missing the truth."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtri, ndtri, stdtrit


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def excludes(self, value: float) -> bool:
        return not self.low <= value <= self.high


def critical_t(dof: float, rate: float) -> float:
    return float(-stdtrit(max(dof, 1.0), rate / 2))


def t_estimate(value: float, error: float, dof: float, rate: float) -> Estimate:
    margin = critical_t(dof, rate) * error
    return Estimate(float(value), float(value - margin), float(value + margin))


def share_estimate(share: float, rows: float, rate: float, dof: float = np.inf) -> Estimate:
    """The exact binomial (Clopper-Pearson) interval, for an effective number of rows.

    When that number is itself estimated, on `dof` degrees of freedom, it is discounted as in
    Korn and Graubard (1998).
    """
    if dof < np.inf:
        rows *= (ndtri(rate / 2) / critical_t(dof, rate)) ** 2
    share = min(max(float(share), 0.0), 1.0)
    hits, misses = share * rows, (1 - share) * rows
    low = betaincinv(hits, misses + 1, rate / 2) if hits > 1e-9 else 0.0
    high = betaincinv(hits + 1, misses, 1 - rate / 2) if misses > 1e-9 else 1.0
    return Estimate(share, min(float(low), share), max(float(high), share))


def std_bound(std: float, dof: float, tail: float) -> float:
    """The true standard deviation at which `std` would have chi-square upper tail `tail`."""
    dof = max(dof, 1.0)
    return float(std * np.sqrt(dof / chdtri(dof, tail)))
