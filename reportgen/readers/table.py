"""A table as it was read, before its columns have any meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from reportgen.arrays import Ints, Mask, Selection
from reportgen.caching import cached_property
from reportgen.config.datasets import Reading
from reportgen.config.names import folded, matches, suggestion
from reportgen.config.values import constant
from reportgen.errors import InputError
from reportgen.results.inputs import SourceFile
from reportgen.words import count, listed, rows_named

MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000

Mark = Literal[".", ","]


class NoRowsError(InputError):
    """A table with nothing under its header."""

    @classmethod
    def of(cls, name: str) -> NoRowsError:
        return cls(f"{name} has no rows of data under a header.")


@dataclass(frozen=True)
class Request:
    """How a file is to be read."""

    reading: Reading
    wanted: Sequence[str]
    """The header is the row that holds one of these names."""
    as_text: Sequence[str] | None = None
    """The columns that keep their spelling, so that 01 stays apart from 1. None means all."""
    will_reread: bool = False
    """Whether to keep the table for the next request, as between recognising and judging it."""

    def keeps_spelling(self, name: str) -> bool:
        return self.as_text is None or folded(name) in map(folded, self.as_text)


@dataclass(frozen=True, eq=False)
class Origin:
    """What the columns of one table share."""

    name: str
    """How messages refer to the table."""
    rows: Ints
    reading: Reading
    decimal: Mark | None = "."
    """The mark that the table as a whole uses, if it shows one."""
    offsets: dict[str, int] = field(default_factory=dict)
    """For a table of several files, what `rows` adds to the row numbers of each."""

    def take(self, rows: Selection) -> Origin:
        return replace(self, rows=self.rows[rows])

    def by_file(self, rows: Ints) -> list[tuple[str, Ints]]:
        """Some of the table's row numbers, as the files that they come from have them."""
        files = list((self.offsets or {self.name: 0}).items())
        rows = np.sort(rows) if self.offsets else rows
        parts = np.split(rows, np.searchsorted(rows, [start for _, start in files[1:]], "right"))
        return [
            (file, own - start) for (file, start), own in zip(files, parts, strict=True) if len(own)
        ]

    def place(self, at: Ints, column: str | None = None) -> str:
        """Where the rows at these positions are, beginning with the first."""
        files = self.by_file(self.rows[at])
        within = "" if column is None else f", column {column!r}"
        places = [
            f"{file}{within}, {rows_named(own[:8].tolist(), total=len(own))}"
            for file, own in files[:2]
        ]
        if len(files) > 2:
            places.append(count(len(files) - 2, "other file"))
        return " and ".join(places)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pl.Series
    """Text as it was written, or values that already have a type."""
    origin: Origin
    is_category: bool = False
    """Whether its source says that it holds labels."""
    absent_from: tuple[str, ...] = ()
    """Those of the table's files that lack it."""
    unit: str | None = None
    """As a row under the header gives it."""

    @cached_property
    def distinct(self) -> pl.Series:
        """Its different cells, sorted."""
        return self.cells.unique(maintain_order=True).sort()

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == pl.String

    def has_at_most(self, distinct: int) -> bool:
        """The first rows usually show that there are more."""
        return self.cells.head(1000).n_unique() <= distinct and len(self.distinct) <= distinct

    @property
    def is_listed_as_labels(self) -> bool:
        return any(matches(name, [self.name]) for name in self.origin.reading.categories)

    def without_repeats(self) -> Column:
        return self.with_cells(self.distinct)

    def with_cells(self, cells: pl.Series) -> Column:
        return replace(self, cells=cells)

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
    files: tuple[SourceFile, ...] = ()
    variables: tuple[str, ...] = ()
    """The inputs, if the file declares them, as an ALchemist session does."""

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

    def column_or_number(self, name: str, asked_at: str) -> Column:
        """A number may stand for a column that holds nothing else, as in `mean: 0`."""
        if (value := constant(name)) is None or name in self.names:
            return self.column(name, asked_at)
        return Column(name, pl.repeat(value, len(self), eager=True), self.origin)

    def take(self, keep: Mask) -> Table:
        # Columns that were joined on have an origin of their own.
        origins, mask = {self.origin, *(one.origin for one in self.columns)}, pl.Series(keep)
        taken = {origin: origin.take(keep) for origin in origins}
        columns = (
            replace(old, cells=old.cells.filter(mask), origin=taken[old.origin])
            for old in self.columns
        )
        return replace(self, origin=taken[self.origin], columns=tuple(columns))

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, note))


def or_error[**Arguments, Part](
    load: Callable[Arguments, Part], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Part | InputError:
    """For a part whose fault should spare the others."""
    try:
        return load(*arguments, **keywords)
    except InputError as error:
        # A fresh error, since the traceback would keep the whole table in memory.
        return type(error)(str(error))


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {columns:,} columns. The limits are {MOST_COLUMNS:,} "
            f"columns and {MOST_CELLS:,} cells: keep only the columns in use, or a sample of rows."
        )


def row_numbers(first: int, rows: int) -> Ints:
    return np.arange(first, first + rows, dtype=np.int32)
