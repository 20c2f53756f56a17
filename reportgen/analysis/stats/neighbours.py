"""Allows for the way in which cross-validated errors of neighbouring rows mirror each other.

A model that follows its data closely predicts each row largely from its neighbours, so one odd
measurement gives a large error in its own row and opposite ones around it. Those errors are one
piece of evidence, not several.

The constants were set on simulated Gaussian processes in 1 to 3 dimensions, with noise from 1% to
20% of the signal.
"""

import numpy as np
from scipy.special import betainc

from reportgen.arrays import Floats
from reportgen.forecasts import Forecast
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Observations, once_per_table

# Above the second, the checks' tolerances are wider than any effect of that.
FEWEST_ROWS, MOST_ROWS = 8, 2000

# For the nearest neighbour, the second and the third.
WEIGHTS = np.array([0.5, 0.3, 0.2])
CHANCE_CORRELATION, SLOPE, LARGEST_FACTOR = 0.8, 8.0, 2.2

# A level, a slope and a bend.
SMOOTH_TERMS = 3
# Fewer rows show the cancelling less clearly, and up to this many cannot rule it out.
ALWAYS_SUSPECT = 9
SUSPECT_CHANCE = 0.05
FACTOR_PER_UNEVENNESS, LARGEST_GUESS = 3.0, 2.0


def neighbour_factor(observations: Observations, forecast: Forecast, z: Floats) -> float:
    """How many times the variance of Std(z) exceeds that of independent errors."""
    if not FEWEST_ROWS <= len(z) <= MOST_ROWS or np.ptp(z) == 0:
        return 1.0
    if observations.series or observations.horizon:  # Forecasts from the past, and not from folds.
        return 1.0
    factors = [_from_neighbours(observations, z - z.mean())] if observations.features else []
    if all(feature.is_automatic for feature in observations.features):  # They may be no inputs.
        factors.append(_from_cancelling(forecast, z))
    return max(factors)


def _from_neighbours(observations: Observations, centred: Floats) -> float:
    """The mirroring shows as a negative correlation between neighbours."""
    rows = len(centred)
    # Designs on a grid tie often, and the order of the rows must not decide who is nearest.
    order = np.argsort(centred)
    points, centred = _points(observations)[order], centred[order]
    # Rounded, so that a change of units cannot break a tie differently.
    distances = np.round((points**2).sum(axis=1) - 2 * points @ points.T, 9)
    groups = np.arange(rows) if observations.groups is None else observations.groups[order]
    distances[groups[:, None] == groups] = np.inf
    correlation = 1 / (rows - 1)
    for weight in WEIGHTS:
        nearest = distances.argmin(axis=1)
        correlation += weight * (centred @ centred[nearest]) / (centred @ centred)
        distances[np.arange(rows), nearest] = np.inf
    excess = -correlation - CHANCE_CORRELATION / np.sqrt(rows)
    return float(np.clip(1 + SLOPE * excess, 1, LARGEST_FACTOR))


@once_per_table
def _points(observations: Observations) -> Floats:
    blocks = Encoder.learn(observations.features).blocks(observations.features)
    return np.hstack([(b - b.min(axis=0)) / (np.ptp(b) or 1.0) for b in blocks])


def _from_cancelling(forecast: Forecast, z: Floats) -> float:
    """With no features to find neighbours by, the mirroring leaves two traces.

    Sigma is uneven, since it depends on how near a row's neighbours are. And errors cancel along
    the prediction: a smooth curve explains less of them than it would of independent errors.
    """
    rows, span = len(z), np.ptp(forecast.centre)
    if span == 0 or not forecast.scale.all():
        return 1.0
    curves = np.vander((forecast.centre - forecast.centre.min()) / span, SMOOTH_TERMS)
    curves *= (forecast.scale.min() / forecast.scale)[:, None]
    explained = np.clip(z @ curves @ np.linalg.lstsq(curves, z)[0] / (z @ z), 0, 1)
    chance = betainc(SMOOTH_TERMS / 2, (rows - SMOOTH_TERMS) / 2, explained)
    suspect = max((ALWAYS_SUSPECT / rows) ** 1.5, SUSPECT_CHANCE)
    size = min(FACTOR_PER_UNEVENNESS * np.log(forecast.scale).std(), LARGEST_GUESS - 1)
    return float(1 + size * np.clip(2 - chance / suspect, 0, 1))
