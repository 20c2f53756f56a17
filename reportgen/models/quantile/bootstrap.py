"""Replicates of linear quantile coefficients, whose percentiles give confidence bands."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.models.quantile.designs import DenseDesign
from reportgen.models.quantile.interior_point import minimise_loss
from reportgen.models.quantile.solver import TIE, Standardised, solve, standard_errors

REPLICATES = 200
# Beyond this many, groups are bundled at random. Bundles are independent if groups are.
MOST_BUNDLES = 2000
# Each replicate is fitted to about this many rows, plus this many for each column.
SAMPLE_ROWS, SAMPLE_ROWS_PER_COLUMN = 220, 15
MOST_SAMPLE_ROWS, MOVES_CHECKED = 20_000, 4
# Replicates are solved in batches of about this many cells, which stay in cache.
BATCH_CELLS = 16_000
# As a share of a typical residual. A replicate's loss differs from the fit's by far more.
GAP = 0.05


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
    residuals_by_level = (y - coefficients[:, :1] - coefficients[:, 1:] @ X.T) / data.scale
    moves = [
        _sound_moves(data.design, residuals, level, bundles, weights, uncertainty, random)
        for level, residuals in zip(levels, residuals_by_level, strict=True)
    ]
    return coefficients + _widening(count) * data.scale * np.stack(moves, axis=1) @ data.to_columns


def _bundles(groups: Ints, random: np.random.Generator) -> Ints:
    names, codes = np.unique(groups, return_inverse=True)
    return (random.permutation(len(names)) % MOST_BUNDLES)[codes]


def _widening(groups: int) -> float:
    """Weights understate the spread of few groups. This gives a mean its 95% t interval."""
    freedom = max(groups - 1, 1)
    return np.sqrt((groups + 1) / freedom) * stdtrit(freedom, 0.975) / ndtri(0.975)


def _sound_moves(
    design: Floats,
    residuals: Floats,
    level: float,
    bundles: Ints,
    weights: Floats,
    uncertainty: Floats,
    random: np.random.Generator,
) -> Floats:
    """Sample more rows until the largest moves, which set the band, lower the loss on all rows.

    With many ties, a small sample can lack the bends that should have stopped a move.
    """
    size = SAMPLE_ROWS + SAMPLE_ROWS_PER_COLUMN * design.shape[1]
    while True:
        moves = _moves(design, residuals, level, bundles, weights, uncertainty, random, size)
        if size >= min(len(residuals), MOST_SAMPLE_ROWS):
            return moves
        rises = 0
        for largest in np.argsort(-np.linalg.norm(moves, axis=1))[:MOVES_CHECKED]:
            moved = residuals - design @ moves[largest]
            change = level * (moved - residuals) - np.minimum(moved, 0) + np.minimum(residuals, 0)
            rises += weights[largest] @ np.bincount(bundles, change) > GAP
        if rises <= MOVES_CHECKED // 2:
            return moves
        size *= 3


def _moves(
    design: Floats,
    residuals: Floats,
    level: float,
    bundles: Ints,
    weights: Floats,
    uncertainty: Floats,
    random: np.random.Generator,
    size: int,
) -> Floats:
    """How far each replicate's weights move one level's fit.

    The weighted loss is a slope at the fit, plus a bend wherever the line passes a row. The slope
    comes from all the rows. On large data the bends come from a sample of those near the line.
    """
    rows, columns = design.shape
    signs = _signs(residuals, level)
    scores = np.array([np.bincount(bundles, signs * column) for column in design.T], float).T
    chances = _chances(residuals, uncertainty, scores, size)
    sample = np.flatnonzero(random.random(rows) < chances)
    # A sampled row stands for itself, and for others whose weights average 1.
    sample_weights = weights[:, bundles[sample]] + (1 / chances[sample] - 1)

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


def _signs(residuals: Floats, level: float) -> Floats:
    """The pinball loss's slope at each residual. Ties take the slope that balances the rest."""
    ties = np.abs(residuals) < TIE
    signs = np.where(ties, 0, level - (residuals < 0))
    signs[ties] = np.clip(-signs.sum() / max(1, np.count_nonzero(ties)), level - 1, level)
    return signs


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
