"""A dataset's table together with the config that describes it, for one target."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.config.datasets import DatasetConfig
from reportgen.config.loading import ConfigFile
from reportgen.config.names import matches
from reportgen.config.values import constant
from reportgen.errors import InputError
from reportgen.readers.assembly import Measured
from reportgen.readers.columns import feature, labels, refuse_lookalikes
from reportgen.readers.layouts import ALCHEMIST
from reportgen.readers.missing import refuse_codes
from reportgen.readers.numbers import non_negative
from reportgen.readers.table import Column, Table
from reportgen.readers.units import check_same_unit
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
    def observed(self) -> Feature:
        return self._labelled.target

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
        if np.isnan(self.observed.values).all():
            raise InputError(
                f"{self.target.origin.name}, column {self.target.name!r}: no row has a value. "
                "Check `target`."
            )

    def column(self, name: str, *keys: str | int) -> Column:
        """The column that a key of the dataset names."""
        return self.other_than_target(name, self.place(*keys))

    def other_than_target(self, name: str, place: str) -> Column:
        column = self.table.column(name, place)
        if column is self.target:
            raise InputError(f"{place}: {name!r} is the target, so it cannot be used here.")
        return column

    def column_or_number(self, name: str, place: str) -> Column:
        if (value := constant(name)) is None or name in self.table.names:
            return self.other_than_target(name, place)
        return Column(name, pl.repeat(value, len(self.table), eager=True), self.table.origin)

    def in_target_unit(self, column: Column) -> Column:
        check_same_unit(self.target, self.table, column, self.table)
        return column

    def feature(self, column: Column) -> Feature:
        names = enumerate(self.config.categories)
        listed = any(self.column(name, "categories", at) is column for at, name in names)
        return feature(column, listed or (self.table.variables or {}).get(column.name, False))

    @cached_property
    def named_features(self) -> Features:
        names = enumerate(self.config.features or [])
        columns = [self.column(name, "features", at) for at, name in names]
        return tuple(map(self.feature, {column.name: column for column in columns}.values()))

    def measured(self, features: Features) -> Measured:
        self.check_features(features)
        return replace(self._labelled, features=features, noise_variance=self._noise_variance)

    def check_features(self, features: Iterable[Feature]) -> None:
        for one in features:
            if one.categories is None and not one.is_date:
                refuse_codes(self.table.column(one.name), one.values)
            elif len(one.categories or ()) <= _MOST_LABELS_COMPARED:
                refuse_lookalikes(self.table.column(one.name), one.categories or ())

    @cached_property
    def noise(self) -> Column | None:
        if noise := self.config.noise:
            stated = self.column_or_number(noise.std or noise.variance or "", self.place("noise"))
            return self.in_target_unit(stated) if noise.std else stated
        table = self.table
        if table.variables is None and not matches(self.target.name, [ALCHEMIST.target or ""]):
            return None
        column = table.find(ALCHEMIST.noise_variance or "")
        if column is None or column.name in (self.config.features or table.variables or ()):
            return None
        return None if np.isnan(non_negative(column)).all() else column

    def noise_notes(self) -> list[str]:
        if self.noise is None:
            return []
        name, notes = self.noise.name, []
        if self.config.noise is None:
            notes.append(f"{name} was read as each row's noise variance, as in ALchemist.")
        if gaps := np.sum(np.isnan(non_negative(self.noise)) & ~np.isnan(self.observed.values)):
            rows = count(int(gaps), "row")
            notes.append(f"{name} is missing in {rows}, which got the others' average variance.")
        return notes

    @cached_property
    def _noise_variance(self) -> Feature | None:
        if self.noise is None:
            return None
        stated = non_negative(self.noise)
        refuse_codes(self.noise, stated)
        variance = stated**2 if self.config.noise and self.config.noise.std else stated
        if np.isnan(variance).all():
            raise InputError(f"{self.place('noise')}: the column {self.noise.name!r} is empty.")
        return Feature(self.noise.name, np.nan_to_num(variance, nan=float(np.nanmean(variance))))

    @cached_property
    def _labelled(self) -> Measured:
        """The target and what labels its rows, which all models share."""
        config, origin = self.config, self.table.origin
        roles = {key: self.column(name, key) for key, name in config.labelling_columns().items()}
        measured = Measured.of(origin, self.target, roles)
        refuse_codes(self.target, measured.target.values, config.bounds or ())
        measured = measured.limited(config, self.target)
        self.check_features(filter(None, [measured.group, measured.series]))
        if measured.id or len(origin.offsets) < 2 or len(origin.rows) > _MOST_ROWS_NAMED_BY_FILE:
            return measured
        names = [f"{file}, row {row}" for file, rows in origin.by_file(origin.rows) for row in rows]
        return replace(measured, id=labels(Column("source", pl.Series(names), origin)))
