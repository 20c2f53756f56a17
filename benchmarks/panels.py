"""Simulated forecasts over time. Each gives arguments for `assess`."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from benchmarks.scenarios import ALARM, PASS, as_quantiles


def remembering(rng, shape, memory):
    """Standard normal values that follow a first-order autoregression down the first axis."""
    shocks = rng.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks, axis=0)


def as_panel(rng, z, key="series"):
    """From errors of steps by series, for series of unlike size."""
    steps, count = z.shape
    size = 10 ** rng.uniform(0, 2, count)
    mean = size * (10 + 4 * rng.normal(size=z.shape))
    step, series = np.divmod(np.arange(z.size), count)
    case = {"observed": (mean + size * z).ravel(), "mean": mean.ravel(), "std": size[series]}
    return case | {"order": step} | ({key: [f"s{at}" for at in series]} if count > 1 else {})


def between(rng, amount):
    return int(rng.integers(amount[0], amount[1] + 1)) if isinstance(amount, tuple) else amount


def right(rng, steps, series=1, shared=0.0, shock_memory=0.0, memory=0.0, key="series"):
    steps, series = between(rng, steps), between(rng, series)
    z = np.sqrt(1 - shared) * remembering(rng, (steps, series), memory)
    return as_panel(rng, z + np.sqrt(shared) * remembering(rng, (steps, 1), shock_memory), key)


def one_wrong(rng, steps, series=35, stretch=2.2):
    z = rng.normal(size=(steps, series))
    z[:, 0] *= stretch
    return as_panel(rng, z)


def changing(rng, stretches, series=1):
    """Each stretch is its steps, and the size and the offset of its errors."""
    parts = [rng.normal(offset, size, (steps, series)) for steps, size, offset in stretches]
    return as_panel(rng, np.vstack(parts))


def random_walk(rng, origins=30, horizons=12, series=1):
    """Right forecasts from every origin, whose errors overlap."""
    path = rng.normal(size=(origins + horizons, series)).cumsum(axis=0)
    origin, lead, place = np.indices((origins, horizons, series)).reshape(3, -1)
    case = {"observed": path[origin + lead + 1, place], "mean": path[origin, place]}
    case |= {"std": np.sqrt(lead + 1), "order": origin + lead + 1, "horizon": lead + 1}
    return case | ({"series": [f"s{at}" for at in place]} if series > 1 else {})


def case_of(scenario, **settings):
    """As the other scenarios are called, with a number of rows that these do not need."""
    return lambda rng, rows: scenario(rng, **settings)


def without(key, scenario):
    return lambda rng, rows: scenario(rng, rows) | {key: None}


shocks = partial(case_of, right, series=50, shared=0.3)
FAIL = {"fail"}
YEAR, WEEK_DOUBLED = (52, 1, 0), (1, 2, 0)
OVER_TIME = {
    "5 to 29 right series of 150 steps: pass": (case_of(right, steps=150, series=(5, 29)), PASS, 0.9, 1),
    "One of 35 series 2.2 times too large, 26 steps: alarms": (case_of(one_wrong, steps=26), ALARM, 0.95, 1),
    "Shared shocks on 2 to 7 dates: false alarms": (shocks(steps=(2, 7)), ALARM, 0, 0.05),
    "The same as `group`: false alarms": (shocks(steps=(2, 7), key="groups"), ALARM, 0, 0.05),
    "The same as quantiles: false alarms": (as_quantiles(shocks(steps=(2, 7))), ALARM, 0, 0.05),
    "Shocks correlated at 0.7, 26 dates: false alarms": (shocks(steps=26, shock_memory=0.7), ALARM, 0, 0.08),
    "The same as `group`, 26 dates: false alarms": (shocks(steps=26, shock_memory=0.7, key="groups"), ALARM, 0, 0.08),
    "30 series, each correlated at 0.7, 6 to 60 dates: false alarms": (case_of(right, steps=(6, 60), series=30, memory=0.7), ALARM, 0, 0.05),
    "Horizons 1 to 12 from 30 origins: false alarms": (case_of(random_walk), ALARM, 0, 0.08),
    "The same without `horizon`: false alarms": (without("horizon", case_of(random_walk)), ALARM, 0, 0.08),
    "The same for 10 series: false alarms": (case_of(random_walk, series=10), ALARM, 0, 0.08),
    "A right year, then a week doubled in 30 series: fails": (case_of(changing, stretches=[YEAR, WEEK_DOUBLED], series=30), FAIL, 0.95, 1),
    "A right year, then two weeks one sigma off in 30 series: fails": (case_of(changing, stretches=[YEAR, (2, 1, 1)], series=30), FAIL, 0.95, 1),
    "One series, 300 right rows, then 28 doubled: alarms": (case_of(changing, stretches=[(300, 1, 0), (28, 2, 0)]), ALARM, 0.85, 1),
    "40 series mended six weeks ago: fails": (case_of(changing, stretches=[(46, 2, 0), (6, 1, 0)], series=40), FAIL, 0, 0.05),
    "Right, broken for 8 weeks, mended for 6: fails": (case_of(changing, stretches=[(38, 1, 0), (8, 2, 0), (6, 1, 0)], series=40), FAIL, 0, 0.05),
    "One daily series mended six weeks ago: fails": (case_of(changing, stretches=[(320, 2, 0), (42, 1, 0)]), FAIL, 0, 0.05),
}  # fmt: skip
