"""The errors that corrections are learnt from. All folds learn at once, each with its weights."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Floats, Ints, Mask
from reportgen.caching import cached_property
from reportgen.config.model_base import ModelBase
from reportgen.corrections.effects import Effect, Inputs
from reportgen.corrections.sharing import Sharing
from reportgen.forecasts import Forecast, NormalForecast, WarpedForecast
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Observations

# Errors are cut off here, and an open end lies a hundred times as far.
FARTHEST = 1e9
# With fewer degrees of freedom, not even a gross fault would count as beyond chance.
FEWEST_DOF = 3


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


class Worth(NamedTuple):
    """For each fold, as a column."""

    rows: Floats
    """Kish's effective number of independent rows."""
    share: Floats
    """How much of that number dependence has left."""
    dof: Floats
    """Of the share itself, which few groups or slow errors leave in doubt."""

    def chance_errors(self, rate: float) -> Floats:
        """How many standard errors chance exceeds at this two-sided rate."""
        return -stdtrit(np.maximum(self.dof, FEWEST_DOF), rate / 2)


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
        return self.weights * self.errors.usable * self._share_of_outcomes

    @cached_property
    def places(self) -> Floats:
        """Folds by rows: 0 at the fold's mean time, and 1 from its last row on."""
        assert self.times is not None
        last, middle = (self._seen * self.times).max(axis=1, keepdims=True), self.mean(self.times)
        return (np.minimum(self.times, last) - middle) / np.maximum(last - middle, 1e-6)

    def mean(self, values: Floats | float) -> Floats:
        """For each fold, as a column."""
        return (self._shares * values).sum(axis=1, keepdims=True)

    def worth(self, values: Floats) -> Worth:
        """What the rows tell of the mean of these values, allowing for groups and the order."""
        share, dof = np.ones_like(self._kish_rows), np.full_like(self._kish_rows, np.inf)
        for sharing in self._shared_by_all:
            inflation = sharing.inflation(values)
            share = np.minimum(share, self._share_left(inflation.factor))
            dof = np.minimum(dof, inflation.dof)
        return Worth(np.maximum(self._kish_rows * share, 1e-12), share, dof)

    def share_for_effects(self, values: Floats) -> Floats | float:
        """The share of their weight that rows keep as witnesses of an effect. A shock to all
        series leaves their differences as they are, but a run of errors in one passes for one."""
        sharing = self._shared_in_series
        return self._share_left(sharing.inflation(values).factor) if sharing else 1.0

    def _share_left(self, inflation: Floats) -> Floats:
        """Recurring outcomes are part of the inflation, and the weights allow for them already."""
        return np.minimum(1 / (inflation * self._share_of_outcomes), 1)

    @cached_property
    def _shares(self) -> Floats:
        weights = self.usable_weights
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

    @cached_property
    def _kish_rows(self) -> Floats:
        rows = self.usable_weights.sum(axis=1, keepdims=True)
        return rows / np.maximum(self.mean(self.weights), 1e-12)

    @cached_property
    def _share_of_outcomes(self) -> float:
        """An outcome that recurs, in repeated folds or at several horizons, counts once."""
        rows = self.observations
        if rows.horizon and self._shared_in_series:
            return len(self._shared_in_series.runs) / len(rows)
        return len(np.unique(rows.rows)) / len(rows)

    @cached_property
    def _shared_by_all(self) -> list[Sharing]:
        rows, sharings = self.observations, []
        if rows.groups is not None:
            sharings.append(Sharing.in_groups(rows.groups, self._seen))
        if rows.order and self.times is not None:
            sharings.append(Sharing.in_steps(step_codes(rows.order)[1], self._seen))
        return sharings

    @cached_property
    def _shared_in_series(self) -> Sharing | None:
        order, series = self.observations.order, self.observations.series
        if order is None:
            return None
        codes = series.values.astype(np.intp) if series else 0
        return Sharing.in_steps(step_codes(order)[1], self._seen, codes)

    @cached_property
    def _seen(self) -> Mask:
        return (self.weights > 0) & self.errors.usable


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
