"""How much of an estimated fault to correct. One that was only just detected is overstated."""

import numpy as np
from scipy.special import expit

from reportgen.arrays import Floats

# Of the log of a factor, and of a shift in standard deviations of the errors.
TYPICAL_FACTOR, TYPICAL_SHIFT = 0.1, 0.3
# The density of gross faults, which may have any size, over that of usual ones at 0.
GROSS_ODDS = 1 / 20


def shrunk(
    estimate: Floats, error: Floats, typical: float, least_errors: Floats | float = 1.0
) -> Floats:
    """The posterior mean, if a fault is either normal about 0 with a `typical` size, or gross.

    So a gross fault stays whole, and so does a slight one that many rows show. No more than one
    standard error is left uncorrected, which is too little for a check to flag again.
    An estimate within `least_errors` standard errors of 0 is not worth a change.
    """
    variance = typical**2 + error**2
    log_odds = np.log(GROSS_ODDS * np.sqrt(variance) / typical) + estimate**2 / (2 * variance)
    luck = np.clip(estimate * expit(-log_odds) * error**2 / variance, -error, error)
    return np.where(np.abs(estimate) > least_errors * error, estimate - luck, 0.0)
