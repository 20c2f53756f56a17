"""Correlation between rows, as a function of their scaled squared distance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas

from reportgen.arrays import Floats, Ints, Selection
from reportgen.rows.encoding import Encoder

# Distances come from matrix products, whose rounding can take them below zero.
LEAST_SQUARED_DISTANCE = 1e-18
# Smaller correlations change nothing, and their products are subnormal numbers, which are slow.
LARGEST_EXPONENT = 60.0

# Takes squared distances and any shape parameters. Gives the correlation, its derivative by the
# squared distance times -2, and its derivative by the logarithm of each shape parameter.
Correlation = Callable[..., tuple[Floats, ...]]


def _decay(exponent: Floats) -> Floats:
    return np.exp(-np.minimum(exponent, LARGEST_EXPONENT))


def matern12(squared: Floats) -> tuple[Floats, ...]:
    distance = np.sqrt(squared)
    decay = _decay(distance)
    return decay, decay / distance


def matern32(squared: Floats) -> tuple[Floats, ...]:
    distance = np.sqrt(3 * squared)
    decay = _decay(distance)
    return (1 + distance) * decay, 3 * decay


def matern52(squared: Floats) -> tuple[Floats, ...]:
    distance = np.sqrt(5 * squared)
    decay = _decay(distance)
    linear = (1 + distance) * decay
    return linear + 5 / 3 * squared * decay, 5 / 3 * linear


def rbf(squared: Floats) -> tuple[Floats, ...]:
    decay = _decay(squared / 2)
    return decay, decay


def rational_quadratic(squared: Floats, shape: float) -> tuple[Floats, ...]:
    ratio = squared / (2 * shape)
    exponent = shape * np.log1p(ratio)
    decay = _decay(exponent)
    slope = decay / (1 + ratio)
    return decay, slope, slope * squared / 2 - decay * exponent


@dataclass(frozen=True)
class Kernel:
    correlation: Correlation
    shape_parameters: int = 0


KERNELS = {
    "matern12": Kernel(matern12),
    "matern32": Kernel(matern32),
    "matern52": Kernel(matern52),
    "rbf": Kernel(rbf),
    "rational_quadratic": Kernel(rational_quadratic, shape_parameters=1),
}


@dataclass(frozen=True)
class Points:
    """Rows, factored so that sums over their pairs need no rows x rows x inputs array.

    The squared distance from row i to row j along one input is norms[i] + norms[j], less twice the
    product of their values: a² + b² - 2ab for numbers, and ½ + ½ - (1 if equal) for categories.
    """

    norms: Floats
    """Rows by inputs."""
    values: Floats
    """One column for a number, and one for each category."""
    sizes: Ints
    """How many of those columns each input has."""

    @classmethod
    def of(cls, table: Floats, encoder: Encoder) -> Self:
        blocks = encoder.one_hot(table)
        is_category = np.array([codes is not None for codes in encoder.codes])
        sizes = np.array([block.shape[1] for block in blocks])
        values = np.hstack(blocks) * np.repeat(np.where(is_category, 0.5**0.5, 1), sizes)
        return cls(np.where(is_category, 0.5, table**2), values, sizes)

    @property
    def inputs(self) -> int:
        return len(self.sizes)

    def __len__(self) -> int:
        return len(self.norms)

    def __getitem__(self, rows: Selection) -> Points:
        return Points(self.norms[rows], self.values[rows], self.sizes)

    def squared_distances(self, others: Points, relevance: Floats) -> Floats:
        """These rows by the others. An input's relevance is 1 / (its length scale)²."""
        squared = (self.values * (-2 * relevance).repeat(self.sizes)) @ others.values.T
        squared += (self.norms @ relevance)[:, None]
        squared += others.norms @ relevance
        return np.maximum(squared, LEAST_SQUARED_DISTANCE, out=squared)

    def row_sums(self, upper: Floats, weights: Floats) -> Floats:
        """Rows by inputs: the sum over j of S[i, j] * weights[j] * the squared distance.

        S is symmetric, and `upper` is its upper triangle.
        """
        norms, values = (
            blas.dsymm(1, upper, part * weights[:, None]) for part in (self.norms, self.values)
        )
        norms += self.norms * blas.dsymv(1, upper, weights)[:, None]
        return norms - 2 * self._by_input(self.values * values)

    def total(self, weights: Floats) -> Floats:
        """For each input, the sum over all pairs of weights[i, j] * the squared distance."""
        products = np.einsum("ij,ij->j", self.values, weights @ self.values)
        return (weights.sum(0) + weights.sum(1)) @ self.norms - 2 * self._by_input(products)

    def _by_input(self, columns: Floats) -> Floats:
        if columns.shape[-1] == self.inputs:
            return columns
        return np.add.reduceat(columns, self.sizes.cumsum() - self.sizes, axis=-1)
