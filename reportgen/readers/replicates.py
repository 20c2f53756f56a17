"""Replicates among given predictions: rows that share a forecast, and with it part of its error."""

from dataclasses import replace

import numpy as np
lazy from scipy.special import chdtri, fdtrc

from reportgen.arrays import Floats, Ints
from reportgen.forecasts import Forecast
from reportgen.readers.features.measures import ranks
from reportgen.rows.clusters import Clusters
from reportgen.rows.observations import Feature, Observations
from reportgen.rows.splits import replicate_codes

# On more rows, the checks' tolerances are wider than any effect of replicates.
_MOST_ROWS = 100_000
_MOST_TERMS = 30
_CHANCE = 0.05
_MANY_SETS, _MOST_REPLICATES = 10, 30
# Scatter within sets must take less than this share of the stated variance.
_ROOM = 0.8


def with_shared_errors_grouped(observations: Observations, forecast: Forecast) -> Observations:
    """Make groups of rows with the same forecast and named features, if their errors are alike.

    Unrelated rows may be identical too, and grouping those would only throw evidence away.
    """
    rows = observations
    if rows.groups is not None or rows.series or rows.horizon or len(rows) > _MOST_ROWS:
        return rows
    named = [
        one.values if one.gaps is None else np.where(one.gaps, np.nan, one.values)
        for one in rows.features
        if not one.is_automatic
    ]
    codes = replicate_codes([forecast.centre, forecast.scale, *named])
    if codes is None:
        return rows
    errors = (rows.observed - forecast.centre) / np.where(forecast.scale > 0, forecast.scale, 1)
    if _are_cells_of_a_design(codes, errors):
        return rows
    trends = _trends([*rows.features, Feature("", forecast.centre)], int(codes.max()) // 2)
    return replace(rows, groups=codes) if _sets_differ(codes, ranks(errors), trends) else rows


def _are_cells_of_a_design(sets: Ints, errors: Floats) -> bool:
    """In a few large sets a shared error is a fault, unless the error bars leave room for one."""
    count, rows = int(sets.max()) + 1, len(sets)
    if count >= max(_MANY_SETS, rows / count):
        return False
    squares = np.sum((errors - Clusters(sets).means(errors)[sets]) ** 2)
    has_room = squares < min(_ROOM * (rows - count), chdtri(rows - count, 1 - _CHANCE))
    return not has_room or rows / count > _MOST_REPLICATES


def _trends(features: list[Feature], most: int) -> list[Floats]:
    """Terms for a slope along each number and a level for each category, as far as they fit."""
    terms: list[Floats] = []
    for feature in features:
        levels = range(1, len(feature.categories or ()))
        if len(terms) + (len(levels) or 1) <= min(most, _MOST_TERMS):
            terms += [1.0 * (feature.values == at) for at in levels] or [ranks(feature.values)]
    return terms


def _sets_differ(sets: Ints, errors: Floats, trends: list[Floats]) -> bool:
    """The F test for lack of fit. What the trends explain is a fault, and no luck of a set."""
    sizes = np.bincount(sets)
    means, *terms = (np.bincount(sets, one) / sizes for one in (errors, *trends))
    weights = np.sqrt(sizes)
    design = np.column_stack([np.ones(len(sizes)), *terms]) * weights[:, None]
    slopes, _, rank, _ = np.linalg.lstsq(design, means * weights)
    dofs = len(sizes) - rank, len(errors) - len(sizes)
    between = np.sum((means * weights - design @ slopes) ** 2) / dofs[0]
    within = np.sum((errors - means[sets]) ** 2) / dofs[1]
    return bool(fdtrc(*dofs, between / max(within, 1e-12)) < _CHANCE)
