"""Estimates with intervals. `rate` is always the two-sided chance of missing the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtri, ndtr, ndtri, stdtrit

from reportgen.arrays import Floats
from reportgen.rows.dependence import VariancePart

# A large fault is ruled out by one-sided 95% bounds, which are the ends of a 90% interval.
RULING_OUT_RATE = 0.1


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


def std_bounds(
    parts: Sequence[VariancePart], rate: float, heaviness: tuple[float, float] = (1, 1)
) -> tuple[float, float]:
    """For the root of a sum of variances (Graybill and Wang 1980).

    One part gives the usual chi-square bounds.
    `heaviness` divides the degrees of freedom, for the lower and for the upper bound.
    """
    variances, dofs = np.array(parts).T
    bounds = []
    for side, tail, divisor in zip((-1, 1), (rate / 2, 1 - rate / 2), heaviness, strict=True):
        dof = np.maximum(dofs / divisor, 1.0)
        margins = variances * (dof / chdtri(dof, tail) - 1)
        bounds.append(float(np.sqrt(max(variances.sum() + side * np.sqrt(margins @ margins), 0))))
    return bounds[0], bounds[1]


def anytime_rate(rows: float, rate: float) -> float:
    """The rate for one look that keeps to `rate` over all looks at a growing table.

    From the normal-mixture boundary of Robbins (1970), which is tightest near 100 rows.
    """
    prior = 10 / rows
    critical = np.sqrt((1 + prior) * (np.log1p(1 / prior) - 2 * np.log(rate)))
    return float(2 * ndtr(-critical))


def ratio_score(
    inside: Floats, rows: Floats, outside: Floats, others: Floats, dispersion: Floats | float
) -> Floats:
    """A standard normal score for two mean squares having one expectation.

    It is the signed root of the gamma likelihood ratio, corrected for its bias. `dispersion` is 1
    for the squares of independent normal values.
    """
    inside, outside = np.maximum(inside, 1e-12), np.maximum(outside, 1e-12)
    pooled = (rows * inside + others * outside) / (rows + others)
    deviance = rows * np.log(pooled / inside) + others * np.log(pooled / outside)
    # Coarse scores pile up at their least value, which a dispersion under 1 would call too rare.
    is_quiet = (inside < outside) == (rows < others)
    dispersion = np.where(is_quiet, np.maximum(dispersion, 1), dispersion)
    root = np.sign(inside - outside) * np.sqrt(np.maximum(deviance, 0) / dispersion)
    return root + np.sqrt(2 * dispersion) * (rows**-0.5 - others**-0.5) / 3


def drawn_together(first: Floats, second: Floats, doubt: Floats | float) -> tuple[Floats, Floats]:
    """Two means, moved towards each other by as much as their gap is in doubt."""
    move = np.clip(first - second, -doubt, doubt) / 2
    return first - move, second + move


def unskewed(scores: Floats, skew: float, rows: Floats, others: Floats) -> Floats:
    """Shrink the scores of gaps between two means, on the side where skewed values give them a
    long tail (Wilson and Hilferty 1931)."""
    lean = np.sign(scores) * skew * (others - rows) / np.sqrt(rows * others * (rows + others))
    lean = np.maximum(lean, 1e-6)
    return np.sign(scores) * 6 / lean * (np.cbrt(1 + lean * np.abs(scores) / 2) - 1)
