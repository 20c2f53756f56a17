"""Time and memory of each feature on a small and a large input, through the command and Python.

python -m benchmarks.features [PART OF A NAME]
"""

import sys
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import reportgen
from benchmarks import scenarios
from benchmarks.workloads import (
    GIVEN,
    predictions,
    surface,
    time_module,
    time_run,
    widening,
    write_config,
)

GP = {"gp": {"kind": "gp"}}
FIVE_MODELS = {
    **{name: {"kind": "gp", "kernel": name} for name in ("matern32", "matern52", "rbf")},
    "lines": {"kind": "quantile"},
    "ridge": {"kind": "estimator", "class": "sklearn.linear_model.BayesianRidge"},
}


def quantile(method):
    models = {method: {"kind": "quantile", "method": method}}
    return lambda folder, rows: write_config(folder, [widening(rows, 8, seed=1)], models)


def ensemble(folder, rows):
    case = scenarios.ensemble(np.random.default_rng(1), rows, members=20, stretch=1.3)
    table = pl.DataFrame(case["samples"])
    models = {"members": {"kind": "predictions", "samples": table.columns}}
    return write_config(folder, [table.with_columns(y=case["observed"])], models)


def campaign(folder, rows):
    table = surface(rows, 4, seed=1).with_columns(round=np.arange(rows) // 10)
    keys = {"order": "round", "candidates": "next.csv", "goal": "maximize"}
    config = write_config(folder, [table], GP, validation={"method": "forward"}, **keys)
    surface(10 * rows, 4, seed=2).drop("y").write_csv(folder / "next.csv")
    return config


FEATURES = {
    "Given predictions": (
        lambda f, rows: write_config(f, [predictions(rows, 1)], GIVEN),
        100,
        10_000_000,
    ),
    "Ensemble of 20": (ensemble, 100, 200_000),
    "Excel input": (
        lambda f, rows: write_config(f, [predictions(rows, 1)], GIVEN, "xlsx"),
        100,
        200_000,
    ),
    "Gaussian process": (lambda f, rows: write_config(f, [surface(rows, 6, 1)], GP), 500, 5000),
    "Gaussian process, with refits tried": (
        lambda f, rows: write_config(f, [surface(rows, 6, 1, uneven=True)], GP),
        150,
        1500,
    ),
    "Campaign with candidates": (campaign, 100, 1000),
    "Linear quantiles, with bootstrap bands": (quantile("linear"), 200, 2_000_000),
    "Non-crossing quantiles": (quantile("noncrossing"), 200, 100_000),
    "Spline quantiles": (quantile("spline"), 200, 100_000),
    "Boosted quantiles": (quantile("boosting"), 200, 100_000),
    "10 datasets × 5 models": (
        lambda f, rows: write_config(f, [surface(rows, 4, s) for s in range(10)], FIVE_MODELS),
        50,
        500,
    ),
}


def time_python():
    rng = np.random.default_rng(1)
    forms = {
        "normal": scenarios.normal,
        "normal, over-confident": lambda rng, rows: scenarios.normal(rng, rows, stretch=1.5),
        "quantiles": scenarios.as_quantiles(scenarios.normal),
        "ensemble": scenarios.ensemble,
    }
    for name, scenario in forms.items():
        for rows, repeats in ((100, 20), (1_000_000, 1)):
            case = scenario(rng, rows)
            times = timeit.repeat(
                lambda case=case: reportgen.assess(**case), number=1, repeat=repeats
            )
            print(f"assess, {name}, {rows:,} rows: {1000 * np.median(times):,.0f} ms", flush=True)


def main(wanted=""):
    print("| Feature | Rows | Time | Rows | Time | Memory |")
    for name, (prepare, *sizes) in FEATURES.items():
        if wanted in name:
            cells = []
            for rows in sizes:
                with TemporaryDirectory() as folder:
                    cost = time_run(prepare(Path(folder), rows))
                cells += [f"{rows:,}", f"{cost.seconds:.1f} s"]
            print(f"| {name} | {' | '.join(cells)} | {cost.megabytes:,.0f} MB |", flush=True)
    if wanted in "Python":
        with TemporaryDirectory() as folder:
            config = write_config(Path(folder), [surface(100, 4)], GP)
            time_run(config)
            print(f"--if-changed: {time_run(config, '--if-changed').seconds:.2f} s")
        print(f"--help: {time_module('reportgen', '--help').seconds:.2f} s")
        time_python()


if __name__ == "__main__":
    main(*sys.argv[1:])
