"""What a fault costs: the share of the score that mending it alone would save.

Scores are taken on the scale of z, so every row counts alike whatever its sigma.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analysis.errors import Errors
from reportgen.arrays import Floats, Ints
from reportgen.forecasts.scores import normal_density

LEVELS = (np.arange(20) + 0.5) / 20
CUTS = ndtri(LEVELS)


def of_bias(errors: Errors) -> float:
    return _saving(errors, CUTS, CUTS + errors.mean)


def of_spread(errors: Errors) -> float:
    return _saving(errors, CUTS, CUTS * errors.std)


def of_shape(errors: Errors) -> float:
    """What the errors' own quantiles would save beyond the best shift and stretch."""
    values, weights = errors.filled_in()
    own = np.quantile(values, LEVELS, weights=weights, method="inverted_cdf")
    return _saving(errors, errors.mean + errors.std * CUTS, own)


def of_parts(
    errors: Errors,
    sizes: Floats,
    fits: tuple[Floats, Floats],
    wrong: Ints,
    mends: tuple[bool, bool] = (True, True),
) -> float:
    """What their own mean and spread would save these parts and the rest, beyond one for all.

    `mends` says which of the two may differ.
    """
    means, stds = fits
    is_rest = np.ones(len(sizes), bool)
    is_rest[wrong] = False
    mended = [means.copy(), stds.copy()]
    if (rest := sizes * is_rest).any():
        mended[0][is_rest] = rest_mean = np.average(means, weights=rest)
        mended[1][is_rest] = np.sqrt(np.average(stds**2 + (means - rest_mean) ** 2, weights=rest))
    mean = mended[0] if mends[0] else errors.mean
    std = mended[1] if mends[1] else errors.std
    saved = _crps(means, stds, errors.mean, errors.std) - _crps(means, stds, mean, std)
    return float(sizes @ saved / (sizes @ _crps(means, stds, 0.0, 1.0)))


def excess(means: Floats, stds: Floats) -> Floats:
    """How much worse errors like these score under the stated forecast than under their own."""
    stds = np.maximum(stds, 0.01)
    return _crps(means, stds, 0.0, 1.0) / _crps(means, stds, means, stds) - 1


def _crps(mean: Floats, std: Floats, centre: Floats | float, scale: Floats | float) -> Floats:
    """The expected CRPS of N(centre, scale²) when errors follow N(mean, std²)."""
    gap, both = mean - centre, np.maximum(np.hypot(std, scale), 1e-300)
    distance = gap * (2 * ndtr(gap / both) - 1) + 2 * both * normal_density(gap / both)
    return distance - scale / np.sqrt(np.pi)


def _saving(errors: Errors, before: Floats, after: Floats) -> float:
    values, weights = errors.filled_in()

    def loss(quantiles: Floats) -> float:
        gaps = values - quantiles[:, None]
        return float((LEVELS @ gaps - np.minimum(gaps, 0).sum(axis=0)) @ weights)

    return (loss(before) - loss(after)) / (loss(CUTS) or 1.0)
