"""Correlation between rows, as a function of their scaled squared distance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats, Selection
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

    The squared distance from row i to row j along one input is the sum of left[i] * right[j] over
    that input's terms: a² - 2ab + b² for numbers, and 1 - (1 if equal else 0) for categories.
    """

    left: Floats
    right: Floats
    terms: Floats
    """Terms by inputs: 1 where the term belongs to the input."""

    @classmethod
    def of(cls, table: Floats, encoder: Encoder) -> Self:
        ones = np.ones((len(table), 1))
        left, right, sizes = [], [], []
        for block, codes in zip(encoder.one_hot(table), encoder.codes, strict=True):
            if codes is None:
                left += [block**2, -2 * block, ones]
                right += [ones, block, block**2]
                sizes.append(3)
            else:
                left += [ones, -block]
                right += [ones, block]
                sizes.append(1 + len(codes))
        terms = np.repeat(np.eye(len(sizes)), sizes, axis=0)
        return cls(np.hstack(left), np.hstack(right), terms)

    @property
    def inputs(self) -> int:
        return self.terms.shape[1]

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Selection) -> "Points":
        return Points(self.left[rows], self.right[rows], self.terms)

    def squared_distances(self, others: "Points", relevance: Floats) -> Floats:
        """These rows by the others. An input's relevance is 1 / (its length scale)²."""
        squared = (self.left * (self.terms @ relevance)) @ others.right.T
        return np.maximum(squared, LEAST_SQUARED_DISTANCE, out=squared)

    def by_input(self, weighted_right: Floats) -> Floats:
        """From weights @ others.right, each row's weighted sum of squared distances per input."""
        return (self.left * weighted_right) @ self.terms
