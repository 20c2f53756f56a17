"""Fits error = shift + factor × noise, where the shift and the log factor are sums of terms.

The fit is by penalised likelihood, one term at a time, within EM steps for heavy tails and for
errors that are known only as a range. Arrays have one line for each fold.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.corrections.effects import Amount
from reportgen.corrections.lesson import Errors, Lesson
from reportgen.corrections.tails import NORMAL, Moments, Tails
from reportgen.corrections.terms import Term
from reportgen.rows.observations import Feature

SWEEPS = 6
# A term's typical size counts as much as this many well-measured amounts would.
FAITH_IN_TYPICAL = 3
PRIOR_DOF = 5
# How far the factor and the shift typically drift on each side of the middle of an order.
TYPICAL_DRIFT = 0.3
LEAST = 1e-24


@dataclass
class FittedTerm:
    term: Term
    amounts: Floats
    variance: Floats
    """Of the amounts about 0, as far as the rows show it."""
    independence: Floats | float = 1.0
    """The share of the rows' information that is left, where they share shocks."""
    freedom: Floats | float = 0.0
    """Its effective number of parameters."""

    def move(
        self, steps: Floats, information: Floats, unit: Floats | float
    ) -> tuple[Floats, Floats]:
        """Shrink each amount by its credibility (Bühlmann 1967), about their common level.

        Gives that level, which belongs to the overall amount, and the change in each row.
        """
        estimates, information = self.amounts + steps, information * self.independence
        # As under a Student prior, an amount that stands out from the rest is shrunk less.
        own = (PRIOR_DOF * self.variance + self.amounts * self.amounts / unit) / (PRIOR_DOF + 1)
        credit = information / (information + 1 / (own * unit))
        credit_sum = credit.sum(axis=1, keepdims=True)
        level = (credit * estimates).sum(axis=1, keepdims=True) / (credit_sum + LEAST)
        before, self.amounts = self.amounts, credit * (estimates - level)
        self.freedom = np.maximum(credit_sum - credit.max(axis=1, keepdims=True), 0)
        # MacKay's (1992) update, so that a strong effect is hardly shrunk and none is chased.
        squares = (self.amounts * self.amounts * self.variance / own).sum(
            axis=1, keepdims=True
        ) / unit
        prior = FAITH_IN_TYPICAL * self.term.typical**2
        self.variance = (prior + squares) / (FAITH_IN_TYPICAL + credit_sum)
        return level, self.term.by_row(self.amounts - before + level)


@dataclass
class Sum:
    """An overall amount and its terms. With an order, the last term is the drift along it."""

    overall: Floats
    terms: list[FittedTerm]
    drifts: bool

    @classmethod
    def start(
        cls, lesson: Lesson, overall: Floats, terms: list[Term] | None, of_size: bool
    ) -> Self:
        varying = [term for term in terms or () if len(term) > 1]
        if drifts := terms is not None and lesson.times is not None:
            times = Feature("time", np.asarray(lesson.times))
            varying.append(Term("feature", times, np.array([0.0, 1.0]), TYPICAL_DRIFT))
        folds = len(overall)
        fitted = [
            FittedTerm(term, np.zeros((folds, len(term))), np.full((folds, 1), term.typical**2))
            for term in varying
        ]
        if drifts:
            errors, rows = lesson.errors.least, lesson.usable_weights.sum(axis=1, keepdims=True)
            independent = lesson.independent_rows(np.abs(errors) if of_size else errors)
            fitted[-1].independence = np.minimum(independent / (rows + LEAST), 1)
        return cls(overall, fitted, drifts)

    def latest(self, lesson: Lesson) -> Floats:
        """The overall amount at each fold's last row. A drift is never carried beyond that."""
        if not self.drifts:
            return self.overall
        last = np.where(lesson.weights > 0, np.asarray(lesson.times), 0).max(axis=1, keepdims=True)
        first_amount, last_amount = np.hsplit(self.terms[-1].amounts, 2)
        return self.overall + first_amount + last * (last_amount - first_amount)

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
            for one in self.terms[: len(self.terms) - self.drifts]
        ]
        by_fold = zip((overall * unit)[:, 0].tolist(), *effects, strict=True)
        return [Amount(amount, tuple(own)) for amount, *own in by_fold]


class Fit(NamedTuple):
    shift: Sum
    log_factor: Sum
    shifts: Floats
    """Folds by rows, as are the factors."""
    factors: Floats

    @property
    def freedom(self) -> Floats | float:
        return sum((one.freedom for one in (*self.shift.terms, *self.log_factor.terms)), 0.0)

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
    shift = Sum.start(lesson, start, shift_terms, of_size=False)
    log_factor = Sum.start(lesson, np.log(mean_square + LEAST) / 2, factor_terms, of_size=True)
    logs = np.zeros(weights.shape) + log_factor.overall
    sweeps = SWEEPS
    if tails is NORMAL and not (shift.terms or log_factor.terms):  # Exact errors need none.
        sweeps = 3 * SWEEPS if len(errors.ranged) else 0
    for _ in range(sweeps):
        factors = np.exp(logs)
        weight, first, second = expected(errors, tails, shifts, factors)
        if shift_terms is not None:
            precision, misses = weights * weight / factors**2, factors * first / weight
            moved = _move_shift(
                shift, precision, misses, shift_unit, np.exp(2 * log_factor.overall)
            )
            shifts, step = shifts + moved, moved / factors
            second = np.maximum(second + step * (step * weight - 2 * first), 0)
        logs = logs + _move_factor(log_factor, weights, second)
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
    total = precision.sum(axis=1, keepdims=True) + 1e-300
    level = (precision * left).sum(axis=1, keepdims=True) / total
    shift.overall = shift.overall + level
    return misses - (left - level) * unit


def _move_factor(log_factor: Sum, weights: Floats, squares: Floats) -> Floats:
    """Bring the mean square of each knot's rows towards 1. Gives the change in each row's log."""
    squares, moved = weights * squares, np.zeros(weights.shape)
    for one in log_factor.terms:
        rows = one.term.sums(weights)
        # Half a row on each side keeps the step finite where a label's few errors are all 0.
        steps = (
            np.log((one.term.sums(squares) + 0.5) / (rows + 0.5))
            * (rows + 0.5)
            / (2 * rows + LEAST)
        )
        level, change = one.move(steps, 2 * rows, 1.0)
        log_factor.overall = log_factor.overall + level
        squares, moved = squares * np.exp(-2 * change), moved + change
    ratio = (squares.sum(axis=1, keepdims=True) + 1e-9) / (
        weights.sum(axis=1, keepdims=True) + 1e-9
    )
    log_factor.overall = log_factor.overall + np.log(ratio) / 2
    return moved + np.log(ratio) / 2
