"""Columns with roles in, complete rows out. Files, hubs and arrays all pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats, Ints, Mask, Selection
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast
from reportgen.readers.columns import MOST_CATEGORIES, number_feature
from reportgen.readers.numbers import non_negative
from reportgen.readers.table import Column
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Feature, Features, Observations, Predictions
from reportgen.words import count, listed

FORMULA_HINT = "If the cells are formulas, open the file in a spreadsheet and save it."
MOST_ROWS_NAMED = 1000
FEWEST_PLACES = 5
"""Fewer places or series than this are taken as fixed, not as a sample of possible ones."""

Dropped = tuple[DroppedRows, ...]


@dataclass(frozen=True)
class Measured:
    """The columns of some observations, with NaN where a value is missing."""

    source: str
    rows: Ints
    target: Feature
    features: Features = ()
    group: Feature | None = None
    order: Feature | None = None
    noise_variance: Feature | None = None

    def take(self, rows: Selection) -> "Measured":
        return Measured(
            self.source,
            self.rows[rows],
            self.target.take(rows),
            tuple(feature.take(rows) for feature in self.features),
            *(role and role.take(rows) for role in (self.group, self.order, self.noise_variance)),
        )

    def columns(self, also: Sequence[Feature] = ()) -> list[Feature]:
        roles = [self.target, *also, *self.features, self.group, self.order, self.noise_variance]
        return [role for role in roles if role]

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
