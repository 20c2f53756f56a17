"""Simple forecasts that a model should beat, each scored on rows that it did not see."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen.analysis.cycles import weekdays_of
from reportgen.arrays import Floats, Ints, by_blocks
from reportgen.forecasts import NormalForecast, QuantileForecast, scores, within
from reportgen.forecasts.levels import inner
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import outcomes_of, step_codes
from reportgen.rows.observations import Feature, Observations, Predictions, once_per_table
from reportgen.rows.regions import DAY
from reportgen.rows.splits import count_units, k_fold

FEWEST_ROWS = 8
# From here on a row's own share in the baseline is too small to be worth holding out.
ROWS_TO_SKIP_FOLDS = 5000
# A naive forecast needs this many earlier changes for its width, in this share of the rows.
FEWEST_CHANGES, LEAST_SHARE = 2, 0.25
# Months differ in length, so a duration is only nearly a whole number of steps.
NEARLY_WHOLE = 0.15


class Baseline(NamedTuple):
    kind: Literal["featureless", "naive"]
    losses: Floats
    """Each row's WIS. NaN where a naive forecast has too little past."""


@once_per_table
def losses_of(predictions: Predictions, levels: Sequence[float]) -> Floats:
    """Each row's WIS, for the model itself."""
    return scores.wis(predictions.observations.observed, predictions.forecast, levels)


def baseline_of(
    observations: Observations, levels: Sequence[float], insist_on_naive: bool = False
) -> Baseline | None:
    """A naive forecast of each series where the table allows one, or else the featureless one."""
    if len(observations) < FEWEST_ROWS:
        return None
    naive = naive_losses(observations, levels)
    if naive is not None and (insist_on_naive or observations.series or observations.horizon):
        return Baseline("naive", naive)
    if count_units(observations) < 3:
        return None
    featureless = featureless_losses(observations, levels)
    # An order alone may be that of unrelated experiments, where the last value says nothing.
    if naive is not None and np.nansum(naive - featureless) < 0:
        return Baseline("naive", naive)
    return Baseline("featureless", featureless)


@once_per_table
def featureless_losses(observations: Observations, levels: Sequence[float]) -> Floats:
    """Held-out WIS of the better of two forecasts: the target's quantiles, or a normal."""
    observed, shares = observations.observed, np.array(levels)
    if len(observed) >= ROWS_TO_SKIP_FOLDS:
        overall = np.quantile(np.sort(observed), shares, overwrite_input=True)
        for_all = QuantileForecast(shares, overall[None])
        return by_blocks(lambda some: scores.wis(some, for_all, levels), observed)
    if observations.groups is None:
        empirical, mean, std = _without_each_row(observed, shares)
    else:
        empirical, mean, std = _without_each_fold(observations, shares)
    is_inner = (shares > 0) & (shares < 1)
    normal = mean[:, None] + std[:, None] * ndtri(np.where(is_inner, shares, 0.5))
    errors = observed[:, None] - np.array([empirical, np.where(is_inner, normal, empirical)])
    losses = 2 * (errors * (shares - (errors < 0))).mean(axis=2)
    return np.asarray(losses[losses.sum(axis=1).argmin()], float)


def _without_each_row(observed: Floats, levels: Floats) -> tuple[Floats, Floats, Floats]:
    """The quantiles, mean and standard deviation of all the other rows, in closed form."""
    rows, ordered = len(observed), np.sort(observed)
    position = levels * (rows - 2)
    below = np.minimum(position.astype(int), rows - 3)
    rank = np.searchsorted(ordered, observed)[:, None]
    # With a row taken out, those from its rank on move down by one.
    lower, upper = (ordered[at + (at >= rank)] for at in (below, below + 1))
    centred = observed - observed.mean()
    squares = np.maximum(centred @ centred - centred**2 * rows / (rows - 1), 0)
    mean = observed.mean() - centred / (rows - 1)
    return lower + (position - below) * (upper - lower), mean, np.sqrt(squares / (rows - 2))


def _without_each_fold(observations: Observations, levels: Floats) -> tuple[Floats, Floats, Floats]:
    observed = observations.observed
    quantiles, (mean, std) = np.empty((len(observed), len(levels))), np.empty((2, len(observed)))
    for train, test in k_fold(observations, 10, seed=0):
        rest = np.sort(observed[train])
        quantiles[test] = np.interp(levels * (len(rest) - 1), np.arange(len(rest)), rest)
        mean[test], std[test] = rest.mean(), rest.std(ddof=1)
    return quantiles, mean, std


@once_per_table
def naive_losses(observations: Observations, levels: Sequence[float]) -> Floats | None:
    """WIS of a random walk from the last value known `horizon` steps earlier.

    Its sigma is √horizon times the root mean square of the series' changes up to then (Hyndman
    and Athanasopoulos, Forecasting: Principles and Practice). None unless each series has one
    value at each time.
    """
    observed, order, horizon = observations.observed, observations.order, observations.horizon
    if order is None or len(inner(levels)) < len(levels) or not order.span:
        return None
    if (outcomes := outcomes_of(observations)) is None:
        return None
    times, values = step_codes(order)[0], outcomes.values
    starts = Clusters(outcomes.series).starts
    age = np.arange(len(values), dtype=np.int32)
    age -= np.repeat(age[starts], np.diff(starts, append=len(values)))
    mean_squares = _mean_square_changes(values, starts, age)
    clock = _in_usual_steps(times, order.is_date)

    def wis(observed: Floats, cell: Ints, ahead: Ints) -> Floats:
        origin, known = np.maximum(cell - ahead, 0), age[cell] - ahead >= FEWEST_CHANGES
        if horizon:
            # Where the table skips times, it lacks the value that the forecaster knew.
            elapsed = clock[outcomes.steps[cell]] - clock[outcomes.steps[origin]]
            known &= elapsed <= ahead * (1 + NEARLY_WHOLE)
        walk = NormalForecast(values[origin], np.sqrt(mean_squares[origin] * ahead))
        return np.where(
            known, scores.wis(observed, within(walk, observations.bounds), levels), np.nan
        )

    losses = by_blocks(wis, observed, outcomes.of_row, _steps_ahead(horizon, order, times))
    known_rows = len(losses) - np.count_nonzero(np.isnan(losses))
    return losses if known_rows >= max(FEWEST_ROWS, LEAST_SHARE * len(losses)) else None


def _in_usual_steps(times: Floats, are_dates: bool) -> Floats:
    """Days of the week on which a daily table never has a row take no time."""
    if are_dates and np.median(np.diff(times)) == DAY:
        days = (times // DAY).astype("datetime64[D]")
        weekdays = np.isin(np.arange(7), weekdays_of(times))
        return np.busday_count(days[0], days, weekmask=weekdays).astype(float)
    return times / np.median(np.diff(times))


def _mean_square_changes(values: Floats, starts: Ints, age: Ints) -> Floats:
    """For each cell, over its own series up to and including that cell."""
    squares, lengths = np.diff(values, prepend=0) ** 2, np.diff(starts, append=len(values))
    squares[starts] = 0
    # As shares of each series' total, so that a huge series cannot round a tiny one away.
    totals = np.add.reduceat(squares, starts)
    totals = np.repeat(np.where(totals > 0, totals, 1), lengths)
    running = np.cumsum(np.divide(squares, totals, out=squares), out=squares)
    running -= np.repeat(running[starts], lengths)
    running *= totals
    return np.divide(running, age, out=running, where=age > 0)


def _steps_ahead(horizon: Feature | None, order: Feature, times: Floats) -> Ints:
    """The horizon in steps of the order, from 1. It may have been a duration, or begun at 0."""
    if horizon is None:
        return np.ones(len(order.values), np.int32)
    stated, codes = step_codes(horizon)
    step = np.median(np.diff(times)) / (DAY if order.is_date else 1)
    whole = np.round(stated / step)
    in_whole_steps = (
        whole[-1] > whole[0] >= 1 and np.abs(stated / step - whole).max() < NEARLY_WHOLE
    )
    is_duration = (stated % 1).any() or (step > 1 and in_whole_steps)
    ahead = np.ceil(stated / step - NEARLY_WHOLE) if is_duration else stated
    return np.asarray(ahead + max(0, 1 - ahead.min()), np.int32)[codes]
