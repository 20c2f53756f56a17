"""A dataset's table together with the config that describes it."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from reportgen.config.datasets import DatasetConfig, Reading
from reportgen.config.given import HubConfig
from reportgen.config.loading import ConfigFile
from reportgen.config.names import matches
from reportgen.config.values import constant
from reportgen.errors import InputError
from reportgen.readers.assembly import FORMULA_HINT, Measured
from reportgen.readers.columns import feature
from reportgen.readers.files import read_table
from reportgen.readers.frames import frame_table
from reportgen.readers.numbers import measurements
from reportgen.readers.table import Column, Table
from reportgen.readers.units import check_same_unit
from reportgen.results.inputs import SourceFile
from reportgen.rows.observations import Feature, Features

SERIES_COLUMNS = {"unique_id": "ds", "item_id": "timestamp"}
"""The series and time columns of Nixtla and of AutoGluon."""


@dataclass
class Log:
    """The files that a dataset's parts read, and what the reader should know about them."""

    files: list[SourceFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, table: Table, prefix: str = "") -> None:
        self.files += [table.file] if table.file else []
        self.notes += [prefix + note for note in table.notes]


@dataclass(frozen=True)
class Source:
    name: str
    config_file: ConfigFile
    config: DatasetConfig
    table: Table

    @classmethod
    def open(cls, name: str, config_file: ConfigFile) -> "Source":
        config = config_file.config.datasets[name]
        as_text = [*config.categories, *SERIES_COLUMNS]
        for model in config_file.config.models_on(name).values():
            as_text += [*model.join.values(), *model.where] if isinstance(model, HubConfig) else []
        table = open_table(name, config_file, "path", config.targets, as_text)
        return cls(name, config_file, config, table)

    @cached_property
    def target(self) -> Column:
        return self.table.column(self.config.targets[0], self.place("target"))

    @cached_property
    def observed(self) -> Feature:
        return Feature(self.target.name, measurements(self.target)[0])

    def place(self, *keys: str | int) -> str:
        return self.config_file.place("datasets", self.name, *keys)

    def check(self) -> None:
        """Refuse what would stop every model: missing columns, all at once, or a bad target."""
        config, faults = self.config, []
        named = [(name, self.place(key)) for key, name in config.labelling_columns().items()]
        named.insert(0, (config.targets[0], self.place("target")))
        for key in ("features", "categories"):
            named += [
                (name, self.place(key, at)) for at, name in enumerate(getattr(config, key) or [])
            ]
        for name, place in named:
            try:
                if name is not None:
                    self.table.column(name, place)
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        if np.isnan(self.observed.values).all():
            raise InputError(
                f"{self.table.origin.name}, column {self.target.name!r}: no row has a value. Check "
                f"`target`. {FORMULA_HINT}"
            )

    def column(self, name: str, *keys: str | int) -> Column:
        """The column that a key of the dataset names."""
        return self._other_than_target(name, self.place(*keys))

    def model_column(self, name: str, model: str, *keys: str | int) -> Column:
        """The column that a key of a model names. A number stands for itself, if no column does."""
        if (
            constant(name) is not None
            and keys[0] in ("mean", "std", "variance", "distribution")
            and name not in self.table.names
        ):
            return Column(
                name, pl.repeat(float(name), len(self.table), eager=True), self.table.origin
            )
        return self._other_than_target(name, self.config_file.place("models", model, *keys))

    def _other_than_target(self, name: str, place: str) -> Column:
        column = self.table.column(name, place)
        if column is self.target:
            raise InputError(f"{place}: {name!r} is the target, so it cannot be used here.")
        return column

    def feature(self, column: Column) -> Feature:
        names = enumerate(self.config.categories)
        listed = any(self.column(name, "categories", at) is column for at, name in names)
        return feature(column, listed or (self.table.variables or {}).get(column.name, False))

    def named_features(self) -> Features:
        names = enumerate(self.config.features or [])
        columns = [self.column(name, "features", at) for at, name in names]
        return tuple(map(self.feature, {column.name: column for column in columns}.values()))

    def measured(self, features: Features) -> Measured:
        config = self.config
        columns = {key: self.column(name, key) for key, name in config.labelling_columns().items()}
        measured = Measured.of(self.target, features, columns, config)
        self.check_labels(filter(None, (*features, measured.group)))
        return measured

    def check_labels(self, columns: Iterable[Feature]) -> None:
        for column in columns:
            if not matches(column.name, self.config.categories):
                self._refuse_lookalikes(column)

    def in_target_unit(self, column: Column) -> Column:
        check_same_unit(self.target, self.table, column, self.table)
        return column

    def _refuse_lookalikes(self, column: Feature) -> None:
        """THF and thf are one solvent, but CO and Co are two things. Only the user can tell."""
        seen: dict[str, str] = {}
        for label in column.categories or ():
            plain = "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
            if (first := seen.setdefault(plain, label)) != label:
                raise InputError(
                    f"{self.table.origin.name}, column {column.name!r}: the labels {first!r} and "
                    f"{label!r} differ only in letter case, spacing or a full stop. If they are "
                    "the same, spell them alike. If not, list the column under `categories`."
                )


def open_table(
    name: str, config_file: ConfigFile, key: str, wanted: Sequence[str], as_text: Sequence[str]
) -> Table:
    """Read the table that `path`, `test` or `candidates` gives."""
    config = config_file.config.datasets[name]
    sheet = getattr(config, "sheet" if key == "path" else f"{key}_sheet")
    reading: Reading = config.model_copy(update={"sheet": sheet})
    source: Any = getattr(config, key)
    if not isinstance(source, str):
        return frame_table(
            f"the {'' if key == 'path' else key + ' '}table of {name}", source, reading
        )
    path = config_file.resolve(source)
    try:
        return read_table(
            path,
            reading,
            wanted,
            [*as_text, *filter(None, [config.group, config.series, config.id])],
        )
    except InputError as error:
        if os.path.isfile(path):  # noqa: PTH113 (Path's may raise)
            raise
        raise InputError(f"{config_file.place('datasets', name, key)}: {error}") from None
