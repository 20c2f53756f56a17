"""Experiments to look at again: rows that missed by too much, and replicates that disagree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from reportgen.analysis.distances import ROWS_FOR_A_MEDIAN, Sides
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.replicates import (
    EFFICIENCY,
    ROBUST_LEVEL,
    Scatter,
    disagreeing,
    first_alike,
)
from reportgen.analysis.stats.estimates import critical_t
from reportgen.arrays import Floats, Ints, quantiles, random_rows
from reportgen.forecasts import Forecast
from reportgen.forecasts.levels import LevelPair
from reportgen.results.experiments import Disagreement, LookAgain, Miss
from reportgen.rows.clusters import Clusters
from reportgen.rows.observations import Feature, Observations, Predictions, once_per_table

# The chance of listing any row of a right forecast, and of one that is only too narrow or biased.
RATE_IF_RIGHT, RATE_IF_MISSCALED = 0.01, 0.05
FEWEST_ROWS, MOST_LISTED = 10, 100
# Beyond its last quantile or member, a forecast is given the tail of a t on at most this.
TAIL_DOF = 8.0
FARTHEST = 1e6
INTERVAL = LevelPair.central(0.9)


class Suspects(NamedTuple):
    misses: list[Miss]
    disagreements: list[Disagreement]
    missed: int
    disagreed: int
    """Both lists are cut at MOST_LISTED. These are the whole counts."""


@once_per_table
def find_suspects(predictions: Predictions, knows_all_inputs: bool) -> Suspects:
    """Unless the features are all of the model's inputs, replicates must share a forecast too."""
    if (certain := predictions.forecast.zero_sigma).any():
        predictions = predictions.take(~certain)
    if len(predictions.keys) < FEWEST_ROWS * predictions.repeats:
        return Suspects([], [], 0, 0)
    z, tail_dof = _distances(predictions.forecast, predictions.observations)
    observations, forecast = predictions.observations, predictions.forecast
    repeats = None
    if predictions.repeats > 1:
        _, first, codes = np.unique(observations.rows, return_index=True, return_inverse=True)
        observations, repeats = observations.take(first), Clusters(codes)

    def by_row(column: Floats) -> Floats:
        return repeats.means(column) if repeats else column

    z, centre, sigma = map(by_row, (z, forecast.centre, forecast.scale))
    observed, rows, ids = observations.observed, observations.rows, observations.ids

    some = z[random_rows(len(z), ROWS_FOR_A_MEDIAN)]
    [middle] = quantiles(some, 0.5)
    size = quantiles(np.abs(some - middle), ROBUST_LEVEL)[0] / ndtri((1 + ROBUST_LEVEL) / 2)
    scatter = Scatter(max(1.0, float(size)), min(EFFICIENCY * len(z), tail_dof))
    far = np.flatnonzero(np.abs(z) > critical_t(tail_dof, RATE_IF_RIGHT / len(z)))
    least_departure = scatter.size * critical_t(scatter.dof, RATE_IF_MISSCALED / len(z))
    missed = far[np.abs(z[far] - middle) > least_departure]
    ends = [by_row(forecast.quantile(level)) for level in INTERVAL if len(missed)]
    misses = [
        Miss(
            row=rows[at],
            id=(_text(ids, at) or None) if ids else None,
            place=_place(observations, at),
            measured=observed[at],
            expected=centre[at],
            interval=(ends[0][at], ends[1][at]),
            z=z[at] if abs(z[at]) < FARTHEST / predictions.repeats else None,
        )
        for at in missed[np.argsort(-np.abs(z[missed]), kind="stable")][:MOST_LISTED]
    ]

    sets: list[Ints] = []
    if observations.features and observations.series is None:
        inputs = [feature.values for feature in observations.features]
        alike = first_alike(inputs if knows_all_inputs else [centre, *inputs])
        sets = disagreeing(alike, observed, np.maximum(sigma, _step(observations)), z, scatter)
    disagreements = [
        Disagreement(
            rows=rows[members].tolist(),
            ids=[_text(ids, at) for at in members] if ids else [],
            measured=observed[members].tolist(),
            expected=centre[members].mean(),
        )
        for members in sets[:MOST_LISTED]
    ]
    return Suspects(misses, disagreements, len(missed), len(sets))


def _distances(forecast: Forecast, observations: Observations) -> tuple[Floats, float]:
    """Each row's normal score, and the degrees of freedom of the t tail that it is to be given."""
    low, high = observations.spans()
    if forecast.is_whole:
        placement = forecast.place(low, high)
        nearest = placement.by_row(np.clip(0, placement.low, placement.high))
        return np.clip(nearest, -FARTHEST, FARTHEST), np.inf
    if (sides := Sides.of(forecast)) is None:
        return np.zeros(len(forecast)), TAIL_DOF
    z = sides.z_in_tails(low, high, least_sigma=_step(observations))
    return np.clip(z, -FARTHEST, FARTHEST, out=z), _tail_dof(forecast)


def _tail_dof(forecast: Forecast) -> float:
    """The spread of m members is itself known to only m - 1 degrees of freedom."""
    return TAIL_DOF if forecast.draws is None else min(TAIL_DOF, forecast.draws.shape[1] - 1)


@once_per_table
def _step(observations: Observations) -> float:
    """The least gap between measurements. For counts, no narrower error bar means anything."""
    gaps = np.diff(np.unique(observations.observed))
    return float(gaps.min()) if len(gaps) else 1.0


def settings_of(row: int, expected: float, evidence: Evidence) -> dict[str, str]:
    """What tells this row apart: its series, time and horizon, and each feature.

    A hub's forecasts at several horizons share one row of the truth, but not what they expected.
    """
    observations = evidence.observations
    places = np.flatnonzero(observations.rows == row)
    at = int(places[np.abs(evidence.forecast.centre[places] - expected).argmin()])
    labels = observations.series, observations.order, observations.horizon
    return {f.name: _text(f, at) for f in (*labels, *observations.features) if f}


def look_again_table(listed: LookAgain, evidence: Evidence) -> pl.DataFrame:
    """One line for each row that is listed, with its settings."""
    lines: list[dict[str, Any]] = [
        {"row": miss.row, "id": miss.id, "reason": "missed", "measured": miss.measured}
        | {"expected": miss.expected, "q0.05": miss.interval[0], "q0.95": miss.interval[1]}
        | {"z": miss.z}
        for miss in listed.misses
    ]
    for number, replicates in enumerate(listed.disagreements, 1):
        ids: Sequence[str | None] = replicates.ids or [None for _ in replicates.rows]
        lines += [
            {"row": row, "id": name, "reason": "replicates disagree", "measured": measured}
            | {"expected": replicates.expected, "set": number}
            for row, name, measured in zip(replicates.rows, ids, replicates.measured, strict=True)
        ]
    table = pl.DataFrame(lines, infer_schema_length=None)
    settings = pl.DataFrame(
        [settings_of(line["row"], line["expected"], evidence) for line in lines]
    )
    clashes = {name: f"{name} (input)" for name in settings.columns if name in table.columns}
    return table.hstack(settings.rename(clashes))


def _place(observations: Observations, at: int) -> str | None:
    if (series := observations.series) is None:
        return None
    parts = [_text(key, at) for key in (series, observations.order) if key]
    horizon = observations.horizon
    return ", ".join([*parts, f"horizon {_text(horizon, at)}"] if horizon else parts)


def _text(feature: Feature, at: int) -> str:
    """A value with nothing rounded away."""
    if feature.gaps is not None and feature.gaps[at]:
        return ""
    value = feature.values[at]
    if feature.categories is not None:
        return feature.categories[int(value)]
    if feature.is_date:
        return str(np.datetime_as_string(np.datetime64(int(value), "s"), "auto"))
    return f"{value:.15g}"
