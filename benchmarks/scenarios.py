"""Simulated forecasts whose true faults are known. The tests draw on these too.

Each scenario takes a random generator and a number of rows, and gives arguments for `assess`.
"""

from functools import partial

import numpy as np
from scipy import stats

LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)


def setting(rng, rows):
    """Two numeric features and a category, with a mean and a sigma that depend on them."""
    x, w = rng.uniform(size=(2, rows))
    features = {"x": x, "w": w, "kind": rng.choice(["a", "b", "c"], rows)}
    return features, 3 * np.sin(5 * x) + 2 * w, 0.5 + w


def normal(rng, rows, shift=0.0, stretch=1.0, draw=None):
    features, mean, std = setting(rng, rows)
    z = rng.normal(size=rows) if draw is None else draw(rng, rows)
    observed = mean + std * (shift + stretch * z)
    return {"observed": observed, "mean": mean, "std": std, "features": features}


def student(rng, rows, dof=4):
    return rng.standard_t(dof, rows) * np.sqrt((dof - 2) / dof)


def replicates(rng, rows, shared=0.7, size=4):
    """Groups of uneven size, whose rows share their inputs and part of their error."""
    count = max(3, rows // size)
    groups = np.concatenate([np.arange(count), rng.integers(count, size=rows - count)])
    features, mean, std = setting(rng, count)
    z = np.sqrt(shared) * rng.normal(size=count)[groups]
    z += np.sqrt(1 - shared) * rng.normal(size=rows)
    return {
        "observed": mean[groups] + std[groups] * z,
        "mean": mean[groups],
        "std": std[groups],
        "features": {name: values[groups] for name, values in features.items()},
        "groups": groups,
    }


def series(rng, rows, memory=0.7):
    """Errors that follow a first-order autoregression along the order."""

    def draw(rng, rows):
        z = rng.normal(size=rows)
        for step in range(1, rows):
            z[step] = memory * z[step - 1] + np.sqrt(1 - memory**2) * z[step]
        return z

    return normal(rng, rows, draw=draw) | {"order": np.arange(rows)}


def panel(rng, rows, places=10):
    """Forecasts for places and dates, with errors shared along both."""
    place, date = np.arange(rows) % places, np.arange(rows) // places
    z = rng.normal(size=places)[place] + rng.normal(size=date[-1] + 1)[date] + rng.normal(size=rows)
    return normal(rng, rows, draw=lambda *_: z / np.sqrt(3)) | {"groups": place, "order": date}


def true_process(rng, rows, noise=0.2):
    """Ten-fold residuals of a Gaussian process that knows its true hyperparameters."""
    x = rng.uniform(size=(rows, 2))
    distance = np.sqrt(5 * ((x[:, None] - x) ** 2).sum(axis=2)) / 0.4
    covariance = (1 + distance + distance**2 / 3) * np.exp(-distance) + noise**2 * np.eye(rows)
    observed = np.linalg.cholesky(covariance) @ rng.normal(size=rows)
    precision = np.linalg.inv(covariance)
    weights, (mean, std) = precision @ observed, np.empty((2, rows))
    for fold in np.array_split(np.arange(rows), 10):
        conditional = np.linalg.inv(precision[np.ix_(fold, fold)])
        mean[fold] = observed[fold] - conditional @ weights[fold]
        std[fold] = np.sqrt(np.diag(conditional))
    return {"observed": observed, "mean": mean, "std": std, "features": x}


def without_features(scenario):
    return lambda rng, rows: scenario(rng, rows) | {"features": None}


def fivefold(rng, rows):
    """A constant sigma, right on average, for noise that grows fivefold along x."""
    features, mean, _ = setting(rng, rows)
    noise = 1 + 4 * features["x"]
    std = np.full(rows, np.sqrt(np.mean(noise**2)))
    observed = mean + noise * rng.normal(size=rows)
    return {"observed": observed, "mean": mean, "std": std, "features": features}


def local_offset(rng, rows):
    """One category in three runs 0.8 sigma above the others, with no bias overall."""
    case = normal(rng, rows, stretch=0.93)
    offset = 0.8 * ((case["features"]["kind"] == "a") - 1 / 3)
    return case | {"observed": case["observed"] + offset * case["std"]}


def no_signal(rng, rows):
    """Honest error bars around predictions that are unrelated to the target."""
    return {"observed": rng.normal(size=rows), "mean": rng.normal(0, 0.1, rows), "std": 1.0}


def as_quantiles(scenario, levels=LEVELS):
    def simulate(rng, rows):
        case = scenario(rng, rows)
        mean, std = case.pop("mean"), case.pop("std")
        return case | {"quantiles": {t: mean + std * stats.norm.ppf(t) for t in levels}}

    return simulate


def ensemble(rng, rows, members=8, stretch=1.0):
    case = normal(rng, rows, stretch=stretch)
    mean, std = case.pop("mean")[:, None], case.pop("std")[:, None]
    return case | {"samples": mean + std * rng.normal(size=(rows, members))}


def counts(rng, rows):
    features, *_ = setting(rng, rows)
    rate = np.exp(3 * features["x"] - 1)
    quantiles = {level: stats.poisson.ppf(level, rate) for level in LEVELS}
    return {"observed": rng.poisson(rate), "quantiles": quantiles, "features": features}


def count_ensemble(rng, rows, truth=1.0, members=50):
    rate = rng.uniform(0.2, 1.6, rows)
    samples = rng.poisson(rate[:, None], (rows, members))
    return {"observed": rng.poisson(truth * rate), "samples": samples}


def count_quantiles(rng, rows, truth=1.0):
    """Rates about a typical one, which is itself anything from 0.1 to 10."""
    rate = 10 ** rng.uniform(-1, 1) * rng.uniform(0.5, 1.5, rows)
    quantiles = {level: stats.poisson.ppf(level, rate) for level in LEVELS}
    return {"observed": rng.poisson(truth * rate), "quantiles": quantiles}


def many_zeros(rng, rows):
    """True quantiles of rain, or of demand that is mostly 0."""
    chance, size = rng.uniform(0.02, rng.uniform(0.15, 0.7), rows), rng.uniform(2, 8, rows)
    amounts = stats.expon(scale=size) if rng.random() < 0.5 else stats.poisson(size, loc=1)
    beyond = {level: 1 - (1 - level) / chance for level in (0.1, 0.5, 0.9)}
    return {
        "observed": (rng.random(rows) < chance) * amounts.rvs(random_state=rng),
        "quantiles": {t: (at > 0) * amounts.ppf(at.clip(1e-9)) for t, at in beyond.items()},
    }


def count_distribution(rng, rows):
    features, *_ = setting(rng, rows)
    forecast = stats.nbinom(3, 3 / (3 + np.exp(3 * features["x"] - 1)))
    observed = forecast.rvs(random_state=rng)
    return {"observed": observed, "distribution": forecast, "features": features}


def heavy_distribution(rng, rows):
    features, mean, std = setting(rng, rows)
    forecast = stats.t(rng.uniform(2.5, 8), mean, std)
    return {
        "observed": forecast.rvs(random_state=rng),
        "distribution": forecast,
        "features": features,
    }


def clipped(rng, rows):
    """About a fifth of the rows lie on a bound."""
    case = normal(rng, rows)
    return case | {"observed": np.clip(case["observed"], -2.0, 4.3), "bounds": (-2.0, 4.3)}


def rounded(rng, rows):
    """In steps of 1 to 2.5 sigma."""
    case, step = normal(rng, rows), rng.uniform(1, 2.5)
    return case | {"observed": step * np.round(case["observed"] / step), "resolution": step}


def too_wide_interval(rng, rows):
    case = normal(rng, rows)
    mean, reach = case.pop("mean"), 3 * stats.norm.ppf(0.995) * case.pop("std")
    return case | {"lower": mean - reach, "upper": mean + reach, "level": 0.99}


def narrow_middle(rng, rows):
    """The 50% interval holds 21%, and the outer levels are right."""
    case = as_quantiles(normal)(rng, rows)
    quantiles = case["quantiles"]
    middle = {t: quantiles[0.5] + 0.395 * (quantiles[t] - quantiles[0.5]) for t in (0.25, 0.75)}
    return case | {"quantiles": quantiles | middle}


def drawn_setting(rng, rows):
    """Two to six features, and a mean and a sigma that are random functions of them."""
    table = rng.uniform(size=(int(rng.integers(2, 7)), rows))
    waves = np.sin(rng.uniform(2, 6, (len(table), 1)) * table + rng.uniform(0, 6, (len(table), 1)))
    std = np.exp(rng.uniform(0, 0.8) * table[rng.integers(len(table))])
    features = {f"x{at}": column for at, column in enumerate(table)}
    return {"mean": rng.normal(3, 1, len(table)) @ waves, "std": std, "features": features}


def with_errors(case, z):
    return case | {"observed": case["mean"] + case["std"] * z}


def drawn(rng, rows, stretch=1.0):
    return with_errors(drawn_setting(rng, rows), stretch * rng.normal(size=rows))


def top_tenth(rng, rows):
    """The highest tenth of the predictions are one sigma too high."""
    case = drawn_setting(rng, rows)
    return with_errors(
        case, rng.normal(size=rows) - (case["mean"] > np.quantile(case["mean"], 0.9))
    )


def interaction(rng, rows):
    """An offset of half a sigma either way, in the corners of two features drawn at random."""
    case = drawn_setting(rng, rows)
    first, second = rng.permutation(list(case["features"].values()))[:2] - rng.uniform(
        0.4, 0.6, (2, 1)
    )
    return with_errors(case, rng.normal(size=rows) + 0.5 * np.sign(first * second))


def small_categories(rng, rows):
    """Categories of six rows carry half of the errors' variance."""
    case, codes = drawn_setting(rng, rows), rng.permutation(rows) // 6
    case["features"]["batch"] = np.array([f"b{code}" for code in codes])
    return with_errors(case, (rng.normal(size=rows)[codes] + rng.normal(size=rows)) / np.sqrt(2))


def quiet_end(rng, rows):
    """In a sixth of the rows, at an end of some feature, errors are an eighth of the others'."""
    case = drawn_setting(rng, rows)
    along = rng.choice([-1, 1]) * rng.permutation(list(case["features"].values()))[0]
    size = np.where(along > np.quantile(along, 5 / 6), 1 / 8, 1.0)
    return with_errors(case, rng.normal(size=rows) * size / np.sqrt(np.mean(size**2)))


def anywhere(rng, rows):
    """An offset or a wrong size of random strength, in a random window of a random feature."""
    case, width = drawn_setting(rng, rows), rng.uniform(0.1, 0.4)
    along = rng.permutation(list(case["features"].values()))[0] - rng.uniform(0, 1 - width)
    inside, z = (along > 0) & (along < width), rng.normal(size=rows)
    if rng.random() < 0.5:
        return with_errors(case, z + inside * rng.choice([-1, 1]) * rng.uniform(0.8, 1.5))
    return with_errors(case, z * np.where(inside, rng.uniform(1.8, 3) ** rng.choice([-1, 1]), 1))


def sigma_reversed(rng, rows):
    """Errors are largest where sigma is smallest. Both vary two- to threefold, and Std(z) is 1."""
    case, way = drawn_setting(rng, rows), rng.uniform(size=rows)
    reach = np.log(rng.uniform(2, 3))
    size = np.exp(reach * (1 - 2 * way))
    z = rng.normal(size=rows) * size / np.sqrt(np.mean(size**2))
    return with_errors(case | {"std": np.exp(reach * way)}, z)


SIZES = (10, 20, 30, 50, 100, 300, 1000, 10_000)
PERFECT = {
    "normal": (normal, SIZES),
    "replicate groups": (replicates, SIZES),
    "identical replicates": (partial(replicates, shared=1.0), SIZES),
    "Gaussian process residuals": (true_process, SIZES[:6]),
    "Gaussian process residuals, little noise": (partial(true_process, noise=0.02), SIZES[:6]),
    "The same, features not given": (
        without_features(partial(true_process, noise=0.02)),
        SIZES[:6],
    ),
    "correlated along the order": (series, SIZES),
    "places and dates": (panel, SIZES[4:]),
    "quantiles": (as_quantiles(normal), SIZES[1:]),
    "one interval": (as_quantiles(normal, (0.05, 0.95)), SIZES[1:]),
    "quantiles, replicate groups": (as_quantiles(replicates), SIZES[1:]),
    "quantiles, correlated": (as_quantiles(series), SIZES[1:]),
    "8-member ensemble": (ensemble, SIZES[1:]),
    "count quantiles": (counts, SIZES[1:]),
    "quantiles, many zeros": (many_zeros, SIZES[1:]),
    "count ensemble": (count_ensemble, SIZES[1:]),
    "negative binomial": (count_distribution, SIZES[1:]),
    "Student t": (heavy_distribution, SIZES[1:]),
    "clipped to its bounds": (clipped, SIZES[1:]),
    "rounded": (rounded, SIZES[1:]),
    "rounded, quantiles": (as_quantiles(rounded), SIZES[1:]),
    "random features": (drawn, SIZES[1:]),
}

# Name: scenario, rows, the right verdict, and how often it must be named.
FAULTY = {
    "Std(z) 1.45": (partial(normal, stretch=1.45), 50, "over-confident", 0.85),
    "Std(z) 1.45, features not given": (
        without_features(partial(normal, stretch=1.45)), 50, "over-confident", 0.85,
    ),
    "Std(z) 0.72": (partial(normal, stretch=0.72), 100, "under-confident", 0.9),
    "Mean(z) 0.45": (partial(normal, shift=0.45), 100, "under-predicting", 0.9),
    "Spread grows fivefold": (fivefold, 300, "uneven", 0.9),
    "t(4) errors": (partial(normal, draw=student), 400, "non-normal", 0.75),
    "One category offset by 0.8 sigma": (local_offset, 300, "uneven", 0.9),
    "Predictions unrelated to the target": (no_signal, 200, "uninformative", 0.75),
    "Quantiles, errors 1.45 times": (
        as_quantiles(partial(normal, stretch=1.45)), 200, "over-confident", 0.9,
    ),
    "Quantiles, errors 0.72 times": (
        as_quantiles(partial(normal, stretch=0.72)), 300, "under-confident", 0.9,
    ),
    "Quantiles, shifted 0.45 sd": (
        as_quantiles(partial(normal, shift=0.45)), 200, "under-predicting", 0.9,
    ),
    "Quantiles, spread grows fivefold": (as_quantiles(fivefold), 600, "uneven", 0.85),
    "8-member ensemble, errors 1.45 times": (
        partial(ensemble, stretch=1.45), 200, "over-confident", 0.85,
    ),
}  # fmt: skip
