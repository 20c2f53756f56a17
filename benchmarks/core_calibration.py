"""Simulate how well the cores state their own uncertainty.

python -m benchmarks.core_calibration [--trials N]

Prints Std(z) of the Gaussian process on fresh rows, with and without priors, and how often the
bootstrap's 95% intervals hold the true quantile coefficients.
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from reportgen import GaussianProcess
from reportgen.models.quantile.bootstrap import bootstrap_coefficients

# Each takes one argument for each input, uniform from 0 to 1.
FUNCTIONS = [
    (1, lambda a: np.sin(6 * a)),
    (1, lambda a: (6 * a - 2) ** 2 * np.sin(12 * a - 4)),
    (2, lambda a, b: (15 * b - 29 * a**2 + 43 * a - 17) ** 2 + 10 * np.cos(15 * a - 5)),
    (2, lambda a, b: np.tanh(10 * (a - b))),
    (3, lambda a, b, _: np.sin(5 * a) + b**2),
    (3, lambda a, b, c: np.sin(6 * a) * (1 + (6 * c - 3) ** 4 / 10) + 7 * np.sin(6 * b) ** 2),
    (4, lambda *x: np.exp(-4 * ((np.array(x) - 0.4) ** 2).sum(axis=0))),
    (5, lambda *x: np.dot([3, 2, 1, 0.5, 0], x)),
    (6, lambda *x: np.sin(np.dot([3, 2, 2, 1, 1, 0], x)) + x[5]),
    (8, lambda *x: np.exp(np.dot(np.linspace(1, 0, 8), x))),
    (10, lambda a, b, c, d, e, *_: np.sin(3 * a * b) + 2 * (c - 0.5) ** 2 + d + e / 2),
    (10, lambda a, b, *_: np.sin(4 * a) + b),
]
# As multiples of the function's standard deviation.
NOISES = (0.02, 0.1, 0.3, 0.7, 3)
FRESH_ROWS = 200

LEVELS = np.array([0.1, 0.5, 0.9])
# Rows, columns, and groups (None for independent rows).
REGRESSIONS = [(50, 1, None), (235, 1, None), (600, 2, 10), (2000, 3, 100), (20_000, 10, None)]


def fresh_z(rows: int, priors: bool, trials: int) -> str:
    random, spreads, covered = np.random.default_rng(rows), [], []
    for (inputs, function), noise, _ in product(FUNCTIONS, NOISES, range(trials)):
        X = random.uniform(size=(rows + FRESH_ROWS, inputs))
        signal = function(*X.T)
        y = signal / signal.std() + noise * random.normal(size=len(X))
        forecast = GaussianProcess(priors=priors).fit(X[:rows], y[:rows]).predict(X[rows:])
        z = (y[rows:] - forecast.mean) / forecast.std
        spreads.append(z.std(ddof=1))
        covered.append(np.mean(np.abs(z) < ndtri(0.975)))
    low, median, high = np.quantile(spreads, [0.1, 0.5, 0.9])
    return f"median Std(z) {median:.2f} ({low:.2f} to {high:.2f}), 95% hold {np.mean(covered):.1%}"


def bootstrap_coverage(rows: int, columns: int, groups: int | None, trials: int) -> str:
    random, covered = np.random.default_rng(rows), []
    truth = np.ones((len(LEVELS), 1 + columns))
    truth[:, :2] += ndtri(LEVELS)[:, None]
    for trial in range(trials):
        X, noise = random.uniform(size=(rows, columns)), random.normal(size=rows)
        labels = None
        if groups:
            labels = np.arange(rows) % groups
            noise = 0.8 * noise + 0.6 * random.normal(size=groups)[labels]
        y = 1 + X.sum(axis=1) + (1 + X[:, 0]) * noise
        replicates = bootstrap_coefficients(X, y, LEVELS, labels, seed=trial)
        low, high = np.quantile(replicates, [0.025, 0.975], axis=0, method="weibull")
        covered.append((low <= truth) & (truth <= high))
    shares = np.mean(covered, axis=0)
    return f"intercepts {shares[:, 0].mean():.1%}, slopes {shares[:, 1:].mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    with threadpool_limits(1):
        for rows, priors in product((10, 20, 40, 100), (True, False)):
            result = fresh_z(rows, priors, max(1, trials // len(FUNCTIONS) // len(NOISES)))
            print(f"Gaussian process, {rows} rows, priors={priors}: {result}", flush=True)
        for rows, columns, groups in REGRESSIONS:
            result = bootstrap_coverage(rows, columns, groups, trials)
            print(f"Bootstrap, {rows:,} x {columns}, groups={groups}: {result}", flush=True)


if __name__ == "__main__":
    main()
