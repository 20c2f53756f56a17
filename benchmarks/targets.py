"""How often each kind of case must get each status. The tests hold the checks to these too."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks import scenarios as s
from benchmarks.panels import (
    changing,
    dated,
    near_horizons_wrong,
    one_weekday_off,
    one_wrong,
    random_walk,
    right,
)

OUTCOMES = {"Passes": {"pass"}, "Alarms": {"warn", "fail"}, "Fails": {"fail"}}


class Target(NamedTuple):
    scenario: Callable
    rows: int | None
    outcome: str
    least: float = 0.0
    most: float = 1.0


def stretched(stretch):
    return partial(s.drawn, stretch=stretch)


def panel(scenario, outcome, least=0.0, most=1.0, wrap=lambda case: case, **settings):
    return Target(wrap(lambda rng, rows: scenario(rng, **settings)), None, outcome, least, most)


def without_horizon(scenario):
    return lambda rng, rows: scenario(rng, rows) | {"horizon": None}


EARNED = {
    "Normal, errors 1.3 times": Target(stretched(1.3), 60, "Passes", most=0.07),
    "Normal, errors 0.7 times": Target(stretched(0.7), 60, "Passes", most=0.07),
    "Quantiles, errors 1.3 times": Target(s.as_quantiles(stretched(1.3)), 100, "Passes", most=0.07),
    "Quantiles, errors 0.7 times": Target(s.as_quantiles(stretched(0.7)), 50, "Passes", most=0.07),
    "Perfect normal": Target(s.drawn, 60, "Passes", 0.75),
    "Perfect quantiles": Target(s.as_quantiles(s.drawn), 120, "Passes", 0.9),
    "Count ensemble, truth 40% higher": Target(
        partial(s.count_ensemble, truth=1.4), 300, "Alarms", 0.9
    ),
    "Count quantiles for half the rate": Target(
        partial(s.count_quantiles, truth=2), 3000, "Passes", most=0.05
    ),
    "99% interval three times too wide": Target(s.too_wide_interval, 100, "Passes", most=0.05),
    "The 50% interval holds 21%": Target(s.narrow_middle, 100, "Alarms", 0.9),
    "Top tenth one sigma too high": Target(s.top_tenth, 300, "Alarms", 0.8),
    "Half a sigma off in an interaction": Target(s.interaction, 300, "Alarms", 0.9),
    "Categories of 6 rows carry half the variance": Target(s.small_categories, 300, "Alarms", 0.9),
    "Errors an eighth in a sixth at one end": Target(s.quiet_end, 130, "Alarms", 0.9),
    "A random fault in a random window": Target(s.anywhere, 300, "Alarms", 0.85),
    "Sigma runs against the error": Target(s.sigma_reversed, 50, "Alarms", 0.85),
}

shocks = partial(panel, right, "Alarms", series=50, shared=0.3)
few_dates = partial(shocks, most=0.05, steps=(2, 7))
slow_shocks = partial(shocks, most=0.08, steps=26, shock_memory=0.7)
overlapping = partial(panel, random_walk, "Alarms", most=0.08)
breaks, mends = (
    partial(panel, changing, "Fails", 0.95),
    partial(panel, changing, "Fails", most=0.05),
)
YEAR = 52, 1, 0

OVER_TIME = {
    "5 to 29 right series of 150 steps": panel(right, "Passes", 0.9, steps=150, series=(5, 29)),
    "One of 35 series 2.2 times too large, 26 steps": panel(one_wrong, "Alarms", 0.95, steps=26),
    "Right; 50 series share shocks on 2 to 7 dates": few_dates(),
    "The same, with `group` for `series`": few_dates(key="groups"),
    "The same, as quantiles": few_dates(wrap=s.as_quantiles),
    "Right; shocks correlated at 0.7 on 26 dates": slow_shocks(),
    "The same on 26 dates, with `group` for `series`": slow_shocks(key="groups"),
    "Right; 30 series each correlated at 0.7, 6 to 60 dates": panel(
        right, "Alarms", most=0.05, steps=(6, 60), series=30, memory=0.7
    ),
    "The same at 0.9, on 20 to 80 dates": panel(
        right, "Alarms", most=0.05, steps=(20, 80), series=30, memory=0.9
    ),
    "Right; horizons 1 to 12 from 30 origins": overlapping(),
    "The same, `horizon` not named": overlapping(wrap=without_horizon),
    "The same, for 10 series": overlapping(series=10),
    "Right; 1 to 9 series with dates, correlated at 0.7": panel(
        right,
        "Alarms",
        most=0.05,
        wrap=dated,
        steps=(40, 400),
        series=(1, 9),
        shared=0.3,
        shock_memory=0.7,
        memory=0.7,
    ),
    "One weekday 1.2 sigma off, for a year": panel(one_weekday_off, "Alarms", 0.9),
    "The first horizons 2.5 times too large, 1 to 3 cutoffs": panel(
        near_horizons_wrong, "Alarms", 0.95
    ),
    "A right year, then a week doubled in 30 series": breaks(
        stretches=[YEAR, (1, 2, 0)], series=30
    ),
    "A right year, then two weeks one sigma off": breaks(stretches=[YEAR, (2, 1, 1)], series=30),
    "One series: 300 right rows, then 28 doubled": panel(
        changing, "Alarms", 0.85, stretches=[(300, 1, 0), (28, 2, 0)]
    ),
    "40 series, mended six weeks ago": mends(stretches=[(46, 2, 0), (6, 1, 0)], series=40),
    "Right, broken for 8 weeks, mended for 6": mends(
        stretches=[(38, 1, 0), (8, 2, 0), (6, 1, 0)], series=40
    ),
    "One daily series, mended six weeks ago": mends(stretches=[(320, 2, 0), (42, 1, 0)]),
}

# Name: all rows of a right forecast, and the numbers of them at which it is judged.
GROWING = {
    "A table that grows from 20 to 275 rows": (partial(s.drawn, rows=275), range(20, 276, 5)),
    "One daily series, from 43 to 400 rows": (partial(right, steps=400), range(43, 401, 7)),
    "30 weekly series, from 13 to 64 weeks": (
        partial(right, steps=64, series=30),
        range(390, 1921, 30),
    ),
}
