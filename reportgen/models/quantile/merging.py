"""An exact fit from only the rows near a pilot fit (Portnoy and Koenker 1997).

The rows that are surely above the line act as a single row, and so do those below it. Merging rows
can only lower the loss, so a fit that leaves each merged row on its side is optimal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.models.quantile.designs import row_blocks

# Residuals this small, for a target of unit scale, are ties.
TIE = 1e-11
ROWS_FOR_A_MARGIN = 5000

Sides = NDArray[np.int8]
"""Levels by rows: 1 above the line, -1 below it, and 0 near it."""


class Rows(NamedTuple):
    """What one level's fit has left to explain."""

    design: Floats
    residuals: Floats


# Takes each level's rows, the levels and the coefficients so far. Gives the best coefficients.
Fitter = Callable[[list[Rows], Floats, Floats], Floats]


@dataclass(frozen=True)
class Merging:
    design: Floats
    target: Floats
    uncertainty: Floats
    """How far the pilot may be off at each row, compared with the others."""

    def solve(
        self, levels: Floats, pilot: Floats, sizes: Floats, fit: Fitter, jointly: bool = False
    ) -> Floats:
        """Starts from about `sizes` rows at each level, and takes in more until they suffice."""
        sides = self._sides(pilot, self._margins(pilot, sizes))
        solution, sizes, unsolved = pilot.copy(), sizes.copy(), np.arange(len(levels))
        while True:
            start = pilot[unsolved]
            solution[unsolved] = fit(self._merged(sides, start), levels[unsolved], start)
            strays = self._sides(solution[unsolved], np.zeros(len(start))) * sides < 0
            counts = np.count_nonzero(strays, axis=1)
            if not counts.any():
                return solution
            # Many strays mean that the band was too narrow to hold the fit, not that they matter.
            too_many = counts > sizes[unsolved] / 4
            sizes[unsolved] *= np.where(too_many, 2, 1.1)
            sides[strays & ~too_many[:, None]] = 0
            sides *= np.abs(self._sides(start, self._margins(start, sizes[unsolved])))
            if not jointly:
                unsolved, sides = unsolved[counts > 0], sides[counts > 0]

    def _margins(self, lines: Floats, sizes: Floats) -> Floats:
        """For each line, the distance within which about this many rows lie, besides any ties."""
        rows = len(self.target)
        some = slice(None, None, 1 + rows // ROWS_FOR_A_MARGIN)
        residuals = np.abs(self.target[some] - lines @ self.design[some].T)
        ties = np.count_nonzero(residuals < 1e3 * TIE, axis=1)
        ranks = ties + (sizes / rows * residuals.shape[1]).astype(int)
        return np.array(
            [
                np.partition(distances, rank)[rank] if rank < len(distances) else np.inf
                for distances, rank in zip(residuals / self.uncertainty[some], ranks, strict=True)
            ]
        )

    def _sides(self, lines: Floats, margins: Floats) -> Sides:
        sides = np.empty((len(lines), len(self.target)), np.int8)
        for block in row_blocks(len(self.target)):
            residuals = self.target[block] - lines @ self.design[block].T
            near = np.outer(margins, self.uncertainty[block]) + TIE if margins.any() else TIE
            np.subtract(residuals > near, residuals < -near, out=sides[:, block], dtype=np.int8)
        return sides

    def _merged(self, sides: Sides, lines: Floats) -> list[Rows]:
        """The near rows, then the sum of those above the line and the sum of those below."""
        design_sums = np.zeros((2, *lines.shape))
        target_sums = np.zeros((2, len(lines)))
        for block in row_blocks(len(self.target)):
            members = np.array([sides[:, block] > 0, sides[:, block] < 0], float)
            design_sums += members @ self.design[block]
            target_sums += members @ self.target[block]
        parts = []
        for at, line in enumerate(lines):
            near = np.flatnonzero(sides[at] == 0)
            design = np.hstack([take_rows(self.design, near).T, design_sums[:, at].T]).T
            target = np.append(self.target[near], target_sums[:, at])
            parts.append(Rows(design, target - design @ line))
        return parts


def standard_errors(design: Floats, sample: Floats) -> Floats:
    """Each row's relative standard error under a fit to `sample`: vast if it has no row alike."""
    factor = np.linalg.cholesky(sample.T @ sample + 1e-6 * np.eye(design.shape[1]))
    whitening, squares = np.linalg.inv(factor), np.empty(len(design))
    for block in row_blocks(len(design)):
        whitened = whitening @ design[block].T
        np.einsum("ij,ij->j", whitened, whitened, out=squares[block])
    return np.sqrt(squares)


def take_rows(design: Floats, rows: Ints) -> Floats:
    """Keeps each column contiguous, which plain indexing would not."""
    return design.T.take(rows, axis=1).T
