"""Lists, arrays and data frames as the checked arrays that the models work on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.config.values import frame_items, is_frame
from reportgen.errors import InputError
from reportgen.readers.arrays import float_vector
from reportgen.readers.frames import as_array, cells_of
from reportgen.rows.observations import Feature, Features

UNSEEN = -1


@dataclass(frozen=True)
class Columns:
    """The columns that a model was fitted on, so that new rows are read in the same way."""

    names: list[Any] | None
    codes: list[dict[Any, int] | None]
    """For each categorical column, the code of each label."""

    @classmethod
    def learn(cls, X: Any, categorical: Any = None) -> Self:
        """Text is always categorical."""
        names, columns = _split(X)
        marked = np.zeros(len(columns)) if categorical is None else np.ravel(categorical)
        if len(marked) != len(columns) or not np.isin(marked, (0, 1)).all():
            raise InputError(
                f"categorical needs True or False for {words.count(len(columns), 'column')}."
            )
        codes = [
            {label: code for code, label in enumerate(dict.fromkeys(column.tolist()))}
            if is_marked or _is_text(column)
            else None
            for column, is_marked in zip(columns, marked, strict=True)
        ]
        return cls(names, codes)

    def features(self, X: Any) -> Features:
        """Frames are matched by column name."""
        names, columns = _split(X)
        if names and self.names and names != self.names:
            if missing := [name for name in self.names if name not in names]:
                raise InputError(f"X lacks {words.listed(missing)}, which the model was fitted on.")
            columns = [columns[names.index(name)] for name in self.names]
        if len(columns) != len(self.codes):
            raise InputError(
                f"X has {words.count(len(columns), 'column')}, "
                f"but the model was fitted on {len(self.codes)}."
            )
        return tuple(self._feature(at, column) for at, column in enumerate(columns))

    def _feature(self, at: int, column: np.ndarray) -> Feature:
        name, codes = f"Column {self.names[at] if self.names else at!r} of X", self.codes[at]
        if codes is None:
            return Feature(name, _numbers(column, name))
        labels = column.tolist()
        _refuse_gaps(np.flatnonzero([_is_missing(label) for label in labels]), name)
        values = np.array([codes.get(label, UNSEEN) for label in labels], float)
        return Feature(name, values, tuple(map(str, codes)))


def count_rows(X: Any) -> int:
    _, columns = _split(X)
    return len(columns[0] if columns else X)


def read_target(y: Any, rows: int) -> Floats:
    return _vector(y, "y", rows)


def read_noise(noise_variance: Any, rows: int) -> Floats | None:
    """Each row's stated noise variance. One number stands for every row."""
    if noise_variance is None:
        return None
    stated = np.full(rows, noise_variance) if np.ndim(noise_variance) == 0 else noise_variance
    variance = _vector(stated, "noise_variance", rows)
    if (variance < 0).any():
        raise InputError(f"noise_variance is negative at {_places(np.flatnonzero(variance < 0))}.")
    return variance


def _split(X: Any) -> tuple[list[Any] | None, list[np.ndarray]]:
    if is_frame(X):
        names = [name for name, _ in frame_items(X)]
        columns = [as_array("X", values) for _, values in frame_items(X)]
        if len(set(names)) < len(names):
            raise InputError("X has two columns with the same name. Rename one.")
        if len({column.shape for column in columns}) > 1:
            raise InputError("The columns of X must be equally long.")
        return names, columns
    table = as_array("X", X)
    if table.ndim not in (1, 2):
        raise InputError(f"X must be a table of rows by columns, but has shape {table.shape}.")
    return None, [table] if table.ndim == 1 else list(table.T)


def _vector(values: Any, name: str, rows: int) -> Floats:
    numbers = _numbers(values, name)
    if len(numbers) != rows:
        raise InputError(f"X has {words.count(rows, 'row')}, but {name} has {len(numbers):,}.")
    return numbers


def _numbers(values: Any, name: str) -> Floats:
    """Moments and durations are in seconds."""
    cells = cells_of(name, values)
    numbers = float_vector(name, cells.to_physical() / 1e6 if cells.dtype.is_temporal() else cells)
    _refuse_gaps(np.flatnonzero(np.isnan(numbers)), name)
    return numbers


def _is_text(column: np.ndarray) -> bool:
    """A stray word among numbers does not count: it is a mistake, and is reported as one."""
    return column.dtype.kind in "OUST" and all(
        isinstance(cell, str | bytes) or _is_missing(cell) for cell in column.tolist()
    )


def _is_missing(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell)
    except TypeError, ValueError:  # pandas.NA has no truth value.
        return True


def _refuse_gaps(gaps: Ints, name: str) -> None:
    if len(gaps):
        raise InputError(f"{name} is missing at {_places(gaps)}. Drop or fill them.")


def _places(rows: Ints) -> str:
    return f"{words.rows_named(rows[:8].tolist(), total=len(rows))} (counting from 0)"
