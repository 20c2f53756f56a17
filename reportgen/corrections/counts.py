"""Counts that are stated as quantiles or members stay counts.

Moved as they are, tied values would all pass a measurement at once. So each count is first spread
over the unit about it (Machado and Santos Silva 2005), then corrected, and then rounded again.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.arrays import Floats, by_blocks, even_shares
from reportgen.forecasts import Forecast
from reportgen.forecasts.distribution import Distribution
from reportgen.rows.observations import Observations


def are_counts(rows: Observations, forecast: Forecast) -> bool:
    """Whether both what was measured and what was forecast are."""
    if isinstance(forecast, Distribution):
        return forecast.is_discrete and _are_counts(rows.observed)
    draws, levels = forecast.draws, forecast.stated_levels or ()
    stated = map(forecast.quantile, levels) if draws is None else [draws]
    return _are_counts(rows.observed) and all(map(_are_counts, stated))


def spread_out(forecast: Forecast) -> Forecast:
    """Quantiles must be in order. A distribution is corrected in its normal scores instead."""
    levels = forecast.stated_levels
    untie = partial(_untied, np.array(levels)) if levels else _untied_members
    return forecast.mapped(partial(by_blocks, untie)) or forecast


def jittered(rows: Observations, forecast: Forecast) -> Observations:
    """Evenly among the rows of each count, and whatever their order in the table."""
    offsets, keys = np.empty(len(rows)), [forecast.scale, forecast.centre, rows.observed]
    offsets[np.lexsort(np.round(keys, 9))] = even_shares(len(rows))
    low, high = rows.bounds
    observed = rows.observed + offsets - 0.5
    return replace(rows, observed=observed, bounds=(low - 0.5, high + 0.5), resolution=0.0)


def rounded(corrected: Forecast, raw: Forecast) -> Forecast:
    """No row goes below 0, unless the model itself put it there."""
    if corrected.is_whole:
        return corrected
    lowest = raw.quantile(min(corrected.stated_levels or [0.0]))
    floor = np.where(lowest < 0, -np.inf, 0)[:, None]
    return corrected.mapped(lambda values: np.maximum(np.floor(values + 0.5), floor)) or corrected


def _are_counts(values: Floats) -> bool:
    return bool((np.abs(np.rint(values)) == values).all())


def _untied(levels: Floats, ordered: Floats) -> Floats:
    """A run of equal values covers its unit as their levels cover the run's share of the chance."""
    edges, rises = (levels[1:] + levels[:-1]) / 2, ordered[:, 1:] > ordered[:, :-1]
    low, high = np.zeros_like(ordered), np.ones_like(ordered)
    np.maximum.accumulate(np.where(rises, edges, 0), axis=1, out=low[:, 1:])
    np.minimum.accumulate(np.where(rises, edges, 1)[:, ::-1], axis=1, out=high[:, -2::-1])
    # Levels 0 and 1 would lie on the very edge, and round to the next count.
    return ordered + 0.999 * ((levels - low) / (high - low) - 0.5)


def _untied_members(members: Floats) -> Floats:
    """Each keeps its place, since a member may be one path through all rows."""
    order, untied = np.argsort(members, axis=1, kind="stable"), np.empty_like(members)
    levels = (np.arange(members.shape[1]) + 0.5) / members.shape[1]
    np.put_along_axis(untied, order, _untied(levels, np.sort(members, axis=1)), axis=1)
    return untied
