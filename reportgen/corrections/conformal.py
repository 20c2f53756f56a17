"""Split conformal calibration, and its form for quantiles (Romano, Patterson and Candès 2019)."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.corrections.effects import Amount, Effect, Inputs
from reportgen.corrections.lesson import Lesson, weighted_quantile
from reportgen.corrections.regression import fit
from reportgen.corrections.tails import HEAVY
from reportgen.corrections.terms import knots_for, named_term, term_for
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, QuantileForecast
from reportgen.forecasts.levels import central_pairs, inner, tidy

# With this many rows beyond its outermost level, each tail is set by itself, which mends skew too.
ROWS_IN_EACH_TAIL = 4
# How much the log of the errors' size typically differs between series, and between horizons.
BY_SERIES, BY_HORIZON = 1.0, 0.3


def rows_needed(level: float) -> int:
    """The fewest rows for which the conformal rank exists. In floats, 0.9 / 0.1 is above 9."""
    exact = Fraction(str(tidy(level)))
    return math.ceil(exact / (1 - exact))


@dataclass(frozen=True)
class Conformal:
    levels: list[float]
    offsets: list[float]
    """For each level, in each row's unit."""
    unit_of_points: Amount
    """The log of the unit for a row that states no width. Any other row's unit is its width."""

    needs_rows: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not self.levels or len(self.levels) != len(self.offsets):
            raise ValueError("each level needs one offset")
        if self.levels != sorted(set(self.levels)) or self.levels[0] < 0 or self.levels[-1] > 1:
            raise ValueError("the levels must rise from 0 to 1")

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        forecast, weights = lesson.forecast, lesson.weights
        levels = forecast.stated_levels or lesson.settings.levels
        rows = int(np.count_nonzero(weights, axis=1).min())
        amounts, units = _units_of_points(lesson)
        units = np.where(forecast.scale > 0, forecast.scale, units)

        def excess(level: float) -> Floats:
            return (lesson.observations.observed - forecast.quantile(level)) / units

        def margin(scores: Floats, level: float) -> Floats:
            _check_rows(rows, level)
            return weighted_quantile(scores, weights, level)

        offsets: dict[float, Floats] = {}
        none, pairs = np.zeros((len(weights), 1)), central_pairs(levels)
        independent = rows * lesson.worth(lesson.errors.least).share[-1, 0]
        if pairs and independent * pairs[0].lower < ROWS_IN_EACH_TAIL:
            offsets[0.5] = none
            for pair in pairs:
                both = margin(np.maximum(-excess(pair.lower), excess(pair.upper)), pair.coverage)
                offsets |= {pair.lower: -both, pair.upper: both}
        for level in inner(set(levels) - set(offsets)):
            side = 1 if level >= 0.5 else -1
            offsets[level] = side * margin(side * excess(level), max(level, 1 - level))
        by_fold = np.hstack([offsets.get(level, none) for level in levels]).tolist()
        return [cls(list(levels), *fold) for fold in zip(by_fold, amounts, strict=True)]

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        if lacking := sorted(set(self.levels) - set(forecast.stated_levels or self.levels)):
            raise InputError(
                f"This correction also needs the quantiles at {words.listed(lacking)}."
            )
        base, width = QuantileForecast.of(forecast, self.levels), forecast.scale
        units = np.where(width > 0, width, np.exp(self.unit_of_points.by_row(forecast, inputs)))
        # Levels move by different amounts, so the method itself could make them cross.
        return QuantileForecast(base.levels, base.values + np.outer(self.offsets, units).T).sorted()

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.unit_of_points.effects

    @property
    def changes_nothing(self) -> bool:
        return False


def _units_of_points(lesson: Lesson) -> tuple[list[Amount], Floats]:
    """The least usual width or, where no row has one, the size of each series' past errors."""
    widths, folds = lesson.forecast.scale, len(lesson.weights)
    knots = knots_for(len(widths))
    terms = [
        *term_for(lesson, "series", BY_SERIES),
        *term_for(lesson, "horizon", BY_HORIZON, knots),
    ]
    terms += named_term(lesson, BY_SERIES / 2)
    if widths.any() or not terms:
        unit = float(np.quantile(widths[widths > 0], 0.1)) if widths.any() else 1.0
        return [Amount(math.log(unit))] * folds, np.array(unit)
    found = fit(lesson, HEAVY, terms)
    return found.log_factor.amounts(lesson, found.log_factor.overall), found.factors


def _check_rows(rows: int, level: float) -> None:
    if rows < rows_needed(level):
        raise InputError(
            f"Conformal calibration at level {tidy(level):g} has no finite interval: "
            f"{rows_needed(level)} rows are needed to learn it, and "
            f"{words.count(rows, 'row')} could be set aside. "
            "Add rows, or ask for less extreme `levels`."
        )
