"""The array types that the code passes around, and ways to get through very long ones."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Selection = Ints | Mask | slice
type Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-np.inf, np.inf)
# Arithmetic on this many rows stays in the processor's cache, and is several times faster.
BLOCK_ROWS = 65_536


def generator(seed: int = 0) -> np.random.Generator:
    """Random numbers unrelated to `default_rng(seed)`, which may have shuffled the user's rows."""
    return np.random.default_rng(_seeds(seed))


@lru_cache(maxsize=16)
def _seeds(seed: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=tuple(b"reportgen"))


def even_shares(count: int) -> Floats:
    """The golden-ratio sequence, any run of which covers 0 to 1 about evenly."""
    turns = 0.5 + (1 + 5**0.5) / 2 * np.arange(count)
    return turns - np.floor(turns)


def random_rows(rows: int, most: int) -> Ints | slice:
    """All rows, or of a large table a random sample that is the same each time."""
    return slice(None) if rows <= most else _sample(rows, most)


@lru_cache(maxsize=4)
def _sample(rows: int, count: int) -> Ints:
    sample = np.sort(generator().choice(rows, count, replace=False, shuffle=False))
    sample.flags.writeable = False
    return sample


def is_all(rows: Selection, count: int) -> bool:
    """Whether it leaves a table as it is, which then keeps all that was worked out for it."""
    return isinstance(rows, slice) and range(count)[rows] == range(count)


def blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def by_blocks(formula: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> NDArray[Any]:
    """`formula(*columns)`, for one that treats each row by itself."""
    if (rows := len(columns[0])) <= BLOCK_ROWS:
        return formula(*columns)
    empty = formula(*(column[:0] for column in columns))
    values = np.empty((rows, *empty.shape[1:]), empty.dtype, order="F")
    for block in blocks(rows):
        values[block] = formula(*(column[block] for column in columns))
    return values


def total(values: Floats | Mask) -> float:
    """Counting is many times as fast as adding up truth values."""
    return float(np.count_nonzero(values) if values.dtype == bool else values.sum())


def quantiles(values: Floats, *levels: float) -> list[float]:
    """As `np.quantile`, which takes ten times as long on a short table."""
    places = [level * (len(values) - 1) for level in levels]
    return np.interp(places, np.arange(len(values)), np.sort(values)).tolist()


def variance(values: Floats | Mask, ddof: int = 0) -> float:
    """As `values.var`, without its two arrays of the same length."""
    mean = total(values) / len(values)
    if values.dtype == bool:
        return float(mean * (1 - mean) * len(values) / np.float64(len(values) - ddof))
    squares = np.float64(0)
    for block in blocks(len(values)):
        squares += (part := values[block] - mean) @ part
    return float(squares / (len(values) - ddof))
