"""A loaded dataset: what it offers to each of its models."""

from dataclasses import dataclass, field

import polars as pl

from reportgen.arrays import Ints
from reportgen.config.datasets import DatasetConfig
from reportgen.config.schema import ModelConfig
from reportgen.errors import InputError
from reportgen.results.inputs import DroppedRows, SourceFile
from reportgen.rows.observations import Features, Observations, Predictions


@dataclass(frozen=True)
class Candidates:
    """Inputs that have not been measured, with the training rows' features and category codes."""

    rows: Ints
    features: Features
    settings: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Every named column of their table, as text that is exactly as it was written."""


@dataclass(frozen=True)
class Training:
    """What a dataset offers to models that reportgen fits."""

    observations: Observations
    dropped: tuple[DroppedRows, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """Columns that are not features, each with the reason."""
    test: Observations | None = None
    """The test file's rows, with the training rows' features and category codes."""
    test_dropped: tuple[DroppedRows, ...] = ()
    candidates: Candidates | None = None


@dataclass(frozen=True)
class Dataset:
    """A loaded dataset. A part that could not be read holds its error, so the others can run."""

    name: str
    target: str
    """The target's name as the file spells it, with its unit if a row under the header gave one."""
    config: DatasetConfig
    models: dict[str, ModelConfig]
    """Every model to judge, by the name that the report gives it."""
    table_rows: int
    training: Training | InputError | None
    """None when no fitted model runs on this dataset."""
    given: dict[str, Predictions | InputError]
    """For each `predictions` and `hub` model, by name."""
    files: tuple[SourceFile, ...] = ()
    notes: tuple[str, ...] = ()
    """How the file was read, where that was not obvious: the sheet, skipped lines and so on."""
    entry: str = ""
    """Its name in the config, which the datasets for its several targets share."""
    entries: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each model that `by` or a hub brings: its entry in the config, and its label."""
