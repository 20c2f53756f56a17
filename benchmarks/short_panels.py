"""Panels of many short series, and how often each may pass or raise an alarm."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.panels import each_its_own, random_walk, right, sales, slow_and_noisy
from benchmarks.scenarios import as_quantiles

SHORT = {"steps": (4, 10), "series": (100, 500)}


class Case(NamedTuple):
    scenario: Callable
    passes: tuple[float, float] = (0, 1)
    alarms: tuple[float, float] = (0, 0.05)
    """The least and the most share of trials."""


def short(scenario, **settings):
    return lambda rng, rows: scenario(rng, **SHORT | settings)


def walks(origins, horizons):
    return lambda rng, rows: random_walk(rng, origins, horizons, SHORT["series"])


def wrong(scenario, alarms=0.0):
    return Case(scenario, (0, 0.05), (alarms, 1))


own = partial(short, each_its_own)

SHORT_PANELS = {
    "Each series has its own offset, typically 0.5 sigma": wrong(own(offset=0.5)),
    "The same at 0.7 sigma": wrong(own(offset=0.7), 0.6),
    "The same, as quantiles": wrong(as_quantiles(own(offset=0.7)), 0.5),
    "The same at 0.2 sigma, too little to matter": Case(own(offset=0.2), (0.85, 1), (0, 0.1)),
    "Each has its own size, typically 1.5 times off; quantiles": wrong(as_quantiles(own(size=0.4))),
    "Right; independent errors": Case(short(right), (0.9, 1)),
    "Right; correlated at 0.3": Case(short(right, memory=0.3), (0.85, 1)),
    "Right; correlated at 0.7": Case(short(right, memory=0.7), (0.5, 1)),
    "Right; correlated at 0.9": Case(short(right, memory=0.9)),
    "Right; correlated at 0.9, as quantiles": Case(as_quantiles(short(right, memory=0.9))),
    "Right; shared shocks": Case(short(right, shared=0.3, shock_memory=0.5)),
    "Right; noise on slow errors of a series or a region": Case(short(slow_and_noisy)),
    "Right; 2 to 4 horizons from 4 to 10 origins": Case(walks((4, 10), (2, 4)), (0.5, 1)),
    "Right; 4 to 10 horizons from one origin": Case(walks(1, (4, 10)), (0.85, 1)),
    "Right; quantiles of counts": Case(short(sales)),
}
