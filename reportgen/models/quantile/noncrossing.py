"""A joint fit of all levels that cannot cross within a box (Bondell, Reich and Wang 2010)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.models.quantile.designs import DenseDesign, Solver, with_ridge
from reportgen.models.quantile.interior_point import minimise_loss
from reportgen.models.quantile.merging import TIE, Rows
from reportgen.models.quantile.solver import solve_jointly
from reportgen.models.quantile.standardised import Standardised


@dataclass(frozen=True)
class Box:
    low: Floats
    high: Floats

    def at_corner(self, coefficients: Floats) -> Floats:
        """Each line's value at the corner where every column is low."""
        return coefficients[:, 0] + coefficients[:, 1:] @ self.low

    def rises(self, coefficients: Floats) -> Floats:
        """How much each line rises along each edge."""
        return coefficients[:, 1:] * (self.high - self.low)

    def overlaps(self, coefficients: Floats) -> Floats:
        """For each adjacent pair of lines, the most by which the lower exceeds the upper."""
        gaps = np.diff(coefficients, axis=0)
        return np.maximum(-self.at_corner(gaps) - np.minimum(self.rises(gaps), 0).sum(axis=1), 0)


def uncrossed(data: Standardised, levels: Floats, separate: Floats, box: Box) -> Floats:
    """The best coefficients that do not cross in the box, given each level's own solution."""
    coefficients = data.in_units(separate)
    if (box.overlaps(coefficients) > TIE * data.scale).any():
        constraints = _constraints(data, box)
        fit = _JointFit(
            constraints, len(data.collinear), penalty=2.0 * len(levels) * len(data.target)
        )
        coefficients = data.in_units(solve_jointly(data.design, data.target, levels, separate, fit))
        coefficients += data.scale * (fit.shifts - fit.shifts.mean(axis=0)) @ data.collinear
        # What overlap is left is rounding.
        coefficients[1:, 0] += np.cumsum(box.overlaps(coefficients))
    return coefficients


def _constraints(data: Standardised, box: Box) -> Floats:
    """A matrix C such that two adjacent lines do not cross if C v >= 0.

    The gap between them is least at a corner: its value at the low corner, less its fall along
    every edge on which it falls. So v holds the lower line; a bound on the gap's fall along each
    edge; and the upper line. A line is its coefficients, then its shifts along collinear
    directions, which change the fit only away from the data.
    """
    edges = np.flatnonzero(np.abs(box.rises(data.to_columns)).sum(axis=0))
    basis = np.vstack([data.to_columns, data.collinear])
    at_corner, rises = box.at_corner(basis)[None], box.rises(basis)[:, edges].T
    falls, nothing = np.eye(len(edges)), np.zeros(rises.shape)
    return np.block(
        [
            [-at_corner, -np.ones((1, len(edges))), at_corner],
            [-rises, falls, rises],
            [nothing, falls, nothing],
        ]
    )


class _JointFit:
    """A `Fitter` in which each constraint is one more row, at level 1 and with a large weight.

    Lifting the upper lines mends a violation at a cost below `penalty`, so the optimum has none.
    """

    def __init__(self, constraints: Floats, collinear: int, penalty: float) -> None:
        self.constraints, self.collinear, self.penalty = constraints, collinear, penalty
        self.shifts = np.empty(0)
        """Levels by collinear directions, from the latest fit."""

    def __call__(self, parts: list[Rows], levels: Floats, guess: Floats) -> Floats:
        width, rows = guess.shape[1], max(len(part.residuals) for part in parts)
        # Rows of zeros, which no coefficient can change, make the levels' blocks equally tall.
        blocks, residuals = np.zeros((len(parts), rows, width)), np.ones((len(parts), rows))
        for block, left, part in zip(blocks, residuals, parts, strict=True):
            block[: len(part.design)], left[: len(part.design)] = part
        line = width + self.collinear
        starts = np.arange(len(levels))[:, None] * (self.constraints.shape[1] - line)
        design = _JointDesign(
            blocks,
            starts + np.arange(width),
            DenseDesign(self.constraints, problems=len(levels) - 1),
            starts[:-1] + np.arange(self.constraints.shape[1]),
        )
        variables = np.zeros(design.variables)
        variables[design.of_level] = guess
        violations = -design.constraints.fitted(variables[design.of_pair])
        sizes = [*np.full(len(levels), rows), violations.size]
        (move,) = minimise_loss(
            design,
            np.append(residuals, violations)[None],
            levels=np.repeat([*levels, 1], sizes),
            weights=np.repeat([*np.ones(len(levels)), self.penalty], sizes),
        )
        self.shifts = move[starts + np.arange(width, line)]
        return guess + move[design.of_level]


@dataclass(frozen=True)
class _JointDesign:
    """One problem: a block of rows for each level, then the constraints on each adjacent pair.

    The variables go level by level, so the normal equations are banded, and the work grows only
    in proportion to the levels.
    """

    blocks: Floats
    """Levels by rows by columns."""
    of_level: Ints
    """The variables that each level's block multiplies."""
    constraints: DenseDesign
    of_pair: Ints

    @property
    def variables(self) -> int:
        return int(self.of_pair[-1, -1]) + 1

    def fitted(self, coefficients: Floats) -> Floats:
        (variables,) = coefficients
        lines = self.blocks @ variables[self.of_level, None]
        return np.append(lines, self.constraints.fitted(variables[self.of_pair]))[None]

    def totals(self, weights: Floats) -> Floats:
        by_level, by_pair = self._split(weights)
        totals = np.append(by_level[:, None, :] @ self.blocks, self.constraints.totals(by_pair))
        return np.asarray(np.bincount(np.append(self.of_level, self.of_pair), totals), float)[None]

    def solver(self, weights: Floats) -> Solver:
        by_level, by_pair = self._split(weights)
        level_grams = with_ridge((self.blocks.mT * by_level[:, None, :]) @ self.blocks)
        grams = np.append(level_grams, self.constraints.gram(by_pair))
        reach = self.of_pair.shape[1] - 1
        entries = np.bincount(self._in_band, grams, self.variables * (3 * reach + 1))
        band = entries.reshape(self.variables, -1).T
        factor, pivots, _ = lapack.dgbtrf(band, reach, reach, overwrite_ab=True)
        return partial(_solve_banded, factor, pivots, reach)

    @cached_property
    def _in_band(self) -> Ints:
        """Where the levels' and then the pairs' products go in LAPACK's band storage.

        It keeps element (i, j) in row 2 * reach + i - j of column j, among 3 * reach + 1 rows.
        """
        reach = self.of_pair.shape[1] - 1
        of_levels, of_pairs = (
            2 * reach + places[:, :, None] + 3 * reach * places[:, None, :]
            for places in (self.of_level, self.of_pair)
        )
        return np.append(of_levels, of_pairs)

    def _split(self, weights: Floats) -> tuple[Floats, Floats]:
        levels, rows, _ = self.blocks.shape
        by_level, by_pair = np.split(weights[0], [levels * rows])
        return by_level.reshape(levels, rows), by_pair.reshape(levels - 1, -1)


def _solve_banded(factor: Floats, pivots: Ints, reach: int, right_side: Floats) -> Floats:
    return lapack.dgbtrs(factor, reach, reach, right_side.T, pivots)[0].T
