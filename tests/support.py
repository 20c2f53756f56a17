"""Small simulated tables and ways to run them, shared by the tests."""

import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from scipy import stats

import reportgen
from reportgen.report.pdf import PdfError, load_renderer

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "reportgen"]
GIVEN = {"kind": "predictions", "mean": "mean", "std": "std"}


def needs(available, what):
    """Skip without an optional tool, except in CI, which installs them all."""
    required = os.environ.get("REPORTGEN_ALL_TESTS")
    return pytest.mark.skipif(not available and not required, reason=f"needs {what}")


def needs_module(name):
    return needs(find_spec(name), name)


def _has_pango():
    with suppress(PdfError):
        return load_renderer()


needs_pango = needs(_has_pango(), "the Pango library")


def bell(rows, mean=0.0, std=1.0):
    """Normal-shaped values in random order, with exactly this mean and standard deviation."""
    z = stats.norm.ppf((np.arange(rows) + 0.5) / rows)
    return mean + std * np.random.default_rng(0).permutation(z / z.std(ddof=1))


def judge_z(z, **keys):
    return reportgen.assess(z, mean=np.zeros(len(z)), std=np.ones(len(z)), **keys)


def finding(evaluation, check):
    return next(finding for finding in evaluation.findings if finding.check == check)


def wave(rows=60, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    return pl.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, noise, rows)})


def forecasts(rows=100, stretch=1.0, shift=0.0):
    x = np.random.default_rng(1).uniform(0, 10, rows)
    y = 3 * x + bell(rows, shift, stretch)
    return pl.DataFrame({"x": x, "y": y, "mean": 3 * x, "std": np.ones(rows)})


def config_for(table, model, validation=None, **dataset):
    models = {"m": model} if "kind" in model else model
    datasets = {"d": {"path": table, "target": "y", **dataset}}
    return {"datasets": datasets, "models": models, "validation": validation or {}}


def evaluate(table, model, validation=None, **dataset):
    return reportgen.run(config_for(table, model, validation, **dataset), jobs=1).evaluations[0]


def held_out(folder, table, model, validation=None, **dataset):
    """The predictions that a run exports."""
    reportgen.run(config_for(table, model, validation, **dataset), folder, ["json"], jobs=1)
    return pl.read_csv(folder / "predictions" / "d--m.csv")


def write_project(folder, table, model=GIVEN, **top):
    table.write_csv(folder / "data.csv")
    path = folder / "lab.yaml"
    path.write_text(yaml.safe_dump(config_for("data.csv", model) | top, sort_keys=False), "utf-8")
    return path


def command(*arguments, cwd=None, env=None):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, env=env
    )
