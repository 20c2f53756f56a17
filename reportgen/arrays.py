"""The array types that the code passes around, and its source of random ones."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Ints | Mask | slice
Bounds: TypeAlias = tuple[float, float]

UNBOUNDED: Bounds = (-np.inf, np.inf)


def generator(seed: int = 0) -> np.random.Generator:
    """Random numbers unrelated to `default_rng(seed)`, which may have shuffled the user's rows."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(b"reportgen")))
