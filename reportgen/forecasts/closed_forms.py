"""The CRPS of common families at location 0 and scale 1 (Jordan, Krüger and Lerch 2019)."""

from collections.abc import Callable

import numpy as np
from scipy import special
from scipy.special import betainc, betaln, gammainc, ndtr

from reportgen.arrays import Floats


def student(y: Floats, df: Floats) -> Floats:
    df = np.where(df > 1, df, np.nan)
    log_beta = betaln(0.5, df / 2)
    density = np.exp(-(df + 1) / 2 * np.log1p(y * y / df) - log_beta) / np.sqrt(df)
    spread = np.sqrt(df) * np.exp(betaln(0.5, df - 0.5) - 2 * log_beta)
    return y * (2 * special.stdtr(df, y) - 1) + 2 * (density * (df + y * y) - spread) / (df - 1)


def log_normal(y: Floats, s: Floats) -> Floats:
    z = np.log(np.maximum(y, 0)) / s
    return y * (2 * ndtr(z) - 1) - 2 * np.exp(s * s / 2) * (ndtr(z - s) - ndtr(-s / np.sqrt(2)))


def gamma(y: Floats, a: Floats) -> Floats:
    below, moment = (2 * gammainc(shape, np.maximum(y, 0)) - 1 for shape in (a, a + 1))
    return y * below - a * moment - np.exp(-betaln(0.5, a))


def poisson(y: Floats, mu: Floats) -> Floats:
    count = np.floor(y)
    chance = np.exp(special.xlogy(count, mu) - mu - special.gammaln(count + 1))
    spread = special.i0e(2 * mu) + special.i1e(2 * mu)
    return (y - mu) * (2 * special.pdtr(count, mu) - 1) + mu * (2 * chance - spread)


def negative_binomial(y: Floats, n: Floats, p: Floats) -> Floats:
    count = np.floor(y)
    below = betainc(n, count + 1, p)
    moment = np.where(count > 0, betainc(n + 1, np.maximum(count, 1), p), 0)
    spread = special.hyp2f1(n + 1, 0.5, 2, -4 * (1 - p) / p**2)
    return y * (2 * below - 1) - n * (1 - p) / p**2 * (p * (2 * moment - 1) + spread)


STANDARD_CRPS: dict[str, Callable[..., Floats]] = {
    "t": student,
    "lognorm": log_normal,
    "gamma": gamma,
    "poisson": poisson,
    "nbinom": negative_binomial,
}
"""By scipy's name. Each gives NaN outside the range in which it holds."""
