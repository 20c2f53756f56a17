"""Fits error = shift + factor × noise, where the shift and the log factor are sums of terms.

The fit is by penalised likelihood, one term at a time, within EM steps for heavy tails and for
errors that are known only as a range. Arrays have one line for each fold.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.corrections.drift import drift
from reportgen.corrections.effects import Amount
from reportgen.corrections.lesson import Errors, Lesson
from reportgen.corrections.tails import NORMAL, Moments, Tails
from reportgen.corrections.terms import Term

SWEEPS = 6
# The first ones take the rows as independent, or a strong effect would pass for a run of errors.
TRUSTING_SWEEPS = 2
# A term's typical size counts as much as this many well-measured amounts would.
FAITH_IN_TYPICAL = 3
PRIOR_DOF = 5
# Errors are cut off at so many standard deviations, where one wild row must not decide.
WILD = 3
# A sweep that moves no row by this share of its error bar is the last.
SETTLED = 1e-4
LEAST = 1e-24


@dataclass
class FittedTerm:
    term: Term
    amounts: Floats
    variance: Floats
    """Of the amounts about 0, as far as the rows show it."""
    independence: Floats | float = 1.0
    """The share of the rows' information that is left, where they share shocks."""
    credit: Floats | None = None
    """The share of each amount's estimate that was last kept."""

    @property
    def freedom(self) -> Floats:
        """Its effective number of parameters."""
        assert self.credit is not None
        return np.maximum(_by_fold(self.credit) - self.credit.max(axis=1, keepdims=True), 0)

    def move(
        self, steps: Floats, information: Floats, unit: Floats | float
    ) -> tuple[Floats, Floats]:
        """Shrink each amount by its credibility (Bühlmann 1967), about their common level.

        Gives that level, which belongs to the overall amount, and the change in each row.
        """
        before, variance = self.amounts, self.variance
        # As under a Student prior, an amount that stands out from the rest is shrunk less.
        own = (PRIOR_DOF * unit * variance + before * before) / (PRIOR_DOF + 1)
        weight = information * self.independence * own
        self.credit = credit = weight / (weight + 1)
        estimates, credit_sum = before + steps, _by_fold(credit)
        level = np.vecdot(credit, estimates, keepdims=True) / (credit_sum + LEAST)
        self.amounts = credit * (estimates - level)
        # MacKay's (1992) update, so that a strong effect is hardly shrunk and none is chased.
        squares = variance * np.vecdot(self.amounts, self.amounts / own, keepdims=True)
        prior = FAITH_IN_TYPICAL * self.term.typical**2
        self.variance = (prior + squares) / (FAITH_IN_TYPICAL + credit_sum)
        return level, self.term.by_row(self.amounts - before + level)


@dataclass
class Sum:
    """An overall amount and its terms."""

    overall: Floats
    terms: list[FittedTerm]

    @classmethod
    def start(cls, overall: Floats, terms: list[Term] | None) -> Self:
        ones = np.ones_like(overall)
        fitted = [
            FittedTerm(term, ones * np.zeros(len(term)), ones * term.typical**2)
            for term in terms or ()
            if len(term) > 1
        ]
        return cls(overall, fitted)

    def allow_for_runs(self, lesson: Lesson, left: Floats) -> None:
        """`left` is what the terms have not explained."""
        share = lesson.share_for_effects(left) if self.terms else 1.0
        for one in self.terms:
            one.independence = share

    def amounts(self, lesson: Lesson, overall: Floats, unit: Floats | float = 1.0) -> list[Amount]:
        effects = [
            list(
                map(
                    one.term.effect,
                    one.amounts * unit,
                    one.term.sums(lesson.usable_weights),
                    strict=True,
                )
            )
            for one in self.terms
        ]
        by_fold = zip((overall * unit)[:, 0].tolist(), *effects, strict=True)
        return [Amount(amount, tuple(own)) for amount, *own in by_fold]


class Fit(NamedTuple):
    shift: Sum
    log_factor: Sum
    """With an order, as it stands at each fold's last row."""
    shifts: Floats
    """Folds by rows, as are the factors."""
    factors: Floats

    @property
    def freedom(self) -> Floats | float:
        """The effective number of parameters. Each counts for more where rows share shocks."""
        terms = *self.shift.terms, *self.log_factor.terms
        return sum((one.freedom / one.independence for one in terms), 0.0)

    def standardised(self, errors: Floats) -> Floats:
        return (errors - self.shifts) / self.factors


def fit(
    lesson: Lesson,
    tails: Tails,
    factor_terms: list[Term],
    shift_terms: list[Term] | None = None,
    shift_unit: Floats | float = 1.0,
) -> Fit:
    """Without `shift_terms` there is no shift. `shift_unit` is the error of a shift of 1."""
    errors, weights = lesson.errors, lesson.usable_weights
    start = np.zeros((len(weights), 1))
    if shift_terms is not None:
        start = lesson.mean(errors.least * shift_unit) / (
            lesson.mean(np.square(shift_unit)) + LEAST
        )
    shifts = np.zeros(weights.shape) + start * shift_unit
    # Ranges add a little, or the start would be 0 where all of them hold an error of 0.
    mean_square = lesson.mean((errors.least - shifts) ** 2 + errors.is_ranged / 2)
    shift = Sum.start(start, shift_terms)
    log_factor = Sum.start(np.log(mean_square + LEAST) / 2, factor_terms)
    logs = np.zeros(weights.shape) + log_factor.overall
    sweeps = SWEEPS
    if is_plain := tails is NORMAL and not (shift.terms or log_factor.terms):
        sweeps = 3 * SWEEPS if len(errors.ranged) else 0  # Exact errors need none.
    step: Floats | float = 0.0
    for sweep in range(sweeps):
        factors = np.exp(logs)
        weight, first, second = expected(errors, tails, shifts, factors)
        if sweep == TRUSTING_SWEEPS:
            shift.allow_for_runs(lesson, first)
            log_factor.allow_for_runs(lesson, np.sqrt(second))
        if shift_terms is not None:
            precision, misses = weights * weight / factors**2, factors * first / weight
            moved = _move_shift(
                shift, precision, misses, shift_unit, np.exp(2 * log_factor.overall)
            )
            shifts, step = shifts + moved, moved / factors
            second = np.maximum(second + step * (step * weight - 2 * first), 0)
        logs = logs + (growth := _move_factor(log_factor, weights, second))
        if is_plain and np.max(np.abs(growth) + np.abs(step)) < SETTLED:
            break
    if lesson.times is not None:
        growth = _growth(lesson, expected(errors, tails, shifts, np.exp(logs)).second)
        log_factor.overall, logs = log_factor.overall + growth, logs + growth * lesson.places
    return Fit(shift, log_factor, shifts, np.exp(logs))


def expected(errors: Errors, tails: Tails, shifts: Floats, factors: Floats) -> Moments:
    t = (errors.least - shifts) / factors
    weight = tails.weight(t)
    moments = Moments(weight, weight * t, weight * t * t)
    if len(at := errors.ranged):
        ends = ((end[at] - shifts[:, at]) / factors[:, at] for end in (errors.low, errors.high))
        for whole, part in zip(moments, tails.between(*ends), strict=True):
            whole[:, at] = part
    return moments


def _growth(lesson: Lesson, squares: Floats) -> Floats:
    """The log of how many times their usual size the errors have come to be."""
    sizes = np.sqrt(np.minimum(squares, WILD**2))
    rise = drift(lesson, sizes / (lesson.mean(sizes) + LEAST))
    return np.sign(rise) * np.log1p(np.abs(rise))  # A falling line would soon reach a size of 0.


def _move_shift(
    shift: Sum, precision: Floats, misses: Floats, unit: Floats | float, typical_square: Floats
) -> Floats:
    """Weighted least squares on each term in turn. Gives the change in each row."""
    precision, left = precision * unit * unit, misses / unit
    for one in shift.terms:
        information = one.term.sums(precision)
        steps = one.term.sums(precision * left) / (information + 1e-300)
        level, change = one.move(steps, information, typical_square)
        shift.overall, left = shift.overall + level, left - change
    level = np.vecdot(precision, left, keepdims=True) / (_by_fold(precision) + 1e-300)
    shift.overall = shift.overall + level
    return misses - (left - level) * unit


def _move_factor(log_factor: Sum, weights: Floats, squares: Floats) -> Floats:
    """Bring the mean square of each knot's rows towards 1. Gives the change in each row's log."""
    squares, moved = weights * squares, np.zeros(weights.shape)
    for one in log_factor.terms:
        rows = one.term.sums(weights)
        # Half a row on each side keeps the step finite where a label's few errors are all 0.
        padded, information = rows + 0.5, 2 * rows
        steps = np.log((one.term.sums(squares) + 0.5) / padded) * padded / (information + LEAST)
        level, change = one.move(steps, information, 1.0)
        log_factor.overall = log_factor.overall + level
        squares *= np.exp(-2 * change)
        moved += change
    level = np.log((_by_fold(squares) + 1e-9) / (_by_fold(weights) + 1e-9)) / 2
    log_factor.overall = log_factor.overall + level
    return moved + level


def _by_fold(values: Floats) -> Floats:
    return np.add.reduce(values, axis=1, keepdims=True)
