"""Columns with roles in, complete rows out. Files, hubs and arrays all pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.arrays import UNBOUNDED, Bounds, Floats, Ints, Mask, Selection
from reportgen.config.datasets import TargetKeys
from reportgen.config.families import parameterisation
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.columns import (
    MOST_CATEGORIES,
    horizon_feature,
    id_feature,
    labels,
    number_feature,
    order_feature,
)
from reportgen.readers.numbers import measurements, non_negative
from reportgen.readers.table import Column
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Feature, Features, Observations, Predictions
from reportgen.words import count, listed

FORMULA_HINT = "If the cells are formulas, open the file in a spreadsheet and save it."
MOST_ROWS_NAMED = 1000
FEWEST_PLACES = 5
"""Fewer places or series than this are taken as fixed, not as a sample of possible ones."""

Dropped = tuple[DroppedRows, ...]


_ROLE_READERS = {
    "group": labels,
    "order": order_feature,
    "series": labels,
    "horizon": horizon_feature,
    "id": id_feature,
}


@dataclass(frozen=True)
class Measured:
    """The columns of some observations, with NaN where a value is missing."""

    source: str
    rows: Ints
    target: Feature
    features: Features = ()
    group: Feature | None = None
    order: Feature | None = None
    series: Feature | None = None
    horizon: Feature | None = None
    id: Feature | None = None
    noise_variance: Feature | None = None
    censoring: Ints | None = None
    bounds: Bounds = UNBOUNDED
    resolution: float = 0.0

    @classmethod
    def of(
        cls, target: Column, features: Features, roles: Mapping[str, Column], stated: TargetKeys
    ) -> "Measured":
        values, censoring = measurements(target)
        low, high = stated.bounds or (None, None)
        low, high = -np.inf if low is None else low, np.inf if high is None else high
        if (outside := (values < low) | (values > high)).any():
            raise target.refusal(
                outside,
                f"is outside the `bounds`, {low:g} to {high:g}. Correct it, or widen the bounds.",
            )
        labelling: dict[str, Any] = {key: _ROLE_READERS[key](one) for key, one in roles.items()}
        return cls(
            target.origin.name,
            target.origin.rows,
            Feature(target.name, values),
            features,
            censoring=censoring,
            bounds=(low, high),
            resolution=stated.resolution or 0.0,
            **labelling,
        )

    def take(self, rows: Selection) -> "Measured":
        columns: dict[str, Any] = {
            key: column.take(rows) if isinstance(column, Feature) else column[rows]
            for key, column in vars(self).items()
            if isinstance(column, Feature | np.ndarray)
        }
        return replace(self, features=tuple(one.take(rows) for one in self.features), **columns)

    def columns(self, also: Sequence[Feature] = ()) -> list[Feature]:
        roles = self.group, self.order, self.series, self.horizon, self.noise_variance
        return [self.target, *also, *self.features, *filter(None, roles)]

    def complete(self, also: Sequence[Feature] = ()) -> tuple[Observations, Selection, Dropped]:
        """The rows that have a value in every column, `also` included, and which those are."""
        for feature in self.features:
            if len(feature.categories or ()) > MOST_CATEGORIES:
                raise InputError(
                    f"{self.source}, column {feature.name!r}: there are more than "
                    f"{MOST_CATEGORIES} categories. Merge the rare ones, use the column as "
                    "`group`, or leave it out of `features`."
                )
        keep, dropped = complete_rows(self.columns(also), self.rows)
        kept = self.take(keep)
        if not len(kept.rows):
            empty = any(np.isnan(column.values).all() for column in self.columns(also))
            hint = f" {FORMULA_HINT}" if empty else ""
            raise InputError(f"{self.source} has no complete row: {reasons(dropped)}.{hint}")
        observations = Observations(
            kept.target.values,
            kept.rows,
            kept.features,
            kept.group.values.astype(np.int64) if kept.group else None,
            kept.order,
            kept.noise_variance.values if kept.noise_variance else None,
            kept.series,
            kept.horizon,
            kept.id,
            kept.censoring,
            kept.bounds,
            kept.resolution,
        )
        return observations, keep, dropped


@dataclass(frozen=True)
class GivenForecast:
    """A forecast that may have gaps, and the columns it came from."""

    forecast: Forecast
    columns: Sequence[Feature]


def given_normal(mean: Column, std: Column | None, variance: Column | None) -> GivenForecast:
    """Without a spread, this is a point prediction."""
    centre, column = number_feature(mean), std or variance
    if column is None:
        return GivenForecast(NormalForecast(centre.values, np.zeros(len(centre.values))), [centre])
    values = non_negative(column)
    spread = Feature(column.name, values if std else np.sqrt(values))
    return GivenForecast(NormalForecast(centre.values, spread.values), [centre, spread])


def given_quantiles(by_level: Mapping[float, Column]) -> GivenForecast:
    levels = sorted(by_level)
    values, columns = _side_by_side([by_level[level] for level in levels])
    return GivenForecast(QuantileForecast(np.array(levels), values), columns)


def given_samples(members: Sequence[Column]) -> GivenForecast:
    values, columns = _side_by_side(members)
    return GivenForecast(SampleForecast(values), columns)


def given_interval(lower: Column, upper: Column, level: float) -> GivenForecast:
    pair = LevelPair.central(level)
    return given_quantiles({pair.lower: lower, pair.upper: upper})


def given_half_width(mean: Column, half_width: Column, level: float) -> GivenForecast:
    centre, reach = number_feature(mean), Feature(half_width.name, non_negative(half_width))
    ends = np.array([centre.values - reach.values, centre.values + reach.values])
    forecast = QuantileForecast(np.array(LevelPair.central(level)), ends.T)
    return GivenForecast(forecast, [centre, reach])


def given_distribution(family: Any, parameters: Mapping[str, Column]) -> GivenForecast:
    """`family` is one of scipy's."""
    from reportgen.forecasts.parametric import ParametricForecast

    columns = list(map(number_feature, parameters.values()))
    stated = {key: column.values for key, column in zip(parameters, columns, strict=True)}
    with np.errstate(all="ignore"):
        values = parameterisation(family, stated)(**stated)
        valid = ~np.isnan(family.support(**values)[0]) & np.isfinite([*values.values()]).all(axis=0)
    if (bad := ~valid & ~np.isnan([*stated.values()]).any(axis=0)).any():
        at, origin = np.flatnonzero(bad), next(iter(parameters.values())).origin
        shown = listed([f"{key} = {column[at[0]]:g}" for key, column in stated.items()])
        raise InputError(
            f"{origin.place(at)}: there is no {family.name} distribution with {shown}. Check "
            "which column is which parameter."
        )
    # A row with a gap is dropped later. Until then, a complete one stands in for it.
    filled = {key: np.where(valid, one, one[np.argmax(valid)]) for key, one in values.items()}
    return GivenForecast(ParametricForecast.of(family(**filled), len(valid)), columns)


def _side_by_side(columns: Sequence[Column]) -> tuple[Floats, list[Feature]]:
    values = np.empty((len(columns), len(columns[0].cells)))
    for at, column in enumerate(columns):
        values[at] = number_feature(column).values
    return values.T, [Feature(column.name, values[at]) for at, column in enumerate(columns)]


def predictions(measured: Measured, given: GivenForecast) -> Predictions:
    observations, keep, dropped = measured.complete(given.columns)
    return Predictions(observations, given.forecast.take(keep), observations.rows, dropped)


def with_series(measured: Measured, place: Feature | None, time: Feature | None) -> Measured:
    """Mark forecasts for one place, or for nearby dates, as dependent, unless the config has."""
    if place and len(np.unique(place.values[~np.isnan(place.values)])) < FEWEST_PLACES:
        place = None
    return replace(measured, group=measured.group or place, order=measured.order or time)


def complete_rows(columns: Iterable[Feature], rows: Ints) -> tuple[Selection, Dropped]:
    """Each dropped row is counted once, under the first column that lacks a value."""
    lacking = np.zeros(len(rows), dtype=bool)
    dropped = []
    for column in columns:
        missing = np.isnan(column.values)
        if missing.any():
            dropped += dropped_rows(f"{column.name} is missing", rows, missing & ~lacking)
            lacking |= missing
    # A slice takes views, so a table with nothing missing is not copied.
    return ~lacking if dropped else slice(None), tuple(dropped)


def dropped_rows(reason: str, rows: Ints, which: Mask) -> list[DroppedRows]:
    named = rows[which]
    entry = DroppedRows(reason=reason, count=len(named), rows=named[:MOST_ROWS_NAMED].tolist())
    return [entry] if len(named) else []


def reasons(dropped: Dropped) -> str:
    return listed([f"{entry.reason} in {count(entry.count, 'row')}" for entry in dropped])
