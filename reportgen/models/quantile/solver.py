"""Exact linear quantile regression that looks closely only at the rows near the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.models.inputs import Scaling
from reportgen.models.quantile.designs import CategoryDesign, DenseDesign
from reportgen.models.quantile.interior_point import minimise_loss

# Directions with less spread than this, relative to the widest, count as collinear.
COLLINEAR = 1e-10
# A tall matrix is worked faster in blocks that stay in cache.
BLOCK_ROWS = 2000
ROWS_FOR_A_MEDIAN = 5000
# Residuals this small, for a target of unit scale, are ties.
TIE = 1e-11
# Up to this many rows, or this many for each column, preprocessing saves nothing.
DIRECT_ROWS, DIRECT_ROWS_PER_COLUMN = 2500, 40
# A pilot fit uses one row in this many.
THINNING = 8
# Rows within this many of the pilot's standard errors are kept.
BAND = 3.0


@dataclass(frozen=True)
class Standardised:
    """A regression without units: uncorrelated columns after an intercept, and a unit target."""

    design: Floats
    target: Floats
    to_columns: Floats
    """Takes coefficients of `design` to the least-norm ones for an intercept and the columns."""
    collinear: Floats
    """Rows of coefficients, for an intercept and the columns, that are zero on all the data."""
    centre: float
    scale: float

    @classmethod
    def of(cls, table: Floats, target: Floats) -> Self:
        rows, columns = table.shape
        scaling = Scaling.of(table)
        varying = np.flatnonzero(scaling.factor)
        scaled = scaling.apply(table)
        blocks = np.array_split(scaled, 1 + rows // BLOCK_ROWS)
        stacked = np.vstack([np.linalg.qr(block, "r") for block in blocks])
        triangle = np.asarray(np.linalg.qr(stacked, "r"))
        _, spreads, directions = np.linalg.svd(triangle[:, varying] / np.sqrt(rows))
        # Columns far from zero, such as epoch seconds, carry larger rounding errors.
        rounding = 4 * np.linalg.norm(np.spacing(scaling.mean) * scaling.factor)
        rank = np.count_nonzero(spreads > max(COLLINEAR, float(rounding)))
        directions[:rank] /= spreads[:rank, None]
        directions = directions @ np.eye(columns)[varying]
        design = np.ones((rows, 1 + rank), order="F")
        np.matmul(directions[:rank], scaled.T, out=design.T[1:])

        slopes = directions * scaling.factor
        lines = np.column_stack([-slopes @ scaling.mean, slopes])
        to_columns = np.vstack([np.eye(1, 1 + columns), lines[:rank]])

        # Medians, so that outliers do not cost the other rows their precision.
        centre = _rough_median(target)
        distances = np.abs(target - centre)
        scale = _rough_median(distances[distances > 0])
        return cls(design, (target - centre) / scale, to_columns, lines[rank:], centre, scale)

    def in_units(self, solution: Floats) -> Floats:
        """Coefficients for an intercept and the columns, in the target's units."""
        coefficients = self.scale * solution @ self.to_columns
        coefficients[..., 0] += self.centre
        return coefficients


def _rough_median(values: Floats) -> float:
    return float(np.median(values[:: len(values) // ROWS_FOR_A_MEDIAN + 1]))


class Rows(NamedTuple):
    """What one level's fit has left to explain."""

    design: Floats
    residuals: Floats


# Takes each level's rows, the levels and the coefficients so far. Gives the best coefficients.
Fitter = Callable[[list[Rows], Floats, Floats], Floats]


def fit_separately(parts: list[Rows], levels: Floats, guess: Floats) -> Floats:
    """A `Fitter` for one level, or for several that share their design."""
    design = DenseDesign(parts[0].design, problems=len(levels))
    residuals = np.array([part.residuals for part in parts])
    return guess + minimise_loss(design, residuals, levels[:, None])


def solve(design: Floats, target: Floats, levels: Floats, jointly: Fitter | None = None) -> Floats:
    """Levels by columns: the coefficients with the least pinball loss, for `Standardised` data.

    On many rows, a fit to a sample tells which rows are surely above or below the line, and each
    of those two sets acts as a single row (Portnoy and Koenker 1997).
    """
    rows, columns = design.shape
    fit = jointly or fit_separately
    if rows <= max(DIRECT_ROWS, DIRECT_ROWS_PER_COLUMN * columns):
        guess = _shifted_least_squares(design, target, levels)
        return fit([Rows(design, target - design @ line) for line in guess], levels, guess)

    sample = np.sort(np.random.default_rng(0).choice(rows, rows // THINNING, replace=False))
    sampled = _take(design, sample)
    pilot = solve(sampled, target[sample], levels, jointly)
    uncertainty = standard_errors(design, sampled)
    together = [slice(None)] if jointly else [slice(at, at + 1) for at in range(len(levels))]
    return np.vstack(
        [_refine(design, target, levels[some], pilot[some], uncertainty, fit) for some in together]
    )


def solve_by_category(design: Floats, target: Floats, levels: Floats, labels: Floats) -> Floats:
    """As `solve`, and far faster, where most columns stand for the categories in `labels`."""
    order = np.argsort(labels, kind="stable")
    design, target = design[order], target[order]
    _, starts, codes, sizes = np.unique(
        labels[order], return_index=True, return_inverse=True, return_counts=True
    )
    within = design - (np.add.reduceat(design, starts) / sizes[:, None])[codes]
    # The columns are orthonormal, so a direction lies wholly within the categories or between.
    spreads, directions = np.linalg.eigh(within.T @ within / len(design))
    sparse = CategoryDesign(codes, starts, DenseDesign(within @ directions[:, spreads > 0.5]))
    guess = _shifted_least_squares(design, target, levels)
    moves = minimise_loss(sparse, target - guess @ design.T, levels[:, None])
    return guess + np.linalg.solve(design.T @ design, (sparse.fitted(moves) @ design).T).T


def standard_errors(design: Floats, sample: Floats) -> Floats:
    """Each row's relative standard error under a fit to `sample`: vast if it has no row alike."""
    factor = np.linalg.cholesky(sample.T @ sample + 1e-6 * np.eye(design.shape[1]))
    whitening, squares = np.linalg.inv(factor), np.empty(len(design))
    for start in range(0, len(design), BLOCK_ROWS):
        whitened = whitening @ design[start : start + BLOCK_ROWS].T
        np.einsum("ij,ij->j", whitened, whitened, out=squares[start : start + BLOCK_ROWS])
    return np.sqrt(squares)


def _shifted_least_squares(design: Floats, target: Floats, levels: Floats) -> Floats:
    # Clipping keeps a wild outlier from dragging the guess away.
    tamed = np.clip(target, -10, 10)
    line = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), tamed @ design)
    guess = np.tile(line, (len(levels), 1))
    guess[:, 0] += np.sort(target - design @ line)[(levels * len(target)).astype(int)]
    return guess


def _refine(
    design: Floats, target: Floats, levels: Floats, pilot: Floats, uncertainty: Floats, fit: Fitter
) -> Floats:
    """Merging rows can only lower the loss, so a fit that leaves each on its side is optimal."""
    residuals = target - pilot @ design.T
    distances = np.abs(residuals) / uncertainty
    # About this many rows lie within the band, whatever their density. Ties come on top.
    sizes = 2 * BAND * np.sqrt(levels * (1 - levels)) * np.minimum(uncertainty, 1).sum()
    sizes += 10 * design.shape[1]
    ties = np.abs(residuals) < 1e3 * TIE
    sizes += np.count_nonzero(ties, axis=1)
    kept = _nearest(distances, sizes)
    sides = np.sign(residuals)
    while True:
        parts = [_merged(design, *level) for level in zip(residuals, kept, strict=True)]
        solution = fit(parts, levels, pilot)
        strays = (sides * (target - solution @ design.T) < -TIE) & ~kept
        if not strays.any():
            return solution
        # Many strays mean that the band was too narrow to hold the fit, not that they matter.
        too_many = np.count_nonzero(strays, axis=1) > sizes / 4
        sizes *= np.where(too_many, 2, 1.1)
        kept |= _nearest(distances, sizes) | (strays & ~too_many[:, None])


def _nearest(distances: Floats, sizes: Floats) -> Mask:
    ranks = np.minimum(sizes.astype(int), distances.shape[1] - 1)
    limits = [np.partition(row, rank)[rank] for row, rank in zip(distances, ranks, strict=True)]
    return distances <= np.array(limits)[:, None]


def _merged(design: Floats, residuals: Floats, kept: Mask) -> Rows:
    """The kept rows, then the sum of the others above the line and the sum of those below."""
    sides = (np.array([residuals > 0, residuals < 0]) & ~kept).astype(float)
    rows = np.flatnonzero(kept)
    return Rows(
        np.hstack([_take(design, rows).T, (sides @ design).T]).T,
        np.concatenate([residuals[rows], sides @ residuals]),
    )


def _take(design: Floats, rows: Ints) -> Floats:
    """Keeps each column contiguous, which plain indexing would not."""
    return design.T.take(rows, axis=1).T
