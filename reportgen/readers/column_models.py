"""Models of kind `predictions`: columns of the dataset's own table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.config.families import scipy_family
from reportgen.config.given import PredictionsConfig
from reportgen.errors import InputError
from reportgen.readers import given
from reportgen.readers.assembly import Measured
from reportgen.readers.columns import labels, refuse_lookalikes
from reportgen.readers.given import GivenForecast
from reportgen.readers.missing import refuse_codes
from reportgen.readers.series import layout_columns, with_layout
from reportgen.readers.source import Source
from reportgen.readers.stacking import MOST_MODELS, first_rows_alike, stacked_by
from reportgen.readers.table import Column, or_error
from reportgen.rows.observations import Feature, Predictions
from reportgen.words import listed

ByLabel = dict[str | None, Predictions | InputError]
"""The models of one entry. An entry that is a single model has the label None."""


@dataclass(frozen=True)
class ColumnModels:
    """All such models of one target, which share the reading of its rows."""

    source: Source
    entries: dict[str, PredictionsConfig]

    def load(self, name: str) -> ByLabel:
        entry, measured = self.entries[name], self._measured
        forecast = self._forecast(name, entry)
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
        stated = [one for key in self._roles(("group", "id")) if (one := table.find(key))]
        unused = [*stated, *map(table.find, [models.name, *self._own_columns])]
        others = [column for column in table.columns if column not in unused]
        return first_rows_alike(models.values, self.source.observed.values, stated, others)

    @cached_property
    def _measured(self) -> Measured:
        return with_layout(self.source.measured(self.source.named_features), self.source.table)

    @cached_property
    def _own_columns(self) -> list[str]:
        stated = [column for entry in self.entries.values() for column in entry.columns()]
        return [self.source.target.name, *stated]

    def _roles(self, but: tuple[str, ...] = ()) -> list[str]:
        roles = self.source.config.labelling_columns()
        return [
            *(roles[key] for key in roles if key not in but),
            *layout_columns(self.source.table),
        ]

    @cached_property
    def _stacked_by(self) -> Column | None:
        source = self.source
        return stacked_by(
            source.table, source.observed.values, [*self._own_columns, *self._roles()]
        )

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
        ignored = [*self._own_columns, *self._roles()]
        if column := stacked_by(source.table.take(first), source.observed.values[first], ignored):
            raise InputError(
                f"{source.config_file.place('models', name, 'by')}: each {models.name} has the "
                f"same outcomes once for each {column.name}. Keep one with `where`, name the "
                "column as `horizon`, or join the two columns into one label."
            )

    def _models(self, name: str) -> Feature:
        place = self.source.config_file.place("models", name, "by")
        return model_labels(
            self.source.other_than_target(self.entries[name].by or "", place), place
        )

    def _forecast(self, name: str, entry: PredictionsConfig) -> GivenForecast:
        source, observed = self.source, self.source.observed.values

        def column(named: str, *keys: str | int) -> Column:
            place = source.config_file.place("models", name, *keys)
            if keys[0] in ("variance", "distribution"):
                return source.column_or_number(named, place)
            # Quantiles are often in columns called 0.1 and 0.9, which must then exist.
            find = source.other_than_target if keys[0] == "quantiles" else source.column_or_number
            return source.in_target_unit(find(named, place))

        forecast = forecast_of_entry(entry, column, observed)
        for stated in (one for one in forecast.columns if one.name in source.table.names):
            refuse_codes(source.table.column(stated.name), stated.values, repeats_too=False)
        return forecast


def forecast_of_entry(
    entry: PredictionsConfig, column: Callable[..., Column], observed: Floats | None = None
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
