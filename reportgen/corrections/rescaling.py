"""Moving and stretching a forecast, everywhere alike or along one feature."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Mask
from reportgen.corrections.drift import drift
from reportgen.corrections.effects import Amount, Effect, Inputs
from reportgen.corrections.lesson import Lesson, weighted_quantile
from reportgen.corrections.regression import WILD, Fit, fit
from reportgen.corrections.shrinkage import TYPICAL_FACTOR, TYPICAL_SHIFT, shrunk
from reportgen.corrections.tails import NORMAL, Tails
from reportgen.corrections.terms import Term, named_term
from reportgen.forecasts import Forecast

# The typical size of an effect that was asked for by name.
NAMED_EFFECT = 0.4
# The typical overall log factor of error bars that need effects, and so are seldom right overall.
UNEVEN_FACTOR = 0.3
# A shift in widths is harmless to small rows, so one in the target's units must fit this much
# better, in twice the log likelihood. With one plain amount, it is the other way round.
CLEARLY_BETTER = 3.0
# A quantile of normal errors varies this many times as much as their mean or spread does.
QUANTILE_DOUBT = 1.3
# Along an order, errors wander off and come back. A shift must be beyond chance at this rate, or
# at the second if it is asked for by name, which the advice does only after a check has seen one.
WANDERING_RATE, WANDERING_RATE_IF_NAMED = 0.02, 0.1
MOST_FURTHER_STRETCH = 2.0
LARGEST_LOG = 500


@dataclass(frozen=True)
class Rescaling:
    log_factor: Amount
    shift: Amount = Amount()  # noqa: RUF009
    shift_in_widths: bool = False
    """Whether the shift is a multiple of each row's width, or else in the target's units."""

    needs_rows: ClassVar[bool] = True

    def __post_init__(self) -> None:
        amounts = (max(map(abs, effect.amounts)) for effect in self.log_factor.effects)
        if abs(self.log_factor.overall) + sum(amounts) > LARGEST_LOG:
            raise ValueError("the factor is too large to compute with")

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        terms = named_term(lesson, NAMED_EFFECT)
        shifts = lesson.settings.recalibrate == "shift-scale"
        return cls.fitted(lesson, NORMAL, terms, terms if shifts else None)[0]

    @classmethod
    def fitted(
        cls,
        lesson: Lesson,
        tails: Tails,
        factor_terms: list[Term],
        shift_terms: list[Term] | None,
    ) -> tuple[list[Self], Fit]:
        errors = lesson.errors
        in_widths: Mask = np.zeros((len(lesson.weights), 1), bool)
        typical_width = np.median(errors.width)
        if shift_terms is not None:
            in_widths = _suits_widths(lesson, bool(shift_terms or lesson.observations.series))
        unit = np.where(in_widths, 1.0, typical_width / errors.width)
        found = fit(lesson, tails, factor_terms, shift_terms, unit)
        shift, log_factor = found.shift.overall, found.log_factor.overall
        doubt = 1.0
        if not errors.are_normal:
            more_shift, more_factor = _match_coverage(lesson, found, unit, shift_terms is not None)
            shift, log_factor, doubt = shift + more_shift, log_factor + more_factor, QUANTILE_DOUBT
        left = np.clip(found.standardised(errors.least), -WILD, WILD)
        if shift_terms is not None:
            spread = np.exp(log_factor) / np.sqrt(lesson.mean(unit * unit) + 1e-300) + 1e-300
            present = _not_faded(lesson, shift / spread, left)
            lasting = _lasting_shift(lesson, present, left, doubt, log_factor)
            if lesson.forecast.scale.any():  # What is not shifted away must fit in the error bars.
                log_factor = log_factor + np.log1p((present - lasting) ** 2) / 2
            shift = lasting * spread
        error = doubt / np.sqrt(2 * lesson.worth(left * left).rows)
        log_factor = shrunk(log_factor, error, UNEVEN_FACTOR if factor_terms else TYPICAL_FACTOR)
        # Terms fit their own rows better than they will fit new ones.
        log_factor = log_factor + found.freedom / (
            2 * lesson.usable_weights.sum(axis=1, keepdims=True) + 1
        )
        parts = zip(
            found.log_factor.amounts(lesson, log_factor),
            found.shift.amounts(lesson, shift, np.where(in_widths, 1.0, typical_width)),
            in_widths[:, 0].tolist(),
            strict=True,
        )
        return [cls(*part) for part in parts], found

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        shift = self.shift.by_row(forecast, inputs)
        factor = np.exp(self.log_factor.by_row(forecast, inputs))
        return forecast.adjusted(shift * forecast.scale if self.shift_in_widths else shift, factor)

    @property
    def effects(self) -> tuple[Effect, ...]:
        return *self.log_factor.effects, *self.shift.effects

    @property
    def changes_nothing(self) -> bool:
        return not (self.shift or self.log_factor)


def _not_faded(lesson: Lesson, shift: Floats, left: Floats) -> Floats:
    """A drift may take a shift back. To let it add to one would chase the errors' last swing."""
    if lesson.times is None:
        return shift
    return np.clip(shift + drift(lesson, left), np.minimum(shift, 0), np.maximum(shift, 0))


def _lasting_shift(
    lesson: Lesson, shift: Floats, left: Floats, doubt: float, log_factor: Floats
) -> Floats:
    """The part of a shift, in standard deviations, that later rows can be expected to show too."""
    worth = lesson.worth(left)
    error = doubt / np.sqrt(worth.rows)
    if lesson.times is None:
        return shrunk(shift, error, TYPICAL_SHIFT)
    is_named = lesson.settings.recalibrate == "shift-scale"
    rate = WANDERING_RATE_IF_NAMED if is_named else WANDERING_RATE
    # However slowly errors wander, their mean strays no further than one row does.
    one_row = np.exp(np.maximum(-log_factor, 0)) if lesson.forecast.scale.any() else 1.0
    farthest = -ndtri(rate / 2) * one_row / error
    least_errors = np.minimum(worth.chance_errors(rate), farthest)
    return shrunk(shift, error, TYPICAL_SHIFT, least_errors)


def _suits_widths(lesson: Lesson, by_default: bool) -> Mask:
    """For each fold, whether the bias is more like a share of each row's width than one amount."""
    errors, per_unit = lesson.errors.least, 1 / lesson.errors.width
    per_unit = per_unit / per_unit.max()
    if not lesson.forecast.scale.any():
        return np.zeros((len(lesson.weights), 1), bool)
    amount = lesson.mean(errors * per_unit) / (lesson.mean(per_unit**2) + 1e-300)
    left = [lesson.mean((errors - bias) ** 2) for bias in (amount * per_unit, lesson.mean(errors))]
    rows = lesson.usable_weights.sum(axis=1, keepdims=True) * lesson.share_for_effects(errors)
    advantage = rows * np.log((left[0] + 1e-300) / (left[1] + 1e-300))
    return advantage > (-CLEARLY_BETTER if by_default else CLEARLY_BETTER)


def _match_coverage(
    lesson: Lesson, found: Fit, unit: Floats, shifts: bool
) -> tuple[Floats, Floats]:
    """For a forecast with a shape of its own: the further shift that puts its middle quantile
    right, and the further log factor with which its main interval holds its share."""
    forecast, errors, weights = (
        lesson.forecast,
        lesson.errors,
        lesson.weights * lesson.errors.usable,
    )

    def reach(level: float) -> Floats:
        return (forecast.quantile(level) - forecast.centre) / errors.width

    factors: Floats
    pair, stated = forecast.main_interval, forecast.stated_levels or [0.5]
    if pair is None or not forecast.scale.any():  # There is no width to stretch.
        middle, factors = min(stated, key=lambda level: abs(level - 0.5)), np.ones((1, 1))
    else:
        middle, factors = 0.5, found.factors
    shift = np.zeros((len(weights), 1))
    if shifts:
        # An interval alone says nothing of its middle, so there its two ends are balanced.
        for level in (levels := pair if pair and not forecast.states_centre else [middle]):
            misses = (errors.least - found.shifts - factors * reach(level)) / unit
            shift += weighted_quantile(misses, weights, level) / len(levels)
    if pair is None or not forecast.scale.any():
        return shift, -found.log_factor.overall
    centre = found.shifts + shift * unit
    misses = (np.clip(centre, errors.low, np.maximum(errors.low, errors.high)) - centre) / factors
    ends = np.where(misses > 0, reach(pair.upper), -reach(pair.lower))
    needed = np.divide(np.abs(misses), ends, out=np.where(misses == 0, 0, np.inf), where=ends > 0)
    # Intervals with next to no reach on one side would need a stretch that ruins the other.
    factor = np.minimum(weighted_quantile(needed, weights, pair.coverage), MOST_FURTHER_STRETCH)
    is_usable = factor > 0
    unchanged = -found.log_factor.overall
    return shift, np.where(is_usable, np.log(np.where(is_usable, factor, 1)), unchanged)
