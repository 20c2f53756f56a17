"""A joint fit of all levels that cannot cross within a box (Bondell, Reich and Wang 2010)."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.models.quantile.interior_point import DenseDesign, minimise_loss
from reportgen.models.quantile.solver import TIE, Rows, Standardised, solve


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
    """The best coefficients that do not cross in the box, given the best for each level alone."""
    coefficients = separate
    if (box.overlaps(separate) > TIE * data.scale).any():
        constraints = _constraints(data, len(levels), box)
        fit = _JointFit(constraints, penalty=2.0 * len(levels) * len(data.target))
        coefficients = data.in_units(solve(data.design, data.target, levels, jointly=fit))
        shape = len(levels), len(data.collinear)
        shifts = fit.auxiliary[: np.prod(shape)].reshape(shape)
        coefficients += data.scale * (shifts - shifts.mean(axis=0)) @ data.collinear
        # What overlap is left is rounding.
        coefficients[1:, 0] += np.cumsum(box.overlaps(coefficients))
    return coefficients


def _constraints(data: Standardised, levels: int, box: Box) -> Floats:
    """A matrix C such that the lines do not cross if C v >= 0.

    The gap between two lines is least at a corner: its value at the low corner, less its fall
    along every edge on which it falls. So v holds each level's coefficients; then each level's
    moves along collinear directions, which change the fit only away from the data; then a bound
    on each gap's fall along each edge.
    """
    difference = np.diff(np.eye(levels), axis=0)
    edges = np.flatnonzero(np.abs(box.rises(data.to_columns)).sum(axis=0))
    bases = data.to_columns, data.collinear
    at_corner = np.hstack([np.kron(difference, box.at_corner(basis)) for basis in bases])
    rises = np.hstack([np.kron(difference, box.rises(basis)[:, edges].T) for basis in bases])
    falls = np.eye(len(rises))
    total_fall = np.kron(np.eye(levels - 1), np.ones(len(edges)))
    return np.block([[at_corner, -total_fall], [rises, falls], [np.zeros(rises.shape), falls]])


class _JointFit:
    """A `Fitter` in which each constraint is one more row, at level 1 and with a large weight.

    Lifting the upper lines mends a violation at a cost below `penalty`, so the optimum has none.
    """

    def __init__(self, constraints: Floats, penalty: float) -> None:
        self.constraints, self.penalty = constraints, penalty
        self.auxiliary = np.empty(0)
        """The variables after the coefficients, from the latest fit."""

    def __call__(self, parts: list[Rows], levels: Floats, guess: Floats) -> Floats:
        violations = -self.constraints[:, : guess.size] @ guess.ravel()
        target = np.concatenate([*(part.residuals for part in parts), violations])
        sizes = [*(len(part.residuals) for part in parts), len(violations)]
        (move,) = minimise_loss(
            _JointDesign([part.design for part in parts], self.constraints),
            target[None],
            levels=np.repeat([*levels, 1], sizes),
            weights=np.repeat([*np.ones(len(levels)), self.penalty], sizes),
        )
        self.auxiliary = move[guess.size :]
        return guess + move[: guess.size].reshape(guess.shape)


class _JointDesign:
    """One diagonal block for each level, above constraint rows that span all the variables."""

    def __init__(self, blocks: list[Floats], constraints: Floats) -> None:
        self.variables = constraints.shape[1]
        width = blocks[0].shape[1]
        columns = [slice(at * width, (at + 1) * width) for at in range(len(blocks))]
        matrices = [*blocks, constraints]
        ends = np.cumsum([len(matrix) for matrix in matrices])
        self.blocks = [
            (DenseDesign(matrix), slice(end - len(matrix), end), some)
            for matrix, end, some in zip(matrices, ends, [*columns, slice(None)], strict=True)
        ]

    def fitted(self, coefficients: Floats) -> Floats:
        return np.hstack([block.fitted(coefficients[:, some]) for block, _, some in self.blocks])

    def totals(self, weights: Floats) -> Floats:
        totals = np.zeros((len(weights), self.variables))
        for block, rows, columns in self.blocks:
            totals[:, columns] += block.totals(weights[:, rows])
        return totals

    def gram(self, weights: Floats) -> Floats:
        gram = np.zeros((len(weights), self.variables, self.variables))
        for block, rows, columns in self.blocks:
            gram[:, columns, columns] += block.gram(weights[:, rows])
        return gram
