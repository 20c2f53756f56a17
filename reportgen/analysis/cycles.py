"""The places of dates in the day, the week and the year, since faults can recur with those."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Feature, once_per_table
from reportgen.rows.regions import DAY

HOUR, WEEKDAY, MONTH = CYCLES = "hour of the day", "day of the week", "month"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEK, YEAR = 7 * DAY, 365 * DAY
# In fewer turns, one bad spell would pass for a cycle.
FEWEST_TURNS = 2.9


def cycles_shown_by(order: Feature) -> list[str]:
    """Those that the dates go through several times, and in several steps each time."""
    if not order.is_date or len(steps := step_codes(order)[0]) < 2:
        return []
    gap = np.median(np.diff(steps))
    lengths = {HOUR: DAY, WEEKDAY: WEEK, MONTH: YEAR}
    return [
        name for name, length in lengths.items() if 3 * gap < length < order.span / FEWEST_TURNS
    ]


@once_per_table
def cycle_of(order: Feature, name: str) -> Feature:
    steps, codes = step_codes(order)
    if name == WEEKDAY:
        return Feature(name, weekdays_of(steps).astype(float)[codes], WEEKDAYS)
    if name == HOUR:
        return Feature(name, (steps % DAY // 3600)[codes])
    months = steps.astype("datetime64[s]").astype("datetime64[M]").astype(int)
    return Feature(name, (months % 12 + 1.0)[codes])


def weekdays_of(moments: Floats) -> Ints:
    """From 0 for Monday. 1970 began on a Thursday."""
    return (moments // DAY + 3).astype(int) % 7
