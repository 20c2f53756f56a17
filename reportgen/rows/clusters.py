"""Rows that belong together, sums over them, and what they share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.arrays import BLOCK_ROWS, Floats, Ints, Mask, Selection, is_all
from reportgen.caching import cached_property

# Adding up runs or repeats of codes is several times as fast as counting each row into its bin.
SHORTEST_RUNS = 6


class Inflation(NamedTuple):
    """How many times the variance of a mean exceeds what independent rows would give."""

    factor: float = 1.0
    dof: float = np.inf
    """Degrees of freedom of that estimate."""


@dataclass(frozen=True)
class Clusters:
    codes: Ints
    count: int = 0
    """Of all clusters, where the last ones may have no rows."""

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=self.count).astype(float)

    @cached_property
    def companions(self) -> float:
        """How many other rows the average row shares its cluster with."""
        return float(self.sizes @ self.sizes / len(self.codes) - 1)

    @cached_property
    def starts(self) -> Ints:
        """Of each run of rows that have the same code."""
        return np.flatnonzero(np.concatenate([[True], self.codes[1:] != self.codes[:-1]]))

    def sums(self, values: Floats | Mask) -> Floats:
        codes = self.codes
        if self._has_long_runs:
            codes, values = codes[self.starts], np.add.reduceat(values, self.starts, dtype=float)
        elif self._period:
            codes, values = codes[: self._period], values.reshape(-1, self._period).sum(0, float)
        return np.asarray(np.bincount(codes, values, self.count), float)

    def means(self, values: Floats | Mask) -> Floats:
        """0 for a cluster without rows."""
        return self.sums(values) / np.maximum(self.sizes, 1)

    def take(self, rows: Selection) -> Clusters:
        return (
            self if is_all(rows, len(self.codes)) else Clusters(self.codes[rows], len(self.sizes))
        )

    def inflation(self, sums: Floats, total: float) -> Inflation:
        """The bias-reduced cluster sandwich, with Satterthwaite's degrees of freedom.

        `sums` are of centred values in each cluster, and `total` is their sum of squares.
        """
        rows = len(self.codes)
        if len(self.sizes) == 1:
            return Inflation(rows, 1)
        if total == 0 or self.companions == 0:
            return Inflation()
        sandwich = np.sum(sums**2 / (1 - self.sizes / rows))
        factor = max(1.0, float(sandwich / total * (rows - 1) / rows))
        correlation = min(1.0, (factor - 1) / self.companions)
        weights = self.sizes * (1 + (self.sizes - 1) * correlation)
        return Inflation(factor, float(weights.sum() ** 2 / (weights @ weights) - 1))

    @cached_property
    def _has_long_runs(self) -> bool:
        runs = 1 + np.count_nonzero(self.codes[1:] != self.codes[:-1])
        return bool(runs * SHORTEST_RUNS <= len(self.codes))

    @cached_property
    def _period(self) -> int | None:
        """After how many rows the codes repeat, as the dates of one series after another do."""
        codes = self.codes
        if len(codes) <= BLOCK_ROWS:
            return None
        is_first = codes[:BLOCK_ROWS] == codes[0]
        period = 1 + int(np.argmax(is_first[1:] & ~is_first[:-1]))  # Where that code comes back.
        repeats = len(codes) % period == 0 and np.array_equal(codes[period:], codes[:-period])
        return period if repeats else None
