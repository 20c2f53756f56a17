"""Quick fits that come close to the least pinball loss, for an exact fit to start from."""

import numpy as np

from reportgen.arrays import Floats

NEWTON_STEPS = 4
SPLITTING_STEPS = 100


def shifted_least_squares(design: Floats, target: Floats, levels: Floats) -> Floats:
    # Clipping keeps a wild outlier from dragging the guess away.
    tamed = np.clip(target, -10, 10)
    line = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), tamed @ design)
    guess = np.tile(line, (len(levels), 1))
    guess[:, 0] += np.sort(target - design @ line)[(levels * len(target)).astype(int)]
    return guess


def newton(design: Floats, residuals: Floats, level: float, near: Floats, reach: float) -> Floats:
    """The move that Newton's steps make, for as long as they lower the loss."""
    per_slope = moves_per_slope(near, reach)
    move, signs = np.zeros(design.shape[1]), level - (residuals < 0)
    for _ in range(NEWTON_STEPS):
        step = per_slope @ (signs @ design)
        moved = residuals - design @ step
        moved_signs = level - (moved < 0)
        if moved_signs @ moved >= signs @ residuals:
            break
        move, residuals, signs = move + step, moved, moved_signs
    return move


def moves_per_slope(near: Floats, reach: float) -> Floats:
    """The inverse curvature of a loss that many rows make nearly smooth.

    `near` holds the rows of the design that lie within `reach` of the line.
    """
    return 2 * reach * np.linalg.inv(near.T @ near + 1e-6 * np.eye(near.shape[1]))


def splitting(design: Floats, target: Floats, levels: Floats) -> Floats:
    """The alternating direction method of multipliers.

    The columns must be orthogonal with a mean square of 1. A step then solves no equations.
    """
    lines = shifted_least_squares(design, target, levels)
    typical = np.median(np.abs(target - lines @ design.T), axis=1)
    reach = typical / np.sqrt(levels * (1 - levels))
    # The steps wait on memory, and a pilot needs few digits.
    design32, target32 = design.astype(np.float32), np.clip(target, -1e30, 1e30).astype(np.float32)
    low, high = np.array([reach * (levels - 1), reach * levels], np.float32)[:, :, None]
    multipliers = np.zeros((len(levels), len(target)), np.float32)
    for _ in range(SPLITTING_STEPS):
        residuals = target32 - lines.astype(np.float32) @ design32.T
        updated = np.clip(residuals + multipliers, low, high)
        lines += (2 * updated - multipliers) @ design32 / len(target)
        multipliers = updated
    return lines
