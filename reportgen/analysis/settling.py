"""How many more rows would turn an inconclusive verdict into a pass or a finding."""

import math

import numpy as np
from scipy.special import ndtri

from reportgen.analysis.checks import RATES
from reportgen.analysis.checks.bias import large_bias
from reportgen.analysis.checks.result import ROWS_TO_PASS
from reportgen.analysis.checks.spread import heaviness, large_spread
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import RULING_OUT_RATE

# From so many dates or groups on, their own scatter is known well enough for a normal margin.
ENOUGH_DOF = 20
# Ties that leave less room than this between no fault and a large one cannot be outgrown.
LEAST_ROOM = 0.04
# Of the whole range that ties leave open, an alarm allows for half and a pass for a quarter.
TIE_DOUBT = 0.75
LEAST_GROWTH = 1.2


def rows_to_settle(evidence: Evidence) -> int | None:
    """With that many, every estimate is either clear of no fault or clear of a large one.

    The two margins must fit between the ideal and the large fault, and shrink with the root of the
    rows. None if no number of rows would do.
    """
    if evidence.why_unjudged:
        return None
    errors, limits = evidence.errors, evidence.thresholds
    (about_mean, about_spread), (factor, dof) = errors.information, evidence.inflation

    def margins(rate: float) -> float:
        return float(-ndtri(rate / 2) - ndtri(RULING_OUT_RATE / 2))

    room = large_bias(limits)
    if not errors.is_exact:
        room -= TIE_DOUBT * np.ptp([reading.fit[0] for reading in errors.lowest_and_highest])
    rooms = [room]
    needed = [factor / about_mean * (margins(RATES["bias"]) * 1.1 / max(room, LEAST_ROOM)) ** 2]
    if errors.has_width:
        room = float(np.abs(np.log(large_spread(evidence))).min())
        if not errors.is_exact:
            room -= TIE_DOUBT * np.ptp(
                np.log([reading.fit[1] for reading in errors.narrowest_and_widest])
            )
        waste = len(errors) / evidence.rows_for_spread * heaviness(evidence, RULING_OUT_RATE)[1]
        rooms.append(room)
        needed.append(
            waste / about_spread / 2 * (margins(RATES["spread"]) / max(room, LEAST_ROOM)) ** 2
        )
    if min(rooms) < LEAST_ROOM:
        return None
    growth = max(max(needed) / len(errors), ROWS_TO_PASS / evidence.independent_rows)
    growth = max(growth, ENOUGH_DOF / dof, LEAST_GROWTH)
    more = evidence.rows * (growth - 1)
    step = max(10 ** math.floor(math.log10(more) - 1), 5)
    return int(step * math.ceil(more / step))
