"""A dataset's table together with the config that describes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reportgen.config.loading import ConfigFile
from reportgen.config.schema import DatasetConfig, HubConfig, Reading
from reportgen.data.assembly import Measured
from reportgen.data.columns import feature, labels, number_feature, order_feature
from reportgen.data.dataset import Feature, Features
from reportgen.data.files import read_table
from reportgen.data.frames import frame_table
from reportgen.data.table import Column, Table
from reportgen.errors import InputError
from reportgen.results import SourceFile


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
        as_text = [*config.categories, "unique_id"]
        for model in config_file.config.models_on(name).values():
            as_text += [*model.join.values(), *model.where] if isinstance(model, HubConfig) else []
        table = open_table(name, config_file, "path", [config.target], as_text)
        return cls(name, config_file, config, table)

    @cached_property
    def target(self) -> Column:
        return self.column(self.config.target, "target")

    def check_names(self) -> None:
        """Report all the columns that the dataset's keys name and the table lacks."""
        config, faults = self.config, []
        named: list[tuple[Any, ...]] = [(config.target, "target")]
        named += [(config.group, "group"), (config.order, "order")]
        for key in ("features", "categories"):
            named += [(name, key, at) for at, name in enumerate(getattr(config, key) or [])]
        for name, *keys in named:
            try:
                if name is not None:
                    self.column(name, *keys)
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))

    def column(self, name: str, *keys: str | int) -> Column:
        """The column that a key of the dataset names."""
        return self.table.column(name, self.config_file.place("datasets", self.name, *keys))

    def model_column(self, name: str, model: str, *keys: str | int) -> Column:
        """The column that a key of a model names."""
        column = self.table.column(name, self.config_file.place("models", model, *keys))
        if column is self.target:
            place = self.config_file.place("models", model, *keys)
            raise InputError(f"{place}: {name!r} is the target, so it cannot be used here.")
        return column

    def feature(self, column: Column) -> Feature:
        names = enumerate(self.config.categories)
        listed = any(self.column(name, "categories", at) is column for at, name in names)
        return feature(column, listed or (self.table.variables or {}).get(column.name, False))

    def named_features(self) -> Features:
        names = enumerate(self.config.features or [])
        columns = {id(c): c for c in (self.column(name, "features", at) for at, name in names)}
        if id(self.target) in columns:
            place = self.config_file.place("datasets", self.name, "features")
            raise InputError(f"{place}: the target {self.target.name!r} cannot be a feature.")
        return tuple(self.feature(column) for column in columns.values())

    def measured(self, features: Features) -> Measured:
        group, order = self.config.group, self.config.order
        return Measured(
            self.table.origin.name,
            self.table.origin.rows,
            number_feature(self.target),
            features,
            None if group is None else labels(self.column(group, "group")),
            None if order is None else order_feature(self.column(order, "order")),
        )


def open_table(
    name: str, config_file: ConfigFile, key: str, wanted: Sequence[str], as_text: Sequence[str]
) -> Table:
    """Read the table that `path`, `test` or `candidates` gives."""
    config = config_file.config.datasets[name]
    reading: Reading = config if key == "path" else config.model_copy(update={"sheet": None})
    source: Any = getattr(config, key)
    if not isinstance(source, str):
        return frame_table(
            f"the {'' if key == 'path' else key + ' '}table of {name}", source, reading
        )
    path = config_file.resolve(source)
    try:
        return read_table(path, reading, wanted, [*as_text, *filter(None, [config.group])])
    except InputError as error:
        if path.name in str(error) and not str(error).startswith("Cannot find"):
            raise
        raise InputError(f"{config_file.place('datasets', name, key)}: {error}") from None
