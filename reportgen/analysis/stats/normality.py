"""Whether z has a bell shape, and if not, how it departs from one."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen import words
from reportgen.analysis.gauge import Shape
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import Estimate
from reportgen.arrays import Floats, Ints
from reportgen.config.thresholds import Thresholds

FEWEST_ROWS = 10
OUTLIER_SIGMAS = 3
OUTLIERS_NAMED = 5


class Moments(NamedTuple):
    mean: float
    std: float
    skew: float
    kurtosis: float
    """Excess: 0 for a normal."""

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        mean, rows = float(values.mean()), len(values)
        scaled = values - mean
        size = float(np.sqrt(scaled @ scaled / rows))
        if size <= 1e-12 * abs(mean):
            return cls(mean, 0.0, 0.0, 0.0)
        scaled /= size
        squares = scaled * scaled
        std = size * float(np.sqrt(rows / (rows - 1)))
        return cls(mean, std, float(squares @ scaled / rows), float(squares @ squares / rows - 3))


def skew_score(skew: float, n: float) -> float:
    """D'Agostino's (1970) transform of sample skewness to a standard normal."""
    scaled = skew * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    beta = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w_squared = np.sqrt(2 * (beta - 1)) - 1
    return float(np.arcsinh(scaled * np.sqrt((w_squared - 1) / 2)) / np.sqrt(np.log(w_squared) / 2))


def kurtosis_score(kurtosis: float, n: float) -> float:
    """Anscombe and Glynn's (1983) transform of sample excess kurtosis to a standard normal."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    scaled = (kurtosis + 6 / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    stretch = max(1 + scaled * np.sqrt(2 / (a - 4)), 1e-9)
    return float((1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / stretch)) / np.sqrt(2 / (9 * a)))


def judge_normality(
    z: Floats,
    moments: Moments,
    rows: Ints,
    dependence: Dependence,
    rate: float,
    thresholds: Thresholds,
) -> Shape | str:
    effective = len(z) / dependence.squares_factor(z, moments.std**2) if moments.std else 0.0
    if effective < FEWEST_ROWS:
        return f"Shape needs at least {FEWEST_ROWS} independent rows whose errors differ."
    skew, kurtosis = moments.skew, moments.kurtosis
    # Heavy tails are the common fault, so they get half of the budget.
    tails_score, critical = kurtosis_score(kurtosis, effective), -ndtri(rate / 2)
    heavy = tails_score > critical and kurtosis > thresholds.kurtosis
    skewed = abs(skew_score(skew, effective)) > -ndtri(rate / 6) and abs(skew) > thresholds.skew
    flat = tails_score < ndtri(rate / 6)
    standard = (z - moments.mean) / moments.std if heavy or skewed or flat else z

    margin = critical * np.sqrt(24 / effective) * max(1.0, 1 + kurtosis / 3) ** 2
    estimate = Estimate(kurtosis, max(-2.0, kurtosis - margin), kurtosis + margin)
    if heavy:
        low = kurtosis * (1 - critical / tails_score)
        estimate = estimate._replace(low=max(estimate.low, low))
    measures = f"skew {words.fixed(skew)}"
    if (flat or skewed) and _has_valley(standard):
        return Shape(estimate, True, f"Errors fall into separate clusters ({measures}).")
    if not (heavy or skewed):
        return Shape(estimate, False, f"No clear departure from a bell shape ({measures}).")
    # One-sided outliers raise the kurtosis too, but by no more than a skewed bell does.
    if skewed and kurtosis < 3 * skew**2:
        side = "above" if skew > 0 else "below"
        fault = f"Errors are skewed, with a long tail of measurements {side} the prediction"
    else:
        fault = "Errors have heavy tails: a few are far larger than the rest"
    far = _outliers(standard, rows)
    message = f"{fault} ({measures}). Furthest out: {words.rows_named(far)}."
    return Shape(estimate, True, message, far)


def _has_valley(standard: Floats) -> bool:
    """Whether the histogram sinks to half its height between two well-filled peaks."""
    counts = np.convolve(np.histogram(standard, 32, (-4, 4))[0], [1, 2, 1], "same") / 4
    lower_peak = np.minimum(
        np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    )
    filled = lower_peak >= max(4, counts.max() / 8)
    return bool(np.any(filled & (counts < lower_peak / 2)))


def _outliers(standard: Floats, rows: Ints) -> list[int]:
    sizes = np.abs(standard)
    far = np.flatnonzero(sizes > min(OUTLIER_SIGMAS, 0.99 * sizes.max()))
    worst = far[np.argsort(-sizes[far])]
    return list(dict.fromkeys(rows[worst[: 100 * OUTLIERS_NAMED]].tolist()))[:OUTLIERS_NAMED]
