"""Whole reports from public data, checked against what the data itself shows."""

import numpy as np
import polars as pl
import pytest

import reportgen

GP, LINES = {"kind": "gp"}, {"kind": "quantile"}


def run(folder, path, target, models, **keys):
    config = {"datasets": {"d": {"path": str(path), "target": target, **keys}}, "models": models}
    report = reportgen.run(config, folder, ["html"], jobs=1)
    assert (report.results.problems, report.status == "error") == ([], False)
    return report


@pytest.mark.parametrize(
    ("name", "target", "model", "rows"),
    [
        ("alchemist_catalyst.csv", "Output", GP, 22),
        ("alchemist_session.json", "Output", GP, 22),
        ("crossed_barrel.csv", "toughness", LINES, 1800),
        ("reizman_suzuki1.csv", "yld", GP, 96),
        ("edbo_arylation.csv", "yield", LINES, 1728),
        ("ch_activation.xlsx", "Yield /%", GP, 23),
        ("electrosynthesis_semicolon.csv", "Yield", GP, 30),
        ("randhie.csv", "mdvis", LINES, 20_190),
    ],
)
def test_the_reported_coverage_is_that_of_the_exported_predictions(
    real_data, tmp_path, name, target, model, rows
):
    [evaluation] = run(tmp_path, real_data / name, target, {"m": model}).evaluations
    table = pl.read_csv(tmp_path / "predictions" / "d--m.csv")
    if model is GP:
        inside = (table["observed"] - table["mean"]).abs() <= 1.6448536 * table["std"]
    else:
        inside = table["observed"].is_between(table["q0.05"] - 1e-9, table["q0.95"] + 1e-9)
    assert (evaluation.rows, evaluation.metrics["coverage_90"]) == (
        rows,
        pytest.approx(inside.mean()),
    )
    assert evaluation.status != "pass" or evaluation.independent_rows >= 30


def test_conductivity_that_spans_decades_is_told_to_take_logs(real_data, tmp_path):
    target = "Conductivity (measured) (S/cm)"
    [evaluation] = run(tmp_path, real_data / "p3ht.csv", target, {"m": GP}).evaluations
    assert evaluation.verdict == "uneven"
    assert "log" in [action.changes.get("transform") for action in evaluation.actions]


def test_engel_needs_bands_that_widen(real_data, tmp_path):
    constant = {"kind": "estimator", "class": "sklearn.linear_model.BayesianRidge"}
    report = run(
        tmp_path, real_data / "engel.csv", "foodexp", {"lines": LINES, "constant": constant}
    )
    assert report.results.datasets[0].comparison.winner == "lines"
    assert report.evaluations[1].verdict == "uneven"
    slopes = {
        c.level: c.value for c in report.evaluations[0].curves.coefficients if c.term == "income"
    }
    assert [slopes[0.05], slopes[0.95]] == pytest.approx([0.34336106, 0.70906852])


def test_the_hubs_published_scores_are_reproduced(real_data, tmp_path):
    hub = real_data / "flu_hub"
    published = pl.read_csv(hub / "scores.csv")
    models = {
        team: {
            "kind": "hub",
            "path": str(hub / "model-output" / team / "*.csv"),
            "where": {"target": "wk inc flu hosp"},
            "join": {"target_end_date": "date", "location": "location"},
        }
        for team in published["model_id"]
    }
    report = run(tmp_path, hub / "truth.csv", "observation", models)
    ours = [
        [e.metrics[key] for key in ("wis", "coverage_50", "coverage_95")]
        for e in report.evaluations
    ]
    theirs = published["wis", "interval_coverage_50", "interval_coverage_95"].to_numpy()
    assert np.array(ours) == pytest.approx(theirs)
    assert all(evaluation.independent_rows < 32 for evaluation in report.evaluations)
