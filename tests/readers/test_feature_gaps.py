"""Rows of given predictions that lack a feature."""

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.applying import apply_to_file
from tests.support import GIVEN, config_for


def worse_without(kind, rows=2000, seed=0):
    """Errors are three times as large as stated in the fifth of the rows that lack x."""
    rng = np.random.default_rng(seed)
    mean, gaps = rng.normal(50, 15, rows), rng.random(rows) < 0.2
    x = rng.random(rows) if kind == "numbers" else rng.choice(["Pd", "Ni"], rows)
    y = mean + rng.normal(size=rows) * np.where(gaps, 12, 4)
    return pl.DataFrame(
        {"x": pl.Series(x).set(pl.Series(gaps), None), "y": y, "mean": mean, "std": 4.0}
    )


def assess(table):
    return reportgen.assess(table["y"], mean=table["mean"], std=4, features=table.select("x"))


@pytest.mark.parametrize("kind", ["numbers", "labels"])
def test_they_are_judged_and_found_as_a_place(kind):
    evaluation = assess(worse_without(kind, 300))
    assert (evaluation.rows, evaluation.status, evaluation.dropped) == (300, "fail", [])
    [finding] = [one for one in evaluation.findings if one.check == "local-spread"]
    assert "missing" in finding.regions[0].where[0].category


@pytest.mark.parametrize("kind", ["numbers", "labels"])
def test_a_saved_correction_widens_new_rows_with_such_gaps(kind, tmp_path):
    worse_without(kind).write_csv(tmp_path / "old.csv")
    config = config_for(tmp_path / "old.csv", GIVEN, features=["x"])
    reportgen.run(config, tmp_path / "report", ["json"], jobs=1)
    [saved] = (tmp_path / "report/corrections").iterdir()
    new = worse_without(kind, 100, seed=1)
    new.write_csv(tmp_path / "new.csv")
    apply_to_file(saved, tmp_path / "new.csv", tmp_path / "out.csv")
    out = pl.read_csv(tmp_path / "out.csv")
    upper = out["q0.95_calibrated"].to_numpy()
    sigma = (upper - out["q0.05_calibrated"].to_numpy()) / 3.29
    assert sigma == pytest.approx(np.where(new["x"].is_null(), 12, 4), rel=0.2)
    from_python = reportgen.Correction.load(saved).apply(
        mean=new["mean"], std=4, features=new.select("x")
    )
    assert from_python.quantile(0.95) == pytest.approx(upper)


def test_the_advised_key_can_be_pasted():
    model = GIVEN | {"recalibrate": "scale", "recalibrate_by": "the value of x"}
    report = reportgen.run(config_for(worse_without("numbers"), model, features=["x"]), jobs=1)
    assert report.status == "pass"


def test_an_empty_feature_costs_no_row(load):
    dataset = load("x,y,mean,std\n,1,1,1\n,2,1,1\n", GIVEN, features=["x"])
    assert len(dataset.given["m"].observations) == 2
    assert dataset.given["m"].notes == ("x is empty, so nothing was checked along it.",)
