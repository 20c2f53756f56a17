"""Lists, arrays and data frames as the checked arrays that the models work on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reportgen import words
from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError

LEAST_ROWS = 2
UNSEEN = -1


@dataclass(frozen=True)
class Columns:
    """The columns that a model was fitted on, so that new rows are read in the same way."""

    names: list[Any] | None
    categories: dict[int, dict[Any, int]]
    """For each categorical column, the code of each label."""
    count: int

    @classmethod
    def read(cls, X: Any, categorical: Any = None) -> tuple[Self, Floats]:
        """Learn the columns of X, and give X as numbers. Text is always categorical."""
        names, columns = _split(X)
        marked = np.zeros(len(columns)) if categorical is None else np.ravel(categorical)
        if len(marked) != len(columns) or not np.isin(marked, (0, 1)).all():
            raise InputError(
                f"categorical needs True or False for {words.count(len(columns), 'column')}."
            )
        categories = {
            at: {label: code for code, label in enumerate(dict.fromkeys(column.tolist()))}
            for at, column in enumerate(columns)
            if marked[at] or _is_text(column)
        }
        learnt = cls(names, categories, len(columns))
        return learnt, learnt._as_numbers(columns, len(X))

    def encode(self, X: Any) -> Floats:
        """New rows as numbers. Frames are matched by column name."""
        names, columns = _split(X)
        if names and self.names and names != self.names:
            if missing := [name for name in self.names if name not in names]:
                raise InputError(f"X lacks {words.listed(missing)}, which the model was fitted on.")
            columns = [columns[names.index(name)] for name in self.names]
        if len(columns) != self.count:
            raise InputError(
                f"X has {words.count(len(columns), 'column')}, "
                f"but the model was fitted on {self.count}."
            )
        return self._as_numbers(columns, len(X))

    def one_hot(self, table: Floats, at: int) -> Floats:
        """One column for each known category. An unseen category is zero in all of them."""
        return (table[:, at, None] == np.arange(len(self.categories[at]))).astype(float)

    def _as_numbers(self, columns: list[NDArray[Any]], rows: int) -> Floats:
        table = np.empty((rows, self.count), order="F")
        for at, column in enumerate(columns):
            name = f"Column {self.names[at] if self.names else at!r} of X"
            if at in self.categories:
                labels = column.tolist()
                _refuse_gaps(np.flatnonzero([_is_missing(label) for label in labels]), name)
                table[:, at] = [self.categories[at].get(label, UNSEEN) for label in labels]
            else:
                table[:, at] = _numbers(column, name)
        return table


@dataclass(frozen=True)
class Scaling:
    """Takes columns to mean 0 and standard deviation 1, and constant ones to 0."""

    mean: Floats
    factor: Floats

    @classmethod
    def of(cls, table: Floats) -> Self:
        mean, std = table.mean(axis=0), table.std(axis=0)
        varies = np.ptp(table, axis=0) > 4 * np.spacing(np.abs(table[0]))
        return cls(mean, varies / np.where(varies, std, 1))

    def apply(self, table: Floats) -> Floats:
        scaled = table - self.mean
        scaled *= self.factor
        return scaled


def read_target(y: Any, rows: int) -> Floats:
    target = _vector(y, "y", rows)
    if rows < LEAST_ROWS:
        raise InputError(f"Too few rows to fit: got {rows}, and at least {LEAST_ROWS} are needed.")
    if not Scaling.of(target).factor:
        raise InputError(f"The target is constant ({target[0]:g}), so there is nothing to fit.")
    return target


def read_noise(noise_variance: Any, rows: int, default: float) -> Floats:
    """Each row's stated noise variance. One number stands for every row."""
    stated = default if noise_variance is None else noise_variance
    variance = _vector(
        np.full(rows, stated) if np.ndim(stated) == 0 else stated, "noise_variance", rows
    )
    if (variance < 0).any():
        raise InputError(f"noise_variance is negative at {_places(np.flatnonzero(variance < 0))}.")
    return variance


def _split(X: Any) -> tuple[list[Any] | None, list[NDArray[Any]]]:
    if hasattr(X, "columns"):
        names = list(X.columns)
        if len(set(names)) < len(names):
            raise InputError("X has two columns with the same name. Rename one.")
        return names, [np.asarray(X[name]) for name in names]
    # Without `object`, numpy turns the numbers in a list into text if there is any text.
    table = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if table.ndim not in (1, 2):
        raise InputError(f"X must be a table of rows by columns, but has shape {table.shape}.")
    return None, [table] if table.ndim == 1 else list(table.T)


def _vector(values: Any, name: str, rows: int) -> Floats:
    _, columns = _split(values) if np.iterable(values) else (None, [])
    if len(columns) != 1:
        raise InputError(f"{name} must be one column, with a number for each row.")
    if len(columns[0]) != rows:
        raise InputError(f"X has {words.count(rows, 'row')}, but {name} has {len(columns[0]):,}.")
    return _numbers(columns[0], name)


def _numbers(column: NDArray[Any], name: str) -> Floats:
    if column.dtype.kind in "mM":
        _refuse_gaps(np.flatnonzero(np.isnat(column)), name)
        origin = np.zeros((), column.dtype)
        return (column - origin) / np.timedelta64(1, "s")
    try:
        numbers = np.ascontiguousarray(column, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold one number for each row: {error}.") from None
    _refuse_gaps(np.flatnonzero(~np.isfinite(numbers)), name)
    return numbers


def _is_text(column: NDArray[Any]) -> bool:
    """A stray word among numbers does not count: it is a mistake, and is reported as one."""
    return column.dtype.kind in "OUST" and all(
        isinstance(cell, str | bytes) or _is_missing(cell) for cell in column
    )


def _is_missing(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell)
    except (TypeError, ValueError):  # pandas.NA has no truth value.
        return True


def _refuse_gaps(gaps: Ints, name: str) -> None:
    if len(gaps):
        raise InputError(f"{name} is missing or infinite at {_places(gaps)}. Drop or fill them.")


def _places(rows: Ints) -> str:
    return f"{words.rows_named(rows[:8].tolist(), total=len(rows))} (counting from 0)"
