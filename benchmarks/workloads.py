"""Simulated tables for timing, and a stopwatch for whole commands."""

import subprocess
import sys
from typing import NamedTuple

import numpy as np
import polars as pl
import yaml

KERNELS = {name: {"kind": "gp", "kernel": name} for name in ("matern32", "matern52", "rbf")}
LINEAR = {"linear": {"kind": "quantile"}}
GIVEN = {"given": {"kind": "predictions", "mean": "mean", "std": "std"}}
# Runs in a small process of its own, since a child's peak memory starts at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""


def surface(rows, columns, seed=0, uneven=False):
    """A smooth response to three inputs; any others are idle."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(rows, columns))
    noise = (0.05 + 0.5 * x[:, 0] if uneven else 0.2) * rng.normal(size=rows)
    return pl.DataFrame(x).with_columns(y=np.sin(5 * x[:, 0]) + 2 * x[:, 1] * x[:, 2] + noise)


def widening(rows, columns, seed=0):
    """A plane with noise that grows along the first input."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(rows, columns))
    y = x @ rng.normal(size=columns) + (0.3 + x[:, 0]) * rng.normal(size=rows)
    return pl.DataFrame(x).with_columns(y=y)


def predictions(rows, seed=0):
    """Over-confident, so that corrections are tried."""
    rng = np.random.default_rng(seed)
    mean, std = rng.normal(0, 3, rows), rng.uniform(0.5, 1.5, rows)
    return pl.DataFrame({"y": mean + 1.2 * std * rng.normal(size=rows), "mean": mean, "std": std})


def write_config(folder, tables, models, suffix="csv", validation=None, **keys):
    folder.mkdir(parents=True, exist_ok=True)
    datasets = {}
    for number, table in enumerate(tables):
        path = folder / f"data{number}.{suffix}"
        (table.write_csv if suffix == "csv" else table.write_excel)(path)
        datasets[path.stem] = {"path": path.name, "target": "y", **keys}
    config = {"datasets": datasets, "models": models, "validation": validation or {}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "config.yaml"


def time_module(*arguments):
    command = [sys.executable, "-c", STOPWATCH, sys.executable, "-m", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return Cost(*map(float, done.stdout.split()[-2:]))


def time_run(config, *options):
    return time_module("reportgen", "run", config, "--out", config.parent / "out", *options)


def backtest(series, cutoffs=10, horizons=12, seed=0):
    """Nixtla's cross-validation table for three models: right, too narrow, and too wide."""
    rng = np.random.default_rng(seed)
    place, cutoff, lead = np.indices((series, cutoffs, horizons)).reshape(3, -1)
    size, start = (10 ** rng.uniform(0, 3, series))[place], np.datetime64("2025-01-01")
    step = cutoff * horizons + lead + 1
    signal, std = size * (10 + np.sin(step + place)), size * 0.3 * np.sqrt(1 + lead / 4)
    table = {
        "unique_id": pl.Series(place).cast(pl.String),
        "ds": start + step.astype("m8[D]"),
        "cutoff": start + (cutoff * horizons).astype("m8[D]"),
        "y": signal + std * rng.normal(size=len(step)),
    }
    for name, stated in {"ETS": 1.0, "Theta": 0.7, "ARIMA": 1.3}.items():
        table[name] = mean = signal + 0.1 * std * rng.normal(size=len(step))
        for level, reach in {80: 1.2816, 95: 1.96}.items():
            table[f"{name}-lo-{level}"] = mean - reach * stated * std
            table[f"{name}-hi-{level}"] = mean + reach * stated * std
    return pl.DataFrame(table)
