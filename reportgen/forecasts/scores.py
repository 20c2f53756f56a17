"""Scoring rules. Each gives one loss for each row, in the target's units unless it says not."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Mask, blocks, by_blocks, mean_of
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.levels import LevelPair, inner


def levels_of(*forecasts: Forecast) -> list[float]:
    """The levels that all these forecasts state. Other forms can state any but 0 and 1."""
    stated = [set(levels) for forecast in forecasts if (levels := forecast.stated_levels)]
    shared = sorted(set.intersection(*stated)) if stated else list(DEFAULT_LEVELS)
    return shared if len(stated) == len(forecasts) else inner(shared)


def normal_density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def pinball(observed: Floats, quantile: Floats | float, level: float) -> Floats:
    """t (y - q) above the quantile and (1 - t) (q - y) below it (Koenker and Bassett 1978)."""
    error = observed - quantile
    above = level * error
    return np.subtract(above, np.minimum(error, 0, out=error), out=above)


def wis(observed: Floats, forecast: Forecast, levels: Sequence[float]) -> Floats:
    """The weighted interval score: twice the mean pinball loss (Bracher et al. 2021)."""
    total = np.zeros(len(observed))
    for level in levels:
        quantile = np.broadcast_to(forecast.quantile(level), observed.shape)
        for block in blocks(len(observed)):
            total[block] += pinball(observed[block], quantile[block], level)
    total *= 2 / len(levels)
    return total


def wis_parts(observed: Floats, forecast: Forecast, levels: Sequence[float]) -> tuple[float, float]:
    """Mean WIS due to over-prediction, and to under-prediction. The rest is due to width.

    Over-prediction is how far measurements lie under the lower quantiles, and under-prediction
    how far they lie over the upper ones. The median counts half to each.
    """
    over = under = 0.0
    for level in levels:
        quantile, weight = forecast.quantile(level), 0.5 if level == 0.5 else 1.0
        over += weight * mean_of(_excess, quantile, observed) if level <= 0.5 else 0.0
        under += weight * mean_of(_excess, observed, quantile) if level >= 0.5 else 0.0
    return 2 * over / len(levels), 2 * under / len(levels)


def _excess(values: Floats, limits: Floats) -> Floats:
    return np.maximum(values - limits, 0)


def interval_score(observed: Floats, lower: Floats, upper: Floats, pair: LevelPair) -> Floats:
    """Width, plus each miss divided by the chance stated for it (Gneiting and Raftery 2007)."""
    below, above = _excess(lower, observed), _excess(observed, upper)
    return upper - lower + below / pair.lower + above / (1 - pair.upper)


def covered(observed: Floats, forecast: Forecast, pair: LevelPair) -> Mask:
    """Whether each measurement is inside its interval, ends included."""
    return reaches(observed, observed, forecast, pair)


def reaches(low: Floats, high: Floats, forecast: Forecast, pair: LevelPair) -> Mask:
    """Whether the interval holds any of the values from `low` to `high`."""
    slack = forecast.rounding

    def overlap(low: Floats, high: Floats, lower: Floats, upper: Floats) -> Mask:
        return (high + slack >= lower) & (low - slack <= upper)

    return by_blocks(overlap, low, high, *map(forecast.quantile, pair))
