"""Scoring rules. Losses are in the target's units unless they say not."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Mask, blocks, by_blocks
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
        quantile = forecast.quantile(level)
        for block in blocks(len(observed)):
            total[block] += pinball(observed[block], quantile[block], level)
    total *= 2 / len(levels)
    return total


class Balance(NamedTuple):
    """How measurements lie about one quantile. All mean scores at its level follow from this."""

    below: float
    at_or_below: float
    """Shares of the rows."""
    over: float
    """The mean of max(q - y, 0): how far the quantile over-predicts."""
    under: float
    """The mean of max(y - q, 0)."""

    @classmethod
    def of(cls, observed: Floats, forecast: Forecast, level: float) -> Balance:
        quantile, slack, sums = forecast.quantile(level), forecast.rounding, np.zeros(4)
        for block in blocks(len(observed)):
            errors = observed[block] - quantile[block]
            counts = np.count_nonzero(errors < -slack), np.count_nonzero(errors <= slack)
            sums += *counts, -np.minimum(errors, 0).sum(), np.maximum(errors, 0).sum()
        return cls(*(sums / len(observed)).tolist())

    def pinball(self, level: float) -> float:
        return level * self.under + (1 - level) * self.over


def wis_parts(balances: Mapping[float, Balance]) -> tuple[float, float]:
    """Mean WIS due to over-prediction, and to under-prediction. The rest is due to width.

    Over-prediction is how far measurements lie under the lower quantiles, and under-prediction
    how far they lie over the upper ones. The median counts half to each.
    """
    over = under = 0.0
    for level, balance in balances.items():
        weight = 0.5 if level == 0.5 else 1.0
        over += weight * balance.over if level <= 0.5 else 0.0
        under += weight * balance.under if level >= 0.5 else 0.0
    return 2 * over / len(balances), 2 * under / len(balances)


def interval_score(width: float, lower: Balance, upper: Balance, pair: LevelPair) -> float:
    """Width, plus each miss divided by the chance stated for it (Gneiting and Raftery 2007)."""
    return width + lower.over / pair.lower + upper.under / (1 - pair.upper)


def covered(observed: Floats, forecast: Forecast, pair: LevelPair) -> Mask:
    """Whether each measurement is inside its interval, ends included."""
    return reaches(observed, observed, forecast, pair)


def reaches(low: Floats, high: Floats, forecast: Forecast, pair: LevelPair) -> Mask:
    """Whether the interval holds any of the values from `low` to `high`."""
    slack = forecast.rounding

    def overlap(low: Floats, high: Floats, lower: Floats, upper: Floats) -> Mask:
        return (high + slack >= lower) & (low - slack <= upper)

    return by_blocks(overlap, low, high, *map(forecast.quantile, pair))
