"""Simulated forecasts over time. Each gives arguments for `assess`."""

import numpy as np
from scipy.signal import lfilter
from scipy.stats import poisson


def remembering(rng, shape, memory):
    """Standard normal values that follow a first-order autoregression down the first axis."""
    shocks = rng.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks, axis=0)


def as_panel(rng, z, key="series"):
    """From errors of steps by series, for series of unlike size."""
    count = z.shape[1]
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
    origins, horizons, series = (between(rng, one) for one in (origins, horizons, series))
    path = rng.normal(size=(origins + horizons, series)).cumsum(axis=0)
    origin, lead, place = np.indices((origins, horizons, series)).reshape(3, -1)
    case = {"observed": path[origin + lead + 1, place], "mean": path[origin, place]}
    case |= {"std": np.sqrt(lead + 1), "order": origin + lead + 1, "horizon": lead + 1}
    return case | ({"series": [f"s{at}" for at in place]} if series > 1 else {})


def dated(scenario):
    """Its steps become hours, days, weeks or months, so that the calendar is scanned too."""

    def with_dates(rng, rows):
        case, unit = scenario(rng, rows), rng.choice(list("hDWM"))
        start = np.datetime64("2020-01", unit) + np.timedelta64(rng.integers(50), unit)
        return case | {"order": (start + case["order"].astype(f"m8[{unit}]")).astype("M8[s]")}

    return with_dates


def one_weekday_off(rng, days=365):
    """By 1.2 sigma. Overall, the errors have the stated mean and size."""
    day = np.arange(days)
    offsets = rng.choice([-1.2, 1.2]) * ((day % 7 == rng.integers(7)) - 1 / 7)
    z = offsets + np.sqrt(1 - offsets.var()) * rng.normal(size=days)
    return as_panel(rng, z[:, None]) | {"order": np.datetime64("2025-01-01") + day.astype("m8[D]")}


def near_horizons_wrong(rng, cutoffs=(1, 3), horizons=12, series=50):
    """Windows that do not overlap, so that the last steps have only the far horizons."""
    lead = np.arange(between(rng, cutoffs) * horizons) % horizons
    stretch = np.where(lead < between(rng, (1, 4)), 2.5, 1)
    case = as_panel(rng, stretch[:, None] * rng.normal(size=(len(lead), series)))
    return case | {"horizon": np.repeat(lead + 1, series)}


def each_its_own(rng, steps, series, offset=0.0, size=0.0):
    """Standard deviations among series, of Mean(z) and of ln Std(z). Overall, Std(z) is 1."""
    steps, series = between(rng, steps), between(rng, series)
    sizes = np.sqrt(1 - offset**2) * np.exp(rng.normal(-(size**2), size, series))
    return as_panel(rng, rng.normal(rng.normal(0, offset, series), sizes, (steps, series)))


def slow_and_noisy(rng, steps, series):
    """Right, but part of each error is slow: the series' own, or that of one of its regions."""
    steps, series = between(rng, steps), between(rng, series)
    regions = rng.choice([8, 30, series])
    memory = rng.uniform(0, 0.9 if regions == series else 0.7)
    slow = remembering(rng, (steps, regions), memory)[:, np.arange(series) % regions]
    share = rng.uniform(0.2, 0.8 if regions == series else 0.4)
    return as_panel(rng, np.sqrt(share) * slow + np.sqrt(1 - share) * rng.normal(size=slow.shape))


def sales(rng, steps, series):
    """Right quantiles of counts. Slow sellers tie with them at nearly every step."""
    steps, series = between(rng, steps), between(rng, series)
    step, item = np.divmod(np.arange(steps * series), series)
    rate = 10 ** rng.uniform(-1.5, 1.5, series)
    quantiles = {level: poisson.ppf(level, rate)[item] for level in (0.05, 0.25, 0.5, 0.75, 0.95)}
    labels = {"order": step, "series": item.astype(str)}
    return {"observed": rng.poisson(rate[item]), "quantiles": quantiles} | labels
