"""What the rest of the program knows about a user's data."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Floats, Ints, Selection
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.results import DroppedRows, SourceFile


@dataclass(frozen=True)
class Feature:
    """One column. A category is stored as its index in `categories`, a date as epoch seconds."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    is_date: bool = False

    def take(self, rows: Selection) -> "Feature":
        return replace(self, values=self.values[rows])


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Observations:
    """Measured rows, with nothing missing."""

    observed: Floats
    rows: Ints
    """Row numbers as a spreadsheet shows them; for arrays, positions from 0."""
    features: Features = ()
    groups: Ints | None = None
    """Equal codes mark rows that are not independent."""
    order: Feature | None = None
    noise_variance: Floats | None = None

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, rows: Selection) -> "Observations":
        return Observations(
            self.observed[rows],
            self.rows[rows],
            tuple(feature.take(rows) for feature in self.features),
            None if self.groups is None else self.groups[rows],
            None if self.order is None else self.order.take(rows),
            None if self.noise_variance is None else self.noise_variance[rows],
        )


@dataclass(frozen=True)
class Predictions:
    """A forecast for each of some observations, made without seeing them."""

    observations: Observations
    forecast: Forecast
    keys: Ints
    """Unique within a model; equal across a dataset's models where they forecast the same thing."""
    dropped: tuple[DroppedRows, ...] = ()
    notes: tuple[str, ...] = ()
    repeats: int = 1
    """How often each row appears, after repeated cross-validation."""
    corrected_constant: bool = False
    """One centre for all rows, which a correction may have moved a little from fold to fold."""

    @property
    def is_constant(self) -> bool:
        centre, observed = self.forecast.centre, self.observations.observed
        return self.corrected_constant or bool(np.ptp(centre) <= 1e-9 * np.ptp(observed))

    def take(self, rows: Selection) -> "Predictions":
        return replace(
            self,
            observations=self.observations.take(rows),
            forecast=self.forecast.take(rows),
            keys=self.keys[rows],
        )


@dataclass(frozen=True)
class Candidates:
    """Inputs that have not been measured, with the training rows' features and category codes."""

    rows: Ints
    features: Features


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
    table_rows: int
    training: Training | InputError | None
    """None when no fitted model runs on this dataset."""
    given: dict[str, Predictions | InputError]
    """For each `predictions` and `hub` model, by name."""
    files: tuple[SourceFile, ...] = ()
    notes: tuple[str, ...] = ()
    """How the file was read, where that was not obvious: the sheet, skipped lines and so on."""
