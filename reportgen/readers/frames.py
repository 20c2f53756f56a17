"""Data frames, dicts of columns, arrays and lists from Python."""

from typing import Any

import numpy as np
import polars as pl

from reportgen.config.datasets import Reading
from reportgen.config.values import frame_items
from reportgen.errors import InputError
from reportgen.readers.table import Column, NoRowsError, Origin, Table, row_numbers
from reportgen.words import count

# A spreadsheet would show the names in row 1.
FIRST_ROW = 2


def frame_table(name: str, frame: Any, reading: Reading) -> Table:
    named = named_columns(frame)
    rows = len(cells_of(*named[0])) if named else 0
    if not rows:
        raise NoRowsError.of(name)
    origin = Origin(name, row_numbers(FIRST_ROW, rows), reading)
    return Table(origin, tuple(column_of(key, values, origin) for key, values in named))


def named_columns(frame: Any) -> list[tuple[str, Any]]:
    return [(" ".join(_writable(name).split()), values) for name, values in frame_items(frame)]


def column_of(name: str, values: Any, origin: Origin) -> Column:
    cells = cells_of(name, values)
    if len(cells) != len(origin.rows):
        raise InputError(
            f"{origin.name} has {count(len(origin.rows), 'row')}, but {name} has "
            f"{count(len(cells), 'value')}. They must be equally long."
        )
    kind = getattr(values, "dtype", None)
    declared = isinstance(kind, pl.Categorical | pl.Enum) or hasattr(kind, "categories")
    return Column(name, cells, origin, declared)


def as_array(name: str, values: Any) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        return values
    try:
        # Left to itself, numpy would turn a list of labels and NaN into text.
        array = np.asarray(values)
        return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of equally long rows: {error}") from None


def cells_of(name: str, values: Any) -> pl.Series:
    """One column as numbers, moments or text, whatever held it."""
    if isinstance(values, pl.Series):
        return _simplified(values)
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    if hasattr(getattr(values, "dtype", None), "freq"):  # The periods of pandas.
        values = values.array.start_time
    array = as_array(name, values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one value for each row, but has shape {array.shape}.")
    # Copies, since a loop may refill its arrays before an earlier result is drawn or saved.
    if array.dtype.kind == "f":
        return pl.Series(array.astype(float))
    if array.dtype.kind in "iub":
        return pl.Series(array.astype(array.dtype.newbyteorder("=")))
    if array.dtype.kind in "Mm":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return text_cells(array.tolist())


def text_cells(values: list[Any]) -> pl.Series:
    """Values of any type as text, which is then read like the cells of a file."""
    return pl.Series([None if one is None else _writable(one) for one in values], dtype=pl.String)


def _writable(value: object) -> str:
    """Text without the lone surrogates that JSON escapes can make."""
    return str(value).encode(errors="replace").decode()


def _simplified(cells: pl.Series) -> pl.Series:
    kind = cells.dtype
    if kind.is_numeric() or kind.is_temporal() or kind in (pl.Boolean, pl.String):
        return cells
    if kind in (pl.Categorical, pl.Enum, pl.Null):
        return cells.cast(pl.String)
    return text_cells(cells.to_list())
