"""The array types that the code passes around, and ways to get through very long ones."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Ints | Mask | slice
Bounds: TypeAlias = tuple[float, float]

UNBOUNDED: Bounds = (-np.inf, np.inf)
# Arithmetic on this many rows stays in the processor's cache, and is several times faster.
BLOCK_ROWS = 32_768


def generator(seed: int = 0) -> np.random.Generator:
    """Random numbers unrelated to `default_rng(seed)`, which may have shuffled the user's rows."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(b"reportgen")))


def random_rows(rows: int, most: int) -> Ints | slice:
    """All rows, or of a large table a random sample that is the same each time."""
    if rows <= most:
        return slice(None)
    return np.sort(generator().choice(rows, most, replace=False, shuffle=False))


def blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS))


def by_blocks(formula: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> NDArray[Any]:
    """`formula(*columns)`, for one that treats each row by itself."""
    if (rows := len(columns[0])) <= BLOCK_ROWS:
        return formula(*columns)
    empty = formula(*(column[:0] for column in columns))
    values = np.empty((rows, *empty.shape[1:]), empty.dtype, order="F")
    for block in blocks(rows):
        values[block] = formula(*(column[block] for column in columns))
    return values


def mean_of(formula: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> float:
    """The mean of such a formula, without holding it for all rows at once."""
    rows = len(columns[0])
    return float(sum(formula(*(c[block] for c in columns)).sum() for block in blocks(rows)) / rows)
