"""Exact linear quantile regression, by the route that suits the shape of the table."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.models.quantile.designs import CategoryDesign, DenseDesign
from reportgen.models.quantile.interior_point import minimise_loss
from reportgen.models.quantile.merging import TIE, Fitter, Merging, Rows, standard_errors, take_rows
from reportgen.models.quantile.pilots import newton, shifted_least_squares, splitting

# Up to this many rows, or this many for each column, a fit to a sample is no use as a pilot.
DIRECT_ROWS, DIRECT_ROWS_PER_COLUMN = 2500, 40
# A pilot fit uses one row in this many.
THINNING = 8
# Rows within this many of the pilot's standard errors are kept.
BAND = 3.0
# The rows that are kept for each column, after Newton's steps and after splitting.
NEAR_NEWTON, NEAR_SPLITTING = 30, 1.6
WIDE_COLUMNS = 40


def solve(design: Floats, target: Floats, levels: Floats) -> Floats:
    """Levels by columns: the coefficients with the least pinball loss, for `Standardised` data."""
    rows, columns = design.shape
    if _is_tall(design):
        sampled, values = _sample(design, target)
        pilot = solve(sampled, values, levels)
        merging = Merging(design, target, standard_errors(design, sampled))
        return merging.solve(levels, pilot, _band(merging, levels), _fit_each_band)
    if columns >= WIDE_COLUMNS and rows > 2 * NEAR_SPLITTING * columns:
        merging = Merging(design, target, standard_errors(design, design))
        sizes = np.full(len(levels), NEAR_SPLITTING * columns)
        return merging.solve(levels, splitting(design, target, levels), sizes, _fit_each)
    guess = shifted_least_squares(design, target, levels)
    residuals = target - guess @ design.T
    return guess + minimise_loss(DenseDesign(design, len(levels)), residuals, levels[:, None])


def solve_jointly(
    design: Floats, target: Floats, levels: Floats, separate: Floats, fit: Fitter
) -> Floats:
    """From the `separate` fits, to the best under a fit that keeps the levels from crossing."""
    pilot, sampled = separate, design
    crossed = max(np.count_nonzero(design @ gap < 0) for gap in np.diff(separate, axis=0))
    # Lines that cross at many rows are further from the answer than a joint fit to a sample is.
    if _is_tall(design) and crossed > np.sqrt(design.size):
        sampled, values = _sample(design, target)
        pilot = solve_jointly(sampled, values, levels, solve(sampled, values, levels), fit)
    merging = Merging(design, target, standard_errors(design, sampled))
    return merging.solve(levels, pilot, _band(merging, levels), fit, jointly=True)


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
    guess = shifted_least_squares(design, target, levels)
    moves = minimise_loss(sparse, target - guess @ design.T, levels[:, None])
    return guess + np.linalg.solve(design.T @ design, (sparse.fitted(moves) @ design).T).T


def _is_tall(design: Floats) -> bool:
    return len(design) > max(DIRECT_ROWS, DIRECT_ROWS_PER_COLUMN * design.shape[1])


def _sample(design: Floats, target: Floats) -> tuple[Floats, Floats]:
    rows = len(target)
    chosen = np.sort(np.random.default_rng(0).choice(rows, rows // THINNING, replace=False))
    return take_rows(design, chosen), target[chosen]


def _band(merging: Merging, levels: Floats) -> Floats:
    """About this many rows lie within `BAND` standard errors of a line, whatever their density."""
    sizes = 2 * BAND * np.sqrt(levels * (1 - levels)) * np.minimum(merging.uncertainty, 1).sum()
    return sizes + 10 * merging.design.shape[1]


def _fit_each(parts: list[Rows], levels: Floats, guess: Floats) -> Floats:
    moves = [
        minimise_loss(DenseDesign(design), residuals[None], level)[0]
        for (design, residuals), level in zip(parts, levels, strict=True)
    ]
    return guess + np.array(moves)


def _fit_each_band(parts: list[Rows], levels: Floats, guess: Floats) -> Floats:
    moves = [_fit_band(part, level) for part, level in zip(parts, levels, strict=True)]
    return guess + np.array(moves)


def _fit_band(band: Rows, level: float) -> Floats:
    """A band of many rows is narrowed once more, about a closer pilot."""
    (design, residuals), (rows, columns) = band, band.design.shape
    levels, size = np.array([level]), NEAR_NEWTON * columns
    if rows > 4 * size:
        distances = np.abs(residuals)
        reach = float(np.partition(distances, rows // 2)[rows // 2])
        near = take_rows(design, np.flatnonzero(distances <= reach))
        if (pilot := newton(design, residuals, level, near, reach)).any():
            # Squared, since Newton's steps are no guide to a row with few others like it.
            merging = Merging(design, residuals, standard_errors(design, near) ** 2 + TIE)
            return merging.solve(levels, pilot[None], np.array([float(size)]), _fit_each)[0]
    return _fit_each([band], levels, np.zeros((1, columns)))[0]
