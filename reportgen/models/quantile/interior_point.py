"""The Frisch-Newton interior point method, for many quantile regressions at once."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.models.quantile.designs import DesignMatrix, Solver

# The loss is this close to its least value, for a target of unit scale.
EXACT_GAP = 1e-12
MOST_ITERATIONS = 200
# Each step stops this far along the way to the boundary.
STEP_SHARE = 0.9995


def minimise_loss(
    design: DesignMatrix,
    target: Floats,
    levels: Floats | float,
    weights: Floats | float = 1.0,
    gap: float = EXACT_GAP,
) -> Floats:
    """For each problem, the coefficients with the least weighted pinball loss.

    `target` is problems by rows, and `levels` and `weights` broadcast to it. The search starts
    from zero, so pass the residuals of a good guess.

    This is Mehrotra's predictor-corrector on the dual, max y'a with X'a = X'w(1 - level) and
    0 <= a <= w (Portnoy and Koenker 1997). The names are `share` for a, `slack` for w - a, and
    `above` and `below` for the positive and negative parts of the residual.
    """
    # Capped, since a margin set by a wild outlier would round the other residuals away.
    margin = np.minimum(np.abs(target).mean(axis=1, keepdims=True) / 10, 10) + EXACT_GAP
    above, below = np.maximum(target, 0) + margin, np.maximum(-target, 0) + margin
    # Feasible from the start, since better centred starts can diverge on heavy tails.
    inside = np.broadcast_to(np.minimum(levels, 1 - 1e-7), target.shape)
    share, slack = weights * (1 - inside), weights * inside
    balance = design.totals(np.broadcast_to(weights * (1 - levels), target.shape))
    coefficients = np.zeros(balance.shape)
    unsolved: Ints = np.arange(len(target))

    for _ in range(MOST_ITERATIONS):
        remaining = _dot(share, below) + _dot(slack, above)
        going = remaining[:, 0] > gap
        if not going.any():
            break
        if not going.all():
            unsolved, remaining, balance = unsolved[going], remaining[going], balance[going]
            share, slack, above, below = share[going], slack[going], above[going], below[going]

        per_share, per_slack = 1 / share, 1 / slack
        below_rate, above_rate = below * per_share, above * per_slack
        influence = 1 / (below_rate + above_rate)
        solver = design.solver(influence)
        imbalance = design.totals(share) - balance

        # Predictor: head straight for the optimum, to see how far that could go.
        residual = above - below
        move, d_share = _newton(design, solver, influence, imbalance, residual)
        share_growth, slack_fall = d_share * per_share, d_share * per_slack
        below_fall, above_fall = 1 + share_growth, 1 - slack_fall
        primal = _step(-share_growth.min(axis=1), slack_fall.max(axis=1))
        dual = _step(below_fall.max(axis=1), above_fall.max(axis=1))
        below_drop, above_drop = below * below_fall, above * above_fall
        reached = (
            remaining
            - primal * _dot(d_share, residual)
            - dual * (_dot(share, below_drop) + _dot(slack, above_drop))
            - primal * dual * _dot(d_share, below_drop - above_drop)
        )
        barrier = (reached / remaining) ** 3 * remaining / (2 * target.shape[1])

        # Corrector: aim at the central path instead, allowing for the predictor's curvature.
        below_aim = barrier * per_share + share_growth * below_drop
        above_aim = barrier * per_slack - slack_fall * above_drop
        move, d_share = _newton(
            design, solver, influence, imbalance, residual + below_aim - above_aim
        )
        d_below = below_aim - below - below_rate * d_share
        d_above = above_aim - above + above_rate * d_share
        primal = _step(-(d_share * per_share).min(axis=1), (d_share * per_slack).max(axis=1))
        dual = _step(-(d_below / below).min(axis=1), -(d_above / above).min(axis=1))
        d_share *= primal
        share += d_share
        slack -= d_share
        below += dual * d_below
        above += dual * d_above
        coefficients[unsolved] += dual * move
    return coefficients


def _newton(
    design: DesignMatrix, solver: Solver, influence: Floats, imbalance: Floats, residual: Floats
) -> tuple[Floats, Floats]:
    """The changes in the coefficients and in the shares."""
    move = solver(design.totals(influence * residual) + imbalance)
    return move, influence * (residual - design.fitted(move))


def _step(first_fall: Floats, second_fall: Floats) -> Floats:
    """The longest step, up to 1, that keeps positive two things that fall at these rates."""
    return STEP_SHARE / np.maximum(np.maximum(first_fall, second_fall), STEP_SHARE)[:, None]


def _dot(first: Floats, second: Floats) -> Floats:
    return np.vecdot(first, second)[:, None]
