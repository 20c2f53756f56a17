"""Whole commands on the kinds of work that are easily made slow, each beside its yardstick.

python -m benchmarks.corners [PART OF A NAME]
"""

import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import workloads
from benchmarks.workloads import GIVEN, time_module

REPEATS = 5


def check(path):
    return "reportgen", "check", path, "--target", "y", "--out", path.parent / "out"


def run(config):
    return "reportgen", "run", config, "--out", config.parent / "out"


def backtest(folder):
    path = folder / "backtest.parquet"
    workloads.backtest(10_000).write_parquet(path)
    return check(path), ("benchmarks.peer_scripts", "scores", path)


def many_models(folder):
    table, rng = workloads.predictions(300), np.random.default_rng(1)
    models = {}
    for at in range(20):
        mean, std = (
            table["mean"] + rng.normal(0, at / 30, 300),
            table["std"] * rng.uniform(0.8, 1.8),
        )
        table = table.with_columns(**{f"mean{at}": mean, f"std{at}": std})
        models[f"team {at}"] = {"kind": "predictions", "mean": f"mean{at}", "std": f"std{at}"}
    many = workloads.write_config(folder / "many", [table], models)
    return run(many), run(workloads.write_config(folder / "one", [table], GIVEN))


def many_labels(folder):
    table, rng = workloads.widening(6000, 4), np.random.default_rng(1)
    site = rng.integers(180, size=6000)
    labelled = table.with_columns(
        y=table["y"] + rng.normal(0, 0.5, 180)[site], site=pl.Series([f"s{at}" for at in site])
    )
    labelled.write_csv(folder / "labelled.csv")
    table.write_csv(folder / "plain.csv")
    return check(folder / "labelled.csv"), check(folder / "plain.csv")


def apply(folder):
    config = workloads.write_config(folder / "past", [workloads.predictions(2000)], GIVEN)
    workloads.time_run(config, "--format", "json")
    [correction] = (folder / "past" / "out" / "corrections").iterdir()
    new, out = folder / "new.csv", folder / "out" / "corrected.csv"
    workloads.predictions(1_000_000, seed=1).drop("y").write_csv(new)
    peer = (
        "benchmarks.peer_scripts",
        "conformal",
        folder / "past" / "data0.csv",
        new,
        folder / "peer.csv",
    )
    return ("reportgen", "apply", correction, new, "--out", out), peer


WORK = {
    "A Parquet backtest, 1.2 million rows × 3 models | utilsforecast's five scores": backtest,
    "20 models on 300 rows | One model": many_models,
    "`check` on 6,000 rows with a 180-label category | Without it": many_labels,
    "`apply` on 1 million rows | crepes, with polars to read and write": apply,
}


def timed(folder, command):
    for old in list(folder.rglob("out")):
        if "past" not in old.parts:
            shutil.rmtree(old)
    return time_module(*command).seconds


def main(wanted=""):
    print("| Work | Yardstick | reportgen | Yardstick's time | Ratio of times |")
    for name, prepare in WORK.items():
        if wanted in name:
            with TemporaryDirectory() as place:
                commands = prepare(folder := Path(place))
                times = [[timed(folder, command) for command in commands] for _ in range(REPEATS)]
            ours, theirs = map(median, zip(*times, strict=True))
            print(f"| {name} | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
