"""A table as it was read, before its columns have any meaning."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from reportgen.arrays import Ints, Mask
from reportgen.config.datasets import Reading
from reportgen.config.names import matches, suggestion
from reportgen.errors import InputError
from reportgen.results.inputs import SourceFile
from reportgen.words import listed, rows_named

MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000

Mark = Literal[".", ","]


@dataclass(frozen=True)
class Origin:
    """What the columns of one table share."""

    name: str
    """How messages refer to the table."""
    rows: Ints
    reading: Reading
    decimal: Mark | None = "."
    """The mark that the table as a whole uses, if it shows one."""

    def place(self, at: Ints, column: str | None = None) -> str:
        """Where the rows at these positions are."""
        rows = rows_named(self.rows[at[:8]].tolist(), total=len(at))
        return (
            f"{self.name}, {rows}" if column is None else f"{self.name}, column {column!r}, {rows}"
        )


@dataclass(frozen=True)
class Column:
    name: str
    cells: pl.Series
    """Text as it was written, or values that already have a type."""
    origin: Origin
    is_category: bool = False
    """Whether its source says that it holds labels."""

    def refusal(self, bad: Mask | pl.Series, fault: str) -> InputError:
        """An error that names the cells, and shows the first of them before `fault`."""
        at = np.flatnonzero(np.asarray(bad))
        cell = self.cells[int(at[0])]
        shown = f"{cell:g}" if isinstance(cell, float | int) else repr(str(cell)[:40])
        return InputError(f"{self.origin.place(at, self.name)}: {shown} {fault}")


@dataclass(frozen=True)
class Table:
    origin: Origin
    columns: tuple[Column, ...]
    """Names may repeat, and are empty where the header is."""
    notes: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    file: SourceFile | None = None
    variables: dict[str, bool] | None = None
    """The inputs that an ALchemist session declares: True for a category."""

    def __post_init__(self) -> None:
        check_size(self.origin.name, len(self), len(self.columns))

    def __len__(self) -> int:
        return len(self.origin.rows)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns if column.name]

    def find(self, name: str) -> Column | None:
        """The column with this name, whatever its letter case and spacing."""
        spellings = matches(" ".join(name.split()), self.names)
        found = [column for column in self.columns if column.name in spellings]
        if len(found) > 1:
            raise InputError(
                f"{self.origin.name} has {len(found)} columns that {name!r} could mean: "
                f"{listed([repr(column.name) for column in found])}. Rename all but one."
            )
        return found[0] if found else None

    def column(self, name: str, asked_at: str = "") -> Column:
        """As `find`, but it must exist. `asked_at` is the place in the config that names it."""
        found = self.find(name)
        if found is None:
            fault = f"{self.origin.name} has no column {name!r}. {suggestion(name, self.names)}"
            raise InputError(f"{asked_at}: {fault}" if asked_at else fault)
        return found

    def take(self, keep: Mask) -> "Table":
        origin, mask = replace(self.origin, rows=self.origin.rows[keep]), pl.Series(keep)
        columns = (
            replace(old, cells=old.cells.filter(mask), origin=origin) for old in self.columns
        )
        return replace(self, origin=origin, columns=tuple(columns))


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {columns:,} columns. The limits are {MOST_COLUMNS:,} "
            f"columns and {MOST_CELLS:,} cells: keep only the columns in use, or a sample of rows."
        )


def row_numbers(first: int, rows: int) -> Ints:
    return np.arange(first, first + rows, dtype=np.int32)
