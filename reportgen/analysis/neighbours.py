"""Allows for the echo between cross-validated errors of neighbouring rows.

A model that follows its data closely predicts each row largely from its neighbours, so one odd
measurement gives a large error in its own row and opposite ones around it. Those errors are one
piece of evidence, not several. Their signature is a negative correlation between neighbours.
"""

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.dataset import Observations
from reportgen.models.design import Design

# For the nearest neighbour, the second and the third.
WEIGHTS = np.array([0.5, 0.3, 0.2])
# Set on simulated Gaussian processes in 1 to 3 dimensions, with noise from 1% to 20% of the signal.
CHANCE_CORRELATION, SLOPE, LARGEST_FACTOR = 0.8, 8.0, 2.2
# Above this, the checks' tolerances are wider than any effect of the echo.
MOST_ROWS = 2000


def echo_factor(observations: Observations, z: Floats) -> float:
    """How many times the variance of Std(z) exceeds that of independent errors."""
    rows, centred = len(z), z - z.mean()
    if not observations.features or not 8 <= rows <= MOST_ROWS or not centred.any():
        return 1.0
    blocks = Design.learn(observations.features).blocks(observations.features)
    points = np.hstack([(b - b.min(axis=0)) / (np.ptp(b) or 1.0) for b in blocks])
    # Rounded, so that a change of units cannot break a tie differently.
    distances = np.round((points**2).sum(axis=1) - 2 * points @ points.T, 9)
    groups = np.arange(rows) if observations.groups is None else observations.groups
    distances[groups[:, None] == groups] = np.inf
    correlation = 1 / (rows - 1)
    for weight in WEIGHTS:
        nearest = distances.argmin(axis=1)
        correlation += weight * (centred @ centred[nearest]) / (centred @ centred)
        distances[np.arange(rows), nearest] = np.inf
    excess = -correlation - CHANCE_CORRELATION / np.sqrt(rows)
    return float(np.clip(1 + SLOPE * excess, 1, LARGEST_FACTOR))
