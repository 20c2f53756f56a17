"""Replicates of linear quantile coefficients, whose percentiles give confidence bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.models.quantile.designs import DenseDesign
from reportgen.models.quantile.interior_point import minimise_loss
from reportgen.models.quantile.merging import TIE, standard_errors, take_rows
from reportgen.models.quantile.pilots import moves_per_slope
from reportgen.models.quantile.solver import solve
from reportgen.models.quantile.standardised import Standardised

REPLICATES = 200
# In normal scores. Levels this close share their moves, whose spreads differ by a few percent.
CLOSE_LEVELS = 0.25
# Beyond this many, groups are bundled at random. Bundles are independent if groups are.
MOST_BUNDLES = 2000
# Each replicate is fitted to about this many rows, plus this many for each column.
SAMPLE_ROWS, SAMPLE_ROWS_PER_COLUMN = 220, 15
MOST_SAMPLE_ROWS, MOVES_CHECKED = 20_000, 4
# Replicates are solved in batches of about this many cells, which stay in cache.
BATCH_CELLS = 16_000
# As a share of a typical residual. A replicate's loss differs from the fit's by far more.
GAP = 0.05
# A smooth loss's curvature is read from this many rows, times rows^(2/3) √(level (1 - level)).
# They must be enough for each column, and leave no row with a larger relative standard error.
SMOOTH_ROWS, SMOOTH_ROWS_PER_COLUMN, MOST_SMOOTH_ERROR = 4, 50, 0.25
SLOPE_LEFT = 0.3


def bootstrap_coefficients(
    X: Floats,
    y: Floats,
    levels: Sequence[float] | Floats,
    groups: Ints | None,
    seed: int,
    coefficients: Floats | None = None,
) -> Floats:
    """Replicates by levels by (intercept, columns).

    Each replicate gives every group an exponential weight (Rubin's Bayesian bootstrap). No weight
    is zero, so no replicate loses a rare category. Pass the `coefficients` of the separate fits
    to all the rows, if they are at hand, to save fitting them again.
    """
    random = np.random.default_rng(seed)
    data = Standardised.of(np.asfortranarray(X), y)
    bundles = _bundles(np.arange(len(y)) if groups is None else groups, random)
    count = int(bundles.max()) + 1
    weights = random.exponential(size=(REPLICATES, count))
    uncertainty = standard_errors(data.design, data.design)
    if coefficients is None:
        coefficients = data.in_units(solve(data.design, data.target, np.asarray(levels)))
    bootstrapped, nearest = _stand_ins(np.asarray(levels))
    moves = []
    for at in bootstrapped:
        residuals = (y - coefficients[at, 0] - X @ coefficients[at, 1:]) / data.scale
        level = _Level(data.design, residuals, levels[at], bundles, weights, uncertainty)
        moves.append(level.moves(random))
    shifts = np.stack(moves, axis=1)[:, nearest] @ data.to_columns
    return coefficients + _widening(count) * data.scale * shifts


def _stand_ins(levels: Floats) -> tuple[Ints, Ints]:
    """The middle one of each run of close levels, and each level's run."""
    steps = np.round(ndtri(levels) / CLOSE_LEVELS)
    _, first, runs, sizes = np.unique(
        steps, return_index=True, return_inverse=True, return_counts=True
    )
    return first + sizes // 2, runs


def _bundles(groups: Ints, random: np.random.Generator) -> Ints:
    names, codes = np.unique(groups, return_inverse=True)
    return (random.permutation(len(names)) % MOST_BUNDLES)[codes]


def _widening(groups: int) -> float:
    """Weights understate the spread of few groups. This gives a mean its 95% t interval."""
    freedom = max(groups - 1, 1)
    return np.sqrt((groups + 1) / freedom) * stdtrit(freedom, 0.975) / ndtri(0.975)


@dataclass(frozen=True)
class _Level:
    """One level's fit, and how far each replicate's weights move it.

    The weighted loss is a slope at the fit, plus a bend wherever the line passes a row. The slope
    comes from all the rows. On large data the bends come from only some of those near the line.
    """

    design: Floats
    residuals: Floats
    level: float
    bundles: Ints
    weights: Floats
    """Replicates by bundles."""
    uncertainty: Floats

    def moves(self, random: np.random.Generator) -> Floats:
        """Sample more rows until the largest moves, which set the band, lower the loss on all rows.

        With many ties, a small sample can lack the bends that should have stopped a move.
        """
        if (moves := self._smooth_moves()) is not None:
            return moves
        rows, columns = self.design.shape
        size = SAMPLE_ROWS + SAMPLE_ROWS_PER_COLUMN * columns
        while True:
            moves = self._sampled_moves(size, random)
            if size >= min(rows, MOST_SAMPLE_ROWS) or self._lower_the_loss(moves):
                return moves
            size *= 3

    def _smooth_moves(self) -> Floats | None:
        """One Newton step, if the bends are so many and small that the loss is a parabola."""
        rows, columns = self.design.shape
        distances = np.abs(self.residuals)
        count = int(SMOOTH_ROWS * rows ** (2 / 3) * np.sqrt(self.level * (1 - self.level)))
        if count < SMOOTH_ROWS_PER_COLUMN * columns:
            return None
        reach = np.partition(distances, count)[count]
        near = take_rows(self.design, np.flatnonzero(distances <= reach))
        if standard_errors(self.design, near).max() > MOST_SMOOTH_ERROR:
            return None
        moves = (self.weights - 1) @ self._scores @ moves_per_slope(near, reach)
        return moves if all(self._levels_out(moves, at) for at in _largest(moves)) else None

    def _levels_out(self, moves: Floats, replicate: int) -> bool:
        """Whether the loss on all rows has lost about all of its slope at the end of a move."""
        shifts = self.design @ moves[replicate]
        pulls = self.weights[replicate, self.bundles] * shifts
        before, after = pulls @ self._signs, pulls @ (self.level - (self.residuals < shifts))
        return bool(abs(after) < SLOPE_LEFT * before)

    def _sampled_moves(self, size: int, random: np.random.Generator) -> Floats:
        design, residuals, level = self.design, self.residuals, self.level
        signs, scores, weights = self._signs, self._scores, self.weights
        rows, columns = design.shape
        chances = _chances(residuals, self.uncertainty, scores, size)
        sample = np.flatnonzero(random.random(rows) < chances)
        # A sampled row stands for itself, and for others whose weights average 1.
        sample_weights = weights[:, self.bundles[sample]] + (1 / chances[sample] - 1)

        # Distant rows along each axis supply the slope that the sample lacks. They lie beyond any
        # likely move, but no further, since that would cost iterations.
        tail = rows * min(level, 1 - level)
        distant = np.abs(residuals).max() * min(1, 10 * np.linalg.norm(scores, axis=0).max() / tail)
        lacking = (weights @ scores - (sample_weights * signs[sample]) @ design[sample]) / level
        all_weights = np.hstack([sample_weights, 1 + np.maximum(np.hstack([lacking, -lacking]), 0)])
        matrix = np.vstack([design[sample], np.eye(columns), -np.eye(columns)])
        target = np.append(residuals[sample], np.full(2 * columns, distant))

        batches = np.array_split(all_weights, min(REPLICATES, 1 + all_weights.size // BATCH_CELLS))
        shared = DenseDesign(matrix, problems=REPLICATES)
        gap = GAP * float(np.median(np.abs(residuals))) + TIE
        return np.vstack(
            [
                minimise_loss(shared, np.broadcast_to(target, batch.shape), level, batch, gap)
                for batch in batches
            ]
        )

    def _lower_the_loss(self, moves: Floats) -> bool:
        residuals, rises = self.residuals, 0
        for largest in _largest(moves):
            moved = residuals - self.design @ moves[largest]
            change = self.level * (moved - residuals) - np.minimum(moved, 0)
            change += np.minimum(residuals, 0)
            rises += self.weights[largest] @ np.bincount(self.bundles, change) > GAP
        return rises <= MOVES_CHECKED // 2

    @cached_property
    def _signs(self) -> Floats:
        """The pinball loss's slope at each residual. Ties take the slope that balances the rest."""
        level, ties = self.level, np.abs(self.residuals) < TIE
        signs = np.where(ties, 0, level - (self.residuals < 0))
        signs[ties] = np.clip(-signs.sum() / max(1, np.count_nonzero(ties)), level - 1, level)
        return signs

    @cached_property
    def _scores(self) -> Floats:
        """Bundles by columns: each one's part of the slope."""
        parts = [np.bincount(self.bundles, self._signs * column) for column in self.design.T]
        return np.array(parts, float).T


def _largest(moves: Floats) -> Ints:
    return np.argsort(-np.linalg.norm(moves, axis=1))[:MOVES_CHECKED]


def _chances(residuals: Floats, uncertainty: Floats, scores: Floats, size: int) -> Floats:
    """Each row's chance of being sampled: high if it has leverage and the line may reach it."""
    rows, columns = len(residuals), scores.shape[1]
    if rows <= size:
        return np.ones(rows)
    distances = np.abs(residuals) / uncertainty
    within_reach = 3 * np.sqrt(np.sum(scores**2) / (rows * columns)) * uncertainty.sum()
    rank = min(rows - 1, max(int(within_reach), size // 2))
    reach = np.partition(distances, rank)[rank] + TIE
    importance = (uncertainty * reach / np.maximum(distances, reach)) ** 2
    chances = importance / importance.sum()
    # A chance cannot pass 1, so what the surest rows cannot use goes to the others.
    for _ in range(6):
        chances = np.minimum(1, chances * (size / chances.sum()))
    return chances
