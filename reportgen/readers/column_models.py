"""Models of kind `predictions`: columns of the dataset's own table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.config.families import scipy_family
from reportgen.config.given import PredictionsConfig
from reportgen.config.names import column_behind
from reportgen.errors import InputError
from reportgen.readers import given
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import labels, refuse_lookalikes
from reportgen.readers.cells.missing import refuse_codes
from reportgen.readers.cells.units import check_same_unit
from reportgen.readers.features.beside import features_beside
from reportgen.readers.given import GivenForecast
from reportgen.readers.series import time_columns, with_layout
from reportgen.readers.source import Source, refuse_target
from reportgen.readers.stacking import MOST_MODELS, first_rows_alike, stacked_by
from reportgen.readers.table import Column, Table, or_error
from reportgen.rows.observations import Feature, Features, Predictions
from reportgen.words import listed

ByLabel = dict[str | None, Predictions | InputError]
"""The models of one entry. An entry that is a single model has the label None."""


@dataclass(frozen=True)
class ColumnModels:
    """All such models of one target, which share the reading of its rows."""

    source: Source
    entries: dict[str, PredictionsConfig]

    def load(self, name: str) -> ByLabel:
        entry, measured, forecast = self.entries[name], self._measured, self._forecasts[name]
        if isinstance(forecast, InputError):
            raise forecast
        if entry.by is None:
            self._refuse_stacked(name)
            return {None: given.predictions(measured, forecast)}
        models = self._models(name)
        self._refuse_stacked_within(name, models)
        keys = measured.origin.rows[self.first_rows_alike(name)]
        order = np.argsort(models.values, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(models.values.astype(int)))[:-1])
        return {
            label: or_error(given.predictions, measured.take(at), forecast.take(at), keys[at])
            for label, at in zip(models.categories or (), parts, strict=True)
        }

    def first_rows_alike(self, name: str) -> Ints:
        """For an entry with `by`: the position of the first row that forecasts the same thing."""
        table, models = self.source.table, self._models(name)
        stated = self._roles("order", "series", "horizon")
        unused = [*stated, table.column(models.name), *self._own_columns]
        others = [column for column in table.columns if column not in unused]
        return first_rows_alike(models.values, self.source.observed, stated, others)

    @property
    def notes(self) -> list[str]:
        """On the features that were chosen for these models."""
        return self._unnamed_features[1]

    @cached_property
    def _forecasts(self) -> dict[str, GivenForecast | InputError]:
        return {name: or_error(self._forecast_of, name) for name in self.entries}

    def _forecast_of(self, name: str) -> GivenForecast:
        source, place = self.source, partial(self.source.config_file.place, "models", name)
        return forecast_in(source.table, self.entries[name], place, source.target, source.observed)

    @cached_property
    def _unnamed_features(self) -> tuple[Features, list[str]]:
        if not self.entries or self.source.config.features is not None:
            return (), []
        forecasts = [one for one in self._forecasts.values() if isinstance(one, GivenForecast)]
        wanted = [column_behind(one.recalibrate_by or "") for one in self.entries.values()]
        found = or_error(features_beside, self.source, forecasts, wanted)
        return (
            ((), [f"No features were chosen. {found}"]) if isinstance(found, InputError) else found
        )

    @cached_property
    def _measured(self) -> Measured:
        measured = self.source.measured(self.source.named_features)
        if unnamed := self._unnamed_features[0]:
            measured = measured.having(features=unnamed)
        return with_layout(measured, self.source.table).with_gaps_filled()

    @cached_property
    def _own_columns(self) -> list[Column]:
        stated = (*entry.columns() for entry in self.entries.values())
        return [self.source.target, *filter(None, map(self.source.table.find, stated))]

    def _roles(self, *keys: str) -> list[Column]:
        """The columns that these keys name, and those of the table's layout."""
        table, named = self.source.table, self.source.config.labelling_columns()
        stated = [table.column(named[key]) for key in keys if key in named]
        return [*stated, *filter(None, time_columns(table) or ())]

    @cached_property
    def _not_models(self) -> list[str]:
        roles = self._roles(*self.source.config.labelling_columns())
        return [column.name for column in (*self._own_columns, *roles)]

    @cached_property
    def _stacked_by(self) -> Column | None:
        return stacked_by(self.source.table, self.source.observed, self._not_models)

    def _refuse_stacked(self, name: str) -> None:
        if (column := self._stacked_by) is None:
            return
        found = labels(column).categories or ()
        raise InputError(
            f"{self.source.config_file.place('models', name)}: {column.origin.name} has the same "
            f"outcomes once for each {column.name} ({listed(found, 4)}), so these look like "
            f"several models. Judge each with `by: {column.name}` (--by on the command line), or "
            f"keep one with `where: {{{column.name}: {found[0]}}}`. If they are one model's "
            "horizons or series, name the column as `horizon` or `series`."
        )

    def _refuse_stacked_within(self, name: str, models: Feature) -> None:
        source, first = self.source, models.values == models.values[0]
        if column := stacked_by(source.table.take(first), source.observed[first], self._not_models):
            raise InputError(
                f"{source.config_file.place('models', name, 'by')}: each {models.name} has the "
                f"same outcomes once for each {column.name}. Keep one with `where`, name the "
                "column as `horizon`, or join the two columns into one label."
            )

    def _models(self, name: str) -> Feature:
        place = self.source.config_file.place("models", name, "by")
        column = self.source.other_than_target(self.entries[name].by or "", place)
        return model_labels(column, place)


def forecast_in(
    table: Table,
    entry: PredictionsConfig,
    place: Callable[..., str],
    target: Column | None = None,
    observed: Floats | None = None,
) -> GivenForecast:
    """The forecast in an entry's columns. `place` says where some keys of the entry stand."""

    def column(name: str, *keys: str | int) -> Column:
        # Quantiles are often in columns called 0.1 and 0.9, which must then exist.
        find = table.column if keys[0] == "quantiles" else table.column_or_number
        found = find(name, place(*keys))
        refuse_target(found, target, place(*keys))
        if target and keys[0] not in ("variance", "distribution"):
            check_same_unit(target, found)
        return found

    forecast = _forecast(entry, column, observed)
    for stated in (one for one in forecast.columns if one.name in table.names):
        refuse_codes(table.column(stated.name), stated.values, repeats_too=False)
    return forecast


def _forecast(
    entry: PredictionsConfig, column: Callable[..., Column], observed: Floats | None
) -> GivenForecast:
    """`column` takes a column's name, and then the keys under which the entry has it."""
    if entry.quantiles:
        ends = {at: column(one, "quantiles", f"{at:g}") for at, one in entry.quantiles.items()}
        return given.given_quantiles(ends, observed)
    if entry.samples:
        members = [column(one, "samples", at) for at, one in enumerate(entry.samples)]
        return given.given_samples(members)
    if entry.distribution:
        stated = {key: column(one, "distribution", key) for key, one in entry.parameters.items()}
        return given.given_distribution(scipy_family(entry.distribution["family"]), stated)
    if (interval := entry.interval) and interval.half_width:
        reach = column(interval.half_width, "interval", "half_width")
        return given.given_half_width(column(entry.mean or "", "mean"), reach, interval.level)
    if interval:
        lower, upper = (column(one, "interval", key) for key, one in interval.columns().items())
        return given.given_interval(lower, upper, interval.level, observed)
    return given.given_normal(
        column(entry.mean or "", "mean"),
        None if entry.std is None else column(entry.std, "std"),
        None if entry.variance is None else column(entry.variance, "variance"),
        observed,
    )


def model_labels(column: Column, place: str) -> Feature:
    models = labels(column)
    if np.isnan(models.values).any():
        rows = column.origin.place(np.flatnonzero(np.isnan(models.values)), column.name)
        raise InputError(f"{rows}: no model is named. Fill the cells in, or remove the rows.")
    refuse_lookalikes(column, models.categories or ())
    if len(models.categories or ()) > MOST_MODELS:
        raise InputError(
            f"{place}: {column.name} has more than {MOST_MODELS} labels, the limit for models. "
            "Check the column, or choose some with `where`."
        )
    return models
