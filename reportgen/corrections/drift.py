"""Whether errors have moved along an order by more than their wandering explains."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.corrections.lesson import Lesson
from reportgen.corrections.shrinkage import shrunk

# How far a drift typically leads from the middle of an order to its end, in standard deviations
# of the errors or as a share of their size. It is followed if beyond chance at this rate.
TYPICAL_DRIFT, DRIFT_RATE = 0.3, 0.1
TINY = 1e-12


def drift(lesson: Lesson, values: Floats) -> Floats:
    """For each fold, how far a straight line through the values rises from their mean to its last
    row. It is never carried beyond that."""
    places = lesson.places
    values, variance = values - lesson.mean(values), lesson.mean(places * places) + TINY
    rise = lesson.mean(values * places) / variance
    left = values - rise * places
    worth = lesson.worth(left)
    error = np.sqrt(lesson.mean(left * left) / (variance * worth.rows))
    return shrunk(rise, error, TYPICAL_DRIFT, worth.chance_errors(DRIFT_RATE))
