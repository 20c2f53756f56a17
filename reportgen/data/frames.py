"""Data frames, dicts of columns, arrays and lists from Python."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from reportgen.config.schema import Reading
from reportgen.data.table import Column, Origin, Table, row_numbers
from reportgen.errors import InputError

# A spreadsheet would show the names in row 1.
FIRST_ROW = 2


def frame_table(name: str, frame: Any, reading: Reading) -> Table:
    columns = [(key, cells_of(key, values)) for key, values in named_columns(frame)]
    lengths = {len(cells) for _, cells in columns}
    if len(lengths) > 1:
        raise InputError(f"The columns of {name} differ in length: {sorted(lengths)}.")
    if not any(lengths):
        raise InputError(f"{name} has no rows of data.")
    origin = Origin(name, row_numbers(FIRST_ROW, lengths.pop()), reading)
    return Table(origin, tuple(Column(key, cells, origin) for key, cells in columns))


def is_frame(value: object) -> bool:
    return isinstance(value, Mapping) or hasattr(type(value), "columns")


def named_columns(frame: Any) -> list[tuple[str, Any]]:
    """The columns of a dict, or of a pandas or polars frame."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    pairs = frame.items() if hasattr(frame, "items") else pl.DataFrame(frame).to_dict().items()
    return [(" ".join(str(name).split()), values) for name, values in pairs]


def as_array(name: str, values: Any) -> np.ndarray:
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
    array = as_array(name, values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one value for each row, but has shape {array.shape}.")
    if array.dtype.kind == "f":
        return pl.Series(array.astype(float, copy=False))
    if array.dtype.kind in "iub":
        return pl.Series(array.astype(array.dtype.newbyteorder("="), copy=False))
    if array.dtype.kind in "Mm":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return text_cells(array.tolist())


def text_cells(values: list[Any]) -> pl.Series:
    """Values of any type as text, which is then read like the cells of a file."""
    text = [None if value is None else str(value) for value in values]
    try:
        return pl.Series(text, dtype=pl.String)
    except UnicodeError:
        return text_cells([cell and cell.encode(errors="replace").decode() for cell in text])


def _simplified(cells: pl.Series) -> pl.Series:
    kind = cells.dtype
    if kind.is_numeric() or kind.is_temporal() or kind in (pl.Boolean, pl.String):
        return cells
    if kind in (pl.Categorical, pl.Enum, pl.Null):
        return cells.cast(pl.String)
    return text_cells(cells.to_list())
