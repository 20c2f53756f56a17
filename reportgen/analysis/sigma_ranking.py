"""Does sigma rank the errors? Each measure is set beside what a perfect model would show."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from reportgen.analysis.stats.estimates import critical_t
from reportgen.arrays import Floats, Ints, generator
from reportgen.forecasts import Forecast
from reportgen.results.sigma_ranking import (
    Conclusion,
    ConfidencePoint,
    Measure,
    SigmaBin,
    SigmaRanking,
)
from reportgen.rows.observations import Predictions

FEWEST_ROWS, MOST_ROWS = 20, 10_000
# Sigma counts as constant if its standard deviation is under this share of its mean.
LEAST_VARIATION = 0.02
ROWS_IN_A_BIN, FEWEST_BINS, MOST_BINS = 20, 2, 10
SHARES_KEPT = np.arange(10, 0, -1) / 10
HELD = 0.9
SMALLEST_GAIN = 0.02
# So many tables of a perfect model's errors are drawn.
TABLES = 30
# The normal scores at which each forecast is tabulated for those draws.
NODES = np.linspace(-3.6, 3.6, 13)


class Tables(NamedTuple):
    """Tables by rows, with the rows of each in the order of sigma."""

    sigma: Floats
    """One table stands for all, where they have the same sigmas."""
    errors: Floats
    """Absolute. The first table is the real one, and the rest are a perfect model's."""


def rank_sigma(predictions: Predictions, independent_rows: int) -> SigmaRanking | None:
    """None where there is nothing to rank."""
    observed, forecast = predictions.observations.observed, predictions.forecast
    first_repeat = len(observed) // predictions.repeats
    sigma, errors = forecast.scale[:first_repeat], (observed - forecast.centre)[:first_repeat]
    rows = _sample(sigma, errors)
    if len(rows) < FEWEST_ROWS or sigma[rows].std() < LEAST_VARIATION * sigma[rows].mean():
        return None
    if not errors[rows].any():
        return None
    tables = _beside_perfect(observed[rows], forecast.take(rows))
    bins, ence = _bins(tables)
    spearman = _measures(_spearman(tables), -1, 1)[0]
    stated, constant = (_interval_scores(tables.errors, s) for s in (tables.sigma, np.ones((1, 1))))
    gain = _measures(1 - _share(stated.sum(axis=1), constant.sum(axis=1), otherwise=1), most=1)[0]
    evidence = max(2, min(len(rows), independent_rows))
    gain_error = float((constant[0] - stated[0]).std() / constant[0].mean() / np.sqrt(evidence))
    return SigmaRanking(
        rows=len(rows),
        spearman=spearman,
        ence=ence,
        gain=gain,
        bins=bins,
        curve=_curve(tables.errors),
        conclusion=_conclusion(spearman.value, gain.value, gain_error, evidence),
    )


def _sample(sigma: Floats, errors: Floats) -> Ints:
    """Rows in the order of sigma, with ties shuffled. Only values decide, never a row's place."""
    rows = np.argsort(sigma + np.pi * errors)
    rows = rows[sigma[rows] > 0]
    if len(rows) > MOST_ROWS:
        rows = rows[((np.arange(MOST_ROWS) + 0.5) * len(rows) / MOST_ROWS).astype(int)]
    rows = generator().permutation(rows)
    return rows[np.argsort(sigma[rows], kind="stable")]


def _beside_perfect(observed: Floats, forecast: Forecast) -> Tables:
    rows = len(observed)
    shape = TABLES, rows
    if forecast.draws is not None:
        return _with_members_swapped(observed, forecast.draws, shape)
    values = np.array([forecast.quantile(float(level)) for level in ndtr(NODES)]) - forecast.centre
    position = (generator(1).standard_normal(shape) - NODES[0]) / (NODES[1] - NODES[0])
    node = np.clip(position.astype(int), 0, len(NODES) - 2)
    at = node * rows + np.arange(rows)
    drawn = values.take(at) + (position - node) * np.diff(values, axis=0).take(at)
    return Tables(forecast.scale[None], np.abs(np.vstack([observed - forecast.centre, drawn])))


def _with_members_swapped(observed: Floats, members: Floats, shape: tuple[int, int]) -> Tables:
    """In a perfect ensemble the measurement is like any member, so any may take its place.

    Drawing from the members instead would treat the chance variation of their spread as real.
    """
    count = members.shape[1]
    pool = np.column_stack([observed, members])
    pool -= pool.mean(axis=1, keepdims=True)
    chosen = np.vstack([np.zeros(shape[1], int), generator(1).integers(count + 1, size=shape)])
    apart = pool[np.arange(shape[1]), chosen]
    errors = np.abs(apart) * (count + 1) / count
    squares = np.maximum((pool**2).sum(axis=1) - np.abs(apart) * errors, 0)
    sigma = np.sqrt(squares / (count - 1))
    order = np.argsort(sigma.astype(np.float32), axis=1, kind="stable")
    return Tables(*(np.take_along_axis(each, order, axis=1) for each in (sigma, errors)))


def _measures(values: Floats, least: float = -np.inf, most: float = np.inf) -> list[Measure]:
    """Each column's real value, with a 95% prediction interval from the perfect tables."""
    values, draws = values.reshape(len(values), -1), len(values) - 1
    departures = values[1:] - (middle := values[1:].sum(axis=0) / draws)
    variance = np.vecdot(departures, departures, axis=0) / (draws - 1)
    reach = critical_t(draws - 1, 0.05) * np.sqrt((1 + 1 / draws) * variance)
    ends = np.array([middle - reach, middle + reach]).clip(least, most).T.tolist()
    return [Measure(value=v, perfect=e) for v, e in zip(values[0].tolist(), ends, strict=True)]


def _share(part: Floats, whole: Floats, otherwise: float = 0) -> Floats:
    shares = np.full(np.broadcast(part, whole).shape, float(otherwise))
    return np.divide(part, whole, out=shares, where=whole > 0)


def _spearman(tables: Tables) -> Floats:
    sigma, errors = map(_centred_ranks, tables)
    sizes = np.sqrt(np.vecdot(sigma, sigma) * np.vecdot(errors, errors))
    return _share(np.vecdot(sigma, errors), sizes)


def _centred_ranks(values: Floats) -> Floats:
    """Along each row, with ties at their mean rank."""
    tables, rows = values.shape
    order = (np.argsort(values, axis=1) + rows * np.arange(tables)[:, None]).ravel()
    is_new = np.diff(values.take(order), prepend=0) != 0
    is_new[::rows] = True
    starts = np.flatnonzero(is_new)
    ties = np.diff(starts, append=values.size)
    ranks = np.empty(values.size)
    ranks[order] = np.repeat(starts % rows + (ties - rows) / 2, ties)
    return ranks.reshape(values.shape)


def _bins(tables: Tables) -> tuple[list[SigmaBin], Measure]:
    """Root mean squares in bins of equal size, and the ENCE of Levi et al. (2019)."""
    rows = tables.errors.shape[1]
    count = min(max(rows // ROWS_IN_A_BIN, FEWEST_BINS), MOST_BINS)
    starts = np.arange(count) * rows // count
    sizes = np.diff(starts, append=rows)
    sigma, error = (np.sqrt(np.add.reduceat(each**2, starts, axis=1) / sizes) for each in tables)
    ratios = _share(error, sigma, otherwise=1)
    bins = zip(sizes.tolist(), sigma[0].tolist(), _measures(ratios * sigma[0], 0), strict=True)
    return (
        [SigmaBin(rows=size, sigma=stated, error=measure) for size, stated, measure in bins],
        _measures(np.abs(ratios - 1).mean(axis=1), 0)[0],
    )


def _curve(errors: Floats) -> list[ConfidencePoint]:
    kept = np.round(SHARES_KEPT * errors.shape[1]).astype(int)
    left = _measures(np.cumsum(errors, axis=1)[:, kept - 1] / kept, 0)
    oracle = np.cumsum(np.sort(errors[0]))[kept - 1] / kept
    return [
        ConfidencePoint(kept=share, error=error, oracle=least)
        for share, error, least in zip(SHARES_KEPT.tolist(), left, oracle.tolist(), strict=True)
    ]


def _interval_scores(errors: Floats, sigma: Floats) -> Floats:
    """Half the 90% interval score, once sigma is scaled so that the interval holds 90%."""
    rank = int(np.ceil(HELD * errors.shape[1])) - 1
    half_width = sigma * np.partition(_share(errors, sigma), rank, axis=1)[:, rank, None]
    return half_width + np.maximum(errors - half_width, 0) / (1 - HELD)


def _conclusion(spearman: float, gain: float, gain_error: float, rows: int) -> Conclusion:
    margin = critical_t(rows - 1, 0.05)
    if gain > SMALLEST_GAIN:
        is_sure = spearman > margin / np.sqrt(rows - 1) or gain > margin * gain_error
        return "helps" if is_sure else "unclear"
    is_worse = gain < -max(SMALLEST_GAIN, margin * gain_error)
    return "constant-better" if is_worse else "constant-as-good"
