"""Time and memory of each feature on a small and a large input, through the command and Python.

python -m benchmarks.features [PART OF A NAME]

The command writes HTML and PDF. Python is timed with its libraries loaded and, unless the feature
is about files, writes none.
"""

import gzip
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import stats
from sklearn.linear_model import BayesianRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from benchmarks import scenarios, workloads
from benchmarks.loops import milliseconds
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
TEAMS, DAYS = 40, 100


class Job(NamedTuple):
    """Either is None where it is not timed."""

    command: tuple | None
    python: Callable | None = None


def by_command(config, python=None):
    return Job(("run", config, "--out", config.parent / "out"), python)


def both_ways(config):
    return by_command(config, partial(reportgen.run, config))


def given(folder, rows, suffix="csv"):
    return by_command(write_config(folder, [predictions(rows, 1)], GIVEN, suffix))


def ensemble(folder, rows):
    case = scenarios.ensemble(np.random.default_rng(1), rows, members=20, stretch=1.3)
    table = pl.DataFrame(case["samples"])
    models = {"members": {"kind": "predictions", "samples": table.columns}}
    return by_command(write_config(folder, [table.with_columns(y=case["observed"])], models))


def process(folder, rows, columns=6, uneven=False):
    return by_command(write_config(folder, [surface(rows, columns, 1, uneven)], GP))


def campaign(folder, rows):
    table = surface(rows, 4, seed=1).with_columns(round=np.arange(rows) // 10)
    keys = {"order": "round", "candidates": "next.csv", "goal": "maximize"}
    surface(10 * rows, 4, seed=2).drop("y").write_csv(folder / "next.csv")
    return by_command(write_config(folder, [table], GP, validation={"method": "forward"}, **keys))


def quantile(folder, rows, columns=8, **keys):
    models = {"quantiles": {"kind": "quantile", **keys}}
    return by_command(write_config(folder, [widening(rows, columns, seed=1)], models))


def many_datasets(folder, rows):
    return by_command(write_config(folder, [surface(rows, 4, s) for s in range(10)], FIVE_MODELS))


def backtest(folder, rows):
    table = workloads.backtest(rows // 120, seed=1).with_columns(
        lead=(pl.col("ds") - pl.col("cutoff")).dt.total_days()
    )
    ends = {"lower": "Theta-lo-80", "upper": "Theta-hi-80"}
    labels = {"order": "ds", "series": "unique_id", "horizon": "lead"}
    models = {"Theta": {"kind": "predictions", "interval": {**ends, "level": 0.8}}}
    columns = {key: table[name] for key, name in (ends | labels).items()}
    return by_command(
        write_config(folder, [table], models, features=[], **labels),
        partial(reportgen.assess, table["y"], level=0.8, **columns),
    )


def least_squares(X, y, X_new):
    design, new = (np.column_stack([np.ones(len(table)), table]) for table in (X, X_new))
    line = np.linalg.lstsq(design, y)[0]
    return {"mean": new @ line, "std": np.std(y - design @ line)}


def own_model(folder, rows, model):
    datasets = {"data": {"path": widening(rows, 8, seed=1), "target": "y"}}
    return Job(None, partial(reportgen.run, {"datasets": datasets, "models": {"own": model}}))


def lightgbm(folder, rows):
    keys = {"class": "lightgbm.LGBMRegressor", "params": {"objective": "quantile"}}
    models = {"lgbm": {"kind": "estimator", **keys}}
    return both_ways(write_config(folder, [widening(rows, 8, seed=1)], models))


def parametric(folder, rows):
    table = predictions(rows, 1).with_columns(df=np.random.default_rng(1).uniform(3, 30, rows))
    keys = {"family": "t", "df": "df", "loc": "mean", "scale": "std"}
    frozen = stats.t(*table.select("df", "mean", "std").to_numpy().T)
    return by_command(
        write_config(folder, [table], {"t": {"kind": "predictions", "distribution": keys}}),
        partial(reportgen.assess, table["y"], distribution=frozen),
    )


def bounded(folder, rows):
    table = predictions(rows, 1).with_columns(y=(2 * pl.col("y").clip(-4, 4)).round() / 2)
    keys = {"bounds": [-4, 4], "resolution": 0.5}
    return by_command(
        write_config(folder, [table], GIVEN, **keys),
        partial(reportgen.assess, table["y"], mean=table["mean"], std=table["std"], **keys),
    )


def teams(folder, rows):
    table = predictions(rows // TEAMS, 1).with_row_index("case")
    rng = np.random.default_rng(1)
    stacked = pl.concat(
        table.with_columns(
            team=pl.lit(f"team {at}"),
            mean=table["mean"] + rng.normal(0, at / TEAMS, len(table)),
            std=table["std"] * rng.uniform(0.8, 1.8),
        )
        for at in range(TEAMS)
    )
    models = {"teams": GIVEN["given"] | {"by": "team"}}
    return both_ways(write_config(folder, [stacked], models, id="case"))


def applying(folder, rows):
    past, new = predictions(2000, 1), predictions(rows, 2).drop("y")
    reportgen.run(write_config(folder, [past], GIVEN), folder / "out", ["json"])
    [saved] = (folder / "out" / "corrections").iterdir()
    new.write_csv(folder / "new.csv")
    return Job(
        ("apply", saved, folder / "new.csv", "--out", folder / "corrected.csv"),
        lambda: reportgen.Correction.load(saved).apply(**new.to_dict()).quantile(0.95),
    )


def saving(folder, rows):
    evaluation = reportgen.assess(**scenarios.normal(np.random.default_rng(1), rows, stretch=1.3))
    return Job(None, partial(evaluation.save, folder / "report.pdf"))


def several_targets(folder, rows):
    tables = [surface(rows, 4, seed) for seed in range(5)]
    noisy = {f"y{at}": tables[0]["y"] + one["y"].shuffle(at) for at, one in enumerate(tables)}
    table = tables[0].drop("y").with_columns(**noisy)
    return both_ways(write_config(folder, [table], GP, target=list(noisy)))


def outcomes_apart(folder, rows):
    table = predictions(rows, 1).with_columns(key=pl.format("case {}", pl.row_index()))
    seen = table.select("key", "y").sample(fraction=0.9, shuffle=True, seed=1)
    seen.write_parquet(folder / "seen.parquet")
    outcomes = {"path": "seen.parquet", "join": {"key": "key"}}
    return both_ways(write_config(folder, [table.drop("y")], GIVEN, outcomes=outcomes))


def gzip_folder(folder, rows):
    (folder / "days").mkdir()
    for day, part in enumerate(predictions(rows, 1).iter_slices(rows // DAYS)):
        packed = gzip.compress(part.write_csv().encode(), compresslevel=1)
        (folder / "days" / f"{day:03}.csv.gz").write_bytes(packed)
    return both_ways(write_config(folder, [predictions(1)], GIVEN, path="days"))


PIPELINE = make_pipeline(StandardScaler(), BayesianRidge())
PERCENTILES = [level / 100 for level in range(1, 100)]
# How to prepare each, then its small and its large number of rows.
FEATURES = {
    "Given predictions": (given, 100, 10_000_000),
    "Ensemble of 20": (ensemble, 100, 200_000),
    "Student-t distribution": (parametric, 100, 200_000),
    "Bounds and resolution": (bounded, 100, 1_000_000),
    "Backtest with series and horizons": (backtest, 600, 1_200_000),
    f"{TEAMS} teams, with `by`": (teams, 2000, 200_000),
    "Excel input": (partial(given, suffix="xlsx"), 100, 200_000),
    "Outcomes in another table": (outcomes_apart, 100, 1_000_000),
    f"A folder of {DAYS} gzip files": (gzip_folder, 1000, 1_000_000),
    "`apply` and `Correction.apply`": (applying, 100, 1_000_000),
    "`evaluation.save` to PDF": (saving, 100, 1_000_000),
    "Gaussian process": (process, 500, 5000),
    "Gaussian process, with refits tried": (partial(process, uneven=True), 150, 1500),
    "Gaussian process, 500 features": (partial(process, columns=500), 300),
    "Campaign with candidates": (campaign, 100, 1000),
    "Five targets, Gaussian process": (several_targets, 60, 600),
    "Linear quantiles, with bootstrap bands": (quantile, 200, 2_000_000),
    "Linear quantiles, 500 features": (partial(quantile, columns=500), 300, 6000),
    "Non-crossing quantiles": (partial(quantile, method="noncrossing"), 200, 100_000),
    "99 non-crossing levels": (partial(quantile, method="noncrossing", levels=PERCENTILES), 2000),
    "Spline quantiles": (partial(quantile, method="spline"), 200, 100_000),
    "Boosted quantiles": (partial(quantile, method="boosting"), 200, 100_000),
    "Own object: a pipeline": (partial(own_model, model=PIPELINE), 200, 100_000),
    "Own function": (partial(own_model, model=least_squares), 200, 100_000),
    "LightGBM quantiles, from a config": (lightgbm, 200, 20_000),
    "10 datasets × 5 models": (many_datasets, 50, 500),
}


def time_feature(prepare, rows):
    """A row of the table."""
    command = memory = python = ""
    with TemporaryDirectory() as folder:
        job = prepare(Path(folder), rows)
        if job.command:
            cost = time_module("reportgen", *job.command)
            command, memory = f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB"
        if job.python:
            python = f"{timeit.timeit(job.python, 'gc.enable()', number=1):.2f} s"
    return f"{rows:,} | {command} | {memory} | {python}"


def load_libraries():
    with TemporaryDirectory() as folder:
        saving(Path(folder), 100).python()
        own_model(Path(folder), 100, PIPELINE).python()


def time_assess():
    rng = np.random.default_rng(1)
    forms = {
        "normal": scenarios.normal,
        "normal, over-confident": lambda rng, rows: scenarios.normal(rng, rows, stretch=1.5),
        "quantiles": scenarios.as_quantiles(scenarios.normal),
        "ensemble": scenarios.ensemble,
    }
    for name, scenario in forms.items():
        seconds = milliseconds(scenario(rng, 1_000_000)) / 1000
        print(f"assess, {name}, 1,000,000 rows: {seconds:.2f} s", flush=True)


def main(wanted=""):
    load_libraries()
    print("| Feature | Rows | Command | Its memory | Python |")
    for name, (prepare, *sizes) in FEATURES.items():
        for rows in sizes if wanted in name else ():
            print(f"| {name} | {time_feature(prepare, rows)} |", flush=True)
    if wanted in "assess":
        with TemporaryDirectory() as folder:
            config = write_config(Path(folder), [surface(100, 4)], GP)
            time_run(config)
            print(f"--if-changed: {time_run(config, '--if-changed').seconds:.2f} s")
        print(f"--help: {time_module('reportgen', '--help').seconds:.2f} s")
        time_assess()


if __name__ == "__main__":
    main(*sys.argv[1:])
