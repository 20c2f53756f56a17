"""Design matrices, each of which solves its weighted normal equations in the way that suits it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from reportgen.arrays import Floats, Ints

# Ties and collinear rows make the normal equations singular near the optimum. A ridge holds the
# coefficients still in the directions along which the loss is flat, and does not move the optimum.
RIDGE = 1e-14
LEAST_RIDGE = 1e-30
# Bounds the memory that the products of all pairs of columns take.
MOST_PAIRED_COLUMNS = 48
# A tall matrix is worked faster in blocks that stay in cache.
BLOCK_ROWS = 3000

Solver = Callable[[Floats], Floats]


class DesignMatrix(Protocol):
    """A matrix X. Each argument and result has one leading row for each problem."""

    def fitted(self, coefficients: Floats) -> Floats:
        """X b."""

    def totals(self, weights: Floats) -> Floats:
        """X'w."""

    def solver(self, weights: Floats) -> Solver:
        """From r to the b with X' diag(w) X b = r."""


class DenseDesign:
    def __init__(self, matrix: Floats, problems: int = 1) -> None:
        self.matrix = np.asfortranarray(matrix)
        rows, columns = matrix.shape
        # With enough problems, it pays to multiply the pairs of columns once for all of them.
        self._pairs = None
        if columns < min(problems, MOST_PAIRED_COLUMNS):
            self._pairs = (matrix[:, :, None] * matrix[:, None, :]).reshape(rows, -1)

    def fitted(self, coefficients: Floats) -> Floats:
        return coefficients @ self.matrix.T

    def totals(self, weights: Floats) -> Floats:
        return weights @ self.matrix

    def solver(self, weights: Floats) -> Solver:
        grams = self.gram(weights)
        if self.matrix.shape[1] <= MOST_PAIRED_COLUMNS:
            return partial(_solve_each, grams)
        return partial(
            _solve_factored, [lapack.dgetrf(gram.T, overwrite_a=True)[:2] for gram in grams]
        )

    def gram(self, weights: Floats) -> Floats:
        """X' diag(w) X, with the ridge."""
        columns = self.matrix.shape[1]
        if self._pairs is not None:
            gram = (weights @ self._pairs).reshape(len(weights), columns, columns)
        elif columns <= MOST_PAIRED_COLUMNS:
            gram = (self.matrix.T * weights[:, None, :]) @ self.matrix
        else:  # numpy works out only one triangle of a matrix times its own transpose.
            rooted = (self.matrix * root[:, None] for root in np.sqrt(weights))
            gram = np.array([matrix.T @ matrix for matrix in rooted])
        return with_ridge(gram)


class CategoryDesign(NamedTuple):
    """An intercept for each category, then a few dense columns. Rows are sorted by category.

    The intercepts' block of the normal equations is diagonal, so it is eliminated at no cost.
    """

    codes: Ints
    starts: Ints
    """The first row of each category."""
    dense: DenseDesign

    def fitted(self, coefficients: Floats) -> Floats:
        intercepts, slopes = np.hsplit(coefficients, [len(self.starts)])
        return intercepts[:, self.codes] + self.dense.fitted(slopes)

    def totals(self, weights: Floats) -> Floats:
        return np.hstack([self._sums(weights), self.dense.totals(weights)])

    def solver(self, weights: Floats) -> Solver:
        diagonal = self._sums(weights) * (1 + RIDGE) + LEAST_RIDGE
        cross = self._sums(self.dense.matrix.T * weights[:, None, :])
        means = cross / diagonal[:, None, :]
        return partial(self._solve, diagonal, means, self.dense.gram(weights) - means @ cross.mT)

    def _solve(self, diagonal: Floats, means: Floats, reduced: Floats, right: Floats) -> Floats:
        by_category, by_column = np.hsplit(right, [len(self.starts)])
        slopes = _solve_each(reduced, by_column - (means @ by_category[:, :, None])[:, :, 0])
        return np.hstack([by_category / diagonal - (slopes[:, None, :] @ means)[:, 0], slopes])

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)


def row_blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def with_ridge(grams: Floats) -> Floats:
    diagonals = np.einsum("...ii->...i", grams)
    diagonals += RIDGE * diagonals + LEAST_RIDGE
    return grams


def _solve_each(matrices: Floats, right_sides: Floats) -> Floats:
    return np.linalg.solve(matrices, right_sides[:, :, None])[:, :, 0]


def _solve_factored(factors: list[tuple[Floats, Ints]], right_sides: Floats) -> Floats:
    pairs = zip(factors, right_sides, strict=True)
    return np.array([lapack.dgetrs(*factor, right)[0] for factor, right in pairs])
