import numpy as np
import polars as pl
import pytest

from tests.support import GIVEN, bell, evaluate, forecasts, held_out, wave


def test_the_export_of_a_biased_model_is_shifted_as_recommended(tmp_path):
    table = held_out(tmp_path, forecasts(200, stretch=1.5, shift=2), GIVEN)
    assert (table["mean_calibrated"] - table["mean"]).mean() == pytest.approx(2, abs=0.02)
    assert table["std_calibrated"].mean() == pytest.approx(1.5, abs=0.02)


def test_the_export_of_an_uneven_model_follows_the_recommended_feature(tmp_path):
    table = forecasts(600).with_columns(solvent=np.tile(["THF", "DMF"], 300))
    noise = np.column_stack([bell(300, std=0.3), bell(300, std=1.4)]).ravel()
    table = table.with_columns(y=table["mean"] + noise)
    exported = held_out(tmp_path, table, GIVEN, features=["solvent"])
    assert "mean_calibrated" not in exported.columns
    by_solvent = exported["std_calibrated"].to_numpy().reshape(-1, 2).mean(axis=0)
    assert by_solvent == pytest.approx([0.3, 1.4], abs=0.02)


@pytest.mark.parametrize(("x", "warned"), [(1.6, False), (60, True)])
def test_the_next_experiment_is_named_with_any_extrapolation(x, warned):
    candidates = pl.DataFrame({"x": [4.7, x]})
    step = evaluate(wave(), {"kind": "gp"}, candidates=candidates, goal="maximize").next_experiment
    assert step.startswith(f"Next experiment: x = {x}")
    assert ("beyond the data in x" in step) == warned
