import numpy as np
import polars as pl
import pytest

from reportgen.analysis import diagnosis
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import evaluate, wave

LINES = {"kind": "quantile", "levels": [0.05, 0.5, 0.95]}


def test_growing_noise_is_held_less_often_forward_than_in_folds():
    step, noise = np.arange(400), np.random.default_rng(0).normal(size=400)
    table = wave(400).with_columns(step=step, y=noise * np.exp(step / 100))
    coverage = evaluate(table, LINES, order="step", features=["x"]).forward_coverage
    assert coverage.differs
    assert coverage.forward < 0.75 < 0.85 < coverage.k_fold
    forward = evaluate(table, LINES, {"method": "forward"}, order="step", features=["x"])
    assert forward.metrics["coverage_90"] == pytest.approx(coverage.forward, abs=0.02)
    assert forward.forward_coverage is None


def test_a_steady_campaign_is_held_alike():
    table = wave(80).with_columns(step=np.arange(80))
    assert not evaluate(table, {"kind": "gp"}, order="step").forward_coverage.differs


def test_a_real_campaign_that_moves_to_new_ground(real_data):
    table = pl.read_csv(real_data / "p3ht.csv").with_row_index("run")
    keys = {"order": "run", "target": table.columns[-1], "features": table.columns[1:-1]}
    coverage = evaluate(table, {"kind": "gp"}, **keys).forward_coverage
    assert coverage.differs
    assert coverage.k_fold - coverage.forward > 0.15


def test_right_folds_earn_no_pass_if_the_model_holds_less_going_forward():
    rng = np.random.default_rng(1)
    observed, order = rng.normal(size=400), np.arange(400)
    folds, forward = (
        predictions_from_arrays(observed, mean=0, std=std, order=order) for std in (1, 0.6)
    )
    assert diagnosis.evaluate(folds, forward=folds).status == "pass"
    doubted = diagnosis.evaluate(folds, forward=forward)
    assert (doubted.status, doubted.rows_to_settle) == ("inconclusive", None)
