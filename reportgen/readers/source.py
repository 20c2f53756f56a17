"""A dataset's table together with the config that describes it, for one target."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.caching import cached_property
from reportgen.config.datasets import DatasetConfig
from reportgen.config.loading import ConfigFile
from reportgen.config.names import matches
from reportgen.errors import InputError
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import feature, labels, refuse_lookalikes
from reportgen.readers.cells.missing import refuse_codes
from reportgen.readers.cells.numbers import non_negative
from reportgen.readers.cells.units import check_same_unit
from reportgen.readers.layouts import ALCHEMIST, ALCHEMIST_NOISE
from reportgen.readers.table import Column, Table
from reportgen.results.inputs import SourceFile
from reportgen.rows.observations import Feature, Features
from reportgen.words import count

_MOST_ROWS_NAMED_BY_FILE = 100_000
_MOST_LABELS_COMPARED = 10_000
"""More than these were not typed by hand."""


@dataclass
class Log:
    """The files that a dataset's parts read, and what the reader should know about them."""

    files: list[SourceFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, table: Table, prefix: str = "") -> None:
        self.files += table.files
        self.notes += [prefix + note for note in table.notes]


def refuse_target(column: Column, target: Column | None, place: str) -> None:
    if column is target:
        raise InputError(f"{place}: {column.name!r} is the target, so it cannot be used here.")


@dataclass(frozen=True)
class Source:
    name: str
    """The dataset's name in the config."""
    config_file: ConfigFile
    config: DatasetConfig
    table: Table

    def place(self, *keys: str | int) -> str:
        return self.config_file.place("datasets", self.name, *keys)

    @cached_property
    def target(self) -> Column:
        return self.table.column(self.config.targets[0], self.place("target"))

    @property
    def observed(self) -> Floats:
        return self._labelled.observations.observed

    def check(self) -> None:
        """Refuse what would stop every model: missing columns, all at once, or a bad target."""
        config, faults = self.config, []
        single = {"target": config.targets[0], **config.labelling_columns()}
        named = [(name, self.place(key)) for key, name in single.items()]
        for key in ("features", "categories"):
            named += [
                (name, self.place(key, at)) for at, name in enumerate(getattr(config, key) or [])
            ]
        for name, place in named:
            try:
                self.table.column(name, place)
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        if np.isnan(self.observed).all():
            raise InputError(
                f"{self.target.origin.name}, column {self.target.name!r}: no row has a value. "
                "Check `target`."
            )

    def column(self, name: str, *keys: str | int) -> Column:
        """The column that a key of the dataset names."""
        return self.other_than_target(name, self.place(*keys))

    def other_than_target(self, name: str, place: str) -> Column:
        column = self.table.column(name, place)
        refuse_target(column, self.target, place)
        return column

    def feature(self, column: Column) -> Feature:
        return feature(column, as_labels=column in self._categories)

    @cached_property
    def _categories(self) -> list[Column]:
        names = enumerate(self.config.categories)
        return [self.column(name, "categories", at) for at, name in names]

    @cached_property
    def named_features(self) -> Features:
        names = enumerate(self.config.features or [])
        columns = [self.column(name, "features", at) for at, name in names]
        return tuple(map(self.feature, dict.fromkeys(columns)))

    def measured(self, features: Features) -> Measured:
        self.check_features(features)
        return self._labelled.having(features=features, noise_variance=self._noise_variance)

    def check_features(self, features: Iterable[Feature]) -> None:
        for one in features:
            if one.categories is None and not one.is_date:
                refuse_codes(self.table.column(one.name), one.values)
            elif len(one.categories or ()) <= _MOST_LABELS_COMPARED:
                refuse_lookalikes(self.table.column(one.name), one.categories or ())

    @cached_property
    def noise(self) -> Column | None:
        config, table = self.config, self.table
        if config.noise:
            place = self.place("noise")
            stated = table.column_or_number(config.noise.column, place)
            refuse_target(stated, self.target, place)
            if config.noise.std:
                check_same_unit(self.target, stated)
            return stated
        if not table.variables and not matches(self.target.name, ALCHEMIST.marks):
            return None
        column = table.find(ALCHEMIST_NOISE)
        if column is None or column.name in (config.features or table.variables):
            return None
        return None if np.isnan(non_negative(column)).all() else column

    def noise_notes(self) -> list[str]:
        if self.noise is None:
            return []
        name, notes = self.noise.name, []
        if self.config.noise is None:
            notes.append(f"{name} was read as each row's noise variance, as in ALchemist.")
        if gaps := np.sum(np.isnan(non_negative(self.noise)) & ~np.isnan(self.observed)):
            rows = count(int(gaps), "row")
            notes.append(f"{name} is missing in {rows}, which got the others' average variance.")
        return notes

    @cached_property
    def _noise_variance(self) -> Floats | None:
        if self.noise is None:
            return None
        stated = non_negative(self.noise)
        refuse_codes(self.noise, stated)
        variance = stated**2 if self.config.noise and self.config.noise.std else stated
        if np.isnan(variance).all():
            raise InputError(f"{self.place('noise')}: the column {self.noise.name!r} is empty.")
        return np.nan_to_num(variance, nan=float(np.nanmean(variance)))

    @cached_property
    def _labelled(self) -> Measured:
        """The target and what labels its rows, which all models share."""
        config, origin = self.config, self.table.origin
        roles = {key: self.column(name, key) for key, name in config.labelling_columns().items()}
        measured = Measured.of(origin, self.target, roles)
        refuse_codes(self.target, measured.observations.observed, config.bounds or ())
        measured = measured.limited(config, self.target)
        self.check_features(filter(None, [measured.group, measured.observations.series]))
        if config.id or len(origin.offsets) < 2 or len(origin.rows) > _MOST_ROWS_NAMED_BY_FILE:
            return measured
        names = [f"{file}, row {row}" for file, rows in origin.by_file(origin.rows) for row in rows]
        return measured.having(ids=labels(Column("source", pl.Series(names), origin)))
