"""Whether z has a bell shape, and if not, how it departs from one."""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats


class Moments(NamedTuple):
    mean: float
    std: float
    skew: float
    kurtosis: float
    """Excess: 0 for a normal."""

    @classmethod
    def of(cls, values: Floats) -> Moments:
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


def has_valley(standard: Floats) -> bool:
    """Whether the histogram sinks to half its height between two well-filled peaks."""
    counts = np.convolve(np.histogram(standard, 32, (-4, 4))[0], [1, 2, 1], "same") / 4
    lower_peak = np.minimum(
        np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    )
    filled = lower_peak >= max(4, counts.max() / 8)
    return bool(np.any(filled & (counts < lower_peak / 2)))
