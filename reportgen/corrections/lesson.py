"""The errors that corrections are learnt from. All folds learn at once, each with its weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.config.model_base import ModelBase
from reportgen.corrections.effects import Effect, Inputs
from reportgen.forecasts import Forecast, NormalForecast, WarpedForecast
from reportgen.rows.observations import Observations

# Errors are cut off here, and an open end lies a hundred times as far.
FARTHEST = 1e9


@dataclass(frozen=True)
class Errors:
    """In the unit that `Forecast.adjusted` moves and stretches: a width, or a normal score."""

    low: Floats
    high: Floats
    """Above `low` where a bound, a tie or rounding leaves only a range."""
    usable: Mask
    width: Floats
    """About what one such unit is in the target's own."""
    are_normal: bool
    """Whether a right forecast makes them standard normal. If not, it has a shape of its own."""

    @classmethod
    def of(cls, observations: Observations, forecast: Forecast) -> Self:
        spans, width = observations.spans(), forecast.scale
        in_scores = isinstance(forecast.adjusted(0.0, 1.0), NormalForecast | WarpedForecast)
        are_normal = in_scores and bool(width.any())
        usable = (width > 0) | ~width.any()
        width = np.where(width > 0, width, 1.0)
        if are_normal:
            placement = forecast.place(*spans)
            low, high = placement.low, placement.high
        else:
            low, high = ((end - forecast.centre) / width for end in spans)
        usable &= np.isfinite(low) | np.isfinite(high)
        low = np.where(usable, np.clip(low, -100 * FARTHEST, FARTHEST), 0)
        high = np.where(usable, np.clip(high, -FARTHEST, 100 * FARTHEST), 0)
        return cls(low, high, usable, width, are_normal)

    @cached_property
    def is_ranged(self) -> Mask:
        return self.high - self.low > 1e-5 * (1 + np.abs(self.low))

    @cached_property
    def ranged(self) -> Ints:
        return np.flatnonzero(self.is_ranged)

    @cached_property
    def least(self) -> Floats:
        """The smallest error that each row can have had."""
        return np.clip(0.0, self.low, np.maximum(self.low, self.high))


@dataclass(frozen=True)
class Lesson:
    settings: ModelBase
    observations: Observations
    forecast: Forecast
    errors: Errors
    weights: Floats
    """Folds by rows: from 0 for a row that the fold must not see, to 1."""
    times: Floats | None = None
    """With an order, each row's place in it, from 0 to 1."""

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.of(self.observations)

    @cached_property
    def usable_weights(self) -> Floats:
        """An outcome that recurs, in repeated folds or at several horizons, counts once."""
        rows = self.observations
        outcomes: Floats | Ints = rows.rows
        if rows.horizon and rows.order:
            steps = np.unique(rows.order.values, return_inverse=True)[1]
            outcomes = steps + (rows.series.values * len(rows) if rows.series else 0)
        return self.weights * self.errors.usable * (len(np.unique(outcomes)) / len(rows))

    def mean(self, values: Floats) -> Floats:
        """For each fold, as a column."""
        weights = self.usable_weights
        totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        return (weights * values).sum(axis=1, keepdims=True) / totals

    def independent_rows(self, values: Floats) -> Floats:
        """Kish's effective number for a mean of these values, allowing for groups and dates."""
        weights = self.usable_weights
        rows = weights.sum(axis=1) ** 2 / np.maximum((weights * self.weights).sum(axis=1), 1e-12)
        parts, inflation = weights * (values - self.mean(values)), np.ones(len(weights))
        alone = np.maximum((parts * (self.weights * (values - self.mean(values)))).sum(1), 1e-300)
        for codes in self._clusters:
            together = np.array([np.sum(np.bincount(codes, part) ** 2) for part in parts])
            inflation = np.maximum(inflation, together / alone / self.errors.usable.mean())
        return np.maximum(rows / inflation, 1e-12)[:, None]

    @cached_property
    def _clusters(self) -> list[Ints]:
        columns = (one for one in (self.observations.groups, self.times) if one is not None)
        coded = (np.unique(column, return_inverse=True)[1] for column in columns)
        return [codes for codes in coded if codes.max() + 1 < len(codes)]


class Method(Protocol):
    """One way to correct a forecast. Its fields are what a saved correction holds."""

    needs_rows: ClassVar[bool]

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        """One for each fold."""

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast: ...

    @property
    def effects(self) -> tuple[Effect, ...]:
        """All that it varies with."""

    @property
    def changes_nothing(self) -> bool: ...


def shrunk(estimate: Floats, error: Floats, halved_at: float) -> Floats:
    """x t⁴ / (t⁴ + c⁴) for an estimate of t standard errors, and 0 below c / 2.

    A fault that was only just detected is overstated, and one that is clear stays whole.
    """
    clarity = np.minimum(np.abs(estimate) / (halved_at * error + 1e-300), 1e6)
    return np.where(clarity > 0.5, estimate * clarity**4 / (clarity**4 + 1), 0.0)


def weighted_quantile(values: Floats, weights: Floats, level: float) -> Floats:
    """For each fold, the least value that a new row stays under with chance `level`.

    The new row weighs 1 (Barber, Candès, Ramdas and Tibshirani 2023), so with weights of 0 and 1
    this is the value of conformal rank ⌈level (n + 1)⌉. With too few rows, it is the largest.
    """
    values = np.atleast_2d(values)
    order = np.argsort(values, axis=1)
    reached = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    wanted = np.minimum(level * (reached[:, -1:] + 1), reached[:, -1:]) - 1e-9
    at = np.take_along_axis(order, (reached < wanted).sum(axis=1, keepdims=True), axis=1)
    return np.take_along_axis(values, at, axis=1)
