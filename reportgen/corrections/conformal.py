"""Split conformal calibration, and its form for quantiles (Romano, Patterson and Candès 2019)."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast
from reportgen.forecasts.levels import central_pairs, inner, tidy
from reportgen.rows.observations import Features

# With this many rows beyond its outermost level, each tail is set by itself, which mends skew too.
ROWS_IN_EACH_TAIL = 4


def conformal_rank(rows: int, level: float) -> int:
    """ceil(level x (rows + 1)). In floats, 0.55 x 100 is just above 55 and would give 56."""
    return math.ceil(_exact(level) * (rows + 1))


def rows_needed(level: float) -> int:
    """The fewest rows for which the conformal rank exists."""
    return math.ceil(_exact(level) / (1 - _exact(level)))


@dataclass(frozen=True)
class Conformal:
    levels: list[float]
    offsets: Floats
    in_sigmas: bool
    """Whether offsets are multiples of each row's sigma, which keeps a normal model's widths."""

    @classmethod
    def learn(cls, observed: Floats, forecast: Forecast, levels: list[float]) -> "Conformal":
        if isinstance(forecast, QuantileForecast):
            levels = forecast.levels.tolist()
        in_sigmas = isinstance(forecast, NormalForecast) and bool(forecast.std.all())
        unit = forecast.scale if in_sigmas else 1.0

        def excess(level: float) -> Floats:
            return (observed - forecast.quantile(level)) / unit

        offsets: dict[float, float] = {}
        pairs = central_pairs(levels)
        if pairs and len(observed) * pairs[0].lower < ROWS_IN_EACH_TAIL:
            offsets[0.5] = 0.0
            for pair in pairs:
                outside = np.maximum(-excess(pair.lower), excess(pair.upper))
                margin = _conformal_quantile(outside, pair.coverage)
                offsets |= {pair.lower: -margin, pair.upper: margin}
        for level in inner(set(levels) - set(offsets)):
            side = 1 if level >= 0.5 else -1
            offsets[level] = side * _conformal_quantile(side * excess(level), max(level, 1 - level))
        return cls(levels, np.array([offsets.get(level, 0.0) for level in levels]), in_sigmas)

    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        base = QuantileForecast.of(forecast, self.levels)
        unit = forecast.scale[:, None] if self.in_sigmas else 1.0
        # Levels move by different amounts, so the method itself could make them cross.
        return QuantileForecast(base.levels, base.values + self.offsets * unit).sorted()


def _conformal_quantile(scores: Floats, level: float) -> float:
    rank = conformal_rank(len(scores), level)
    if rank > len(scores):
        raise InputError(
            f"Conformal calibration at level {tidy(level):g} has no finite interval: "
            f"{rows_needed(level)} rows are needed to learn it, and "
            f"{words.count(len(scores), 'row')} could be set aside. "
            "Add rows, or ask for less extreme `levels`."
        )
    return float(np.partition(scores, rank - 1)[rank - 1])


def _exact(level: float) -> Fraction:
    return Fraction(str(tidy(level)))
