"""Scoring rules. Each gives one loss for each row, in the target's units unless it says not."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.forecasts.base import Forecast
from reportgen.forecasts.levels import LevelPair, inner

# Arithmetic on this many rows stays in the processor's cache, and is several times faster.
BLOCK_ROWS = 16_384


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
        for block in _blocks(len(observed)):
            total[block] += pinball(observed[block], quantile[block], level)
    total *= 2 / len(levels)
    return total


def mean_of(score: Callable[..., Floats], *columns: Floats) -> float:
    """The mean of a score of these columns, without holding it for all rows at once."""
    rows = len(columns[0])
    return float(sum(score(*(c[block] for c in columns)).sum() for block in _blocks(rows)) / rows)


def wis_parts(observed: Floats, forecast: Forecast, levels: Sequence[float]) -> tuple[float, float]:
    """Mean WIS due to over-prediction, and to under-prediction. The rest is due to width.

    Over-prediction is how far measurements lie under the lower quantiles, and under-prediction
    how far they lie over the upper ones. The median counts half to each.
    """
    over = under = 0.0
    for level in levels:
        error = observed - forecast.quantile(level)
        weight = 0.5 if level == 0.5 else 1.0
        over -= weight * np.minimum(error, 0).mean() if level <= 0.5 else 0.0
        under += weight * np.maximum(error, 0).mean() if level >= 0.5 else 0.0
    return 2 * over / len(levels), 2 * under / len(levels)


def interval_score(observed: Floats, lower: Floats, upper: Floats, pair: LevelPair) -> Floats:
    """Width, plus each miss divided by the chance stated for it (Gneiting and Raftery 2007)."""
    score = upper - lower
    score += np.maximum(lower - observed, 0) / pair.lower
    score += np.maximum(observed - upper, 0) / (1 - pair.upper)
    return score


def covered(observed: Floats, forecast: Forecast, pair: LevelPair) -> Mask:
    """Whether each measurement is inside its interval, ends included."""
    slack = forecast.rounding
    above_lower = observed >= forecast.quantile(pair.lower) - slack
    return above_lower & (observed <= forecast.quantile(pair.upper) + slack)


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS))
