"""No figure hangs on the order of the rows, nor on the seed where leave-one-out is cheap."""

import numpy as np
import pytest

from reportgen.readers.arrays import predictions_from_arrays
from reportgen.rows.splits import content_order
from tests.support import evaluate, wave

FOREST = {"class": "sklearn.ensemble.RandomForestRegressor", "params": {"n_estimators": 5}}


def figures(evaluation):
    return [evaluation.metrics["wis"], *(point.rmse for point in evaluation.learning.points)]


@pytest.mark.parametrize(
    "model", [{"kind": "gp", "recalibrate": "scale"}, {"kind": "estimator", **FOREST}]
)
@pytest.mark.parametrize("keys", [{}, {"group": "batch"}])
def test_the_order_of_the_rows_changes_nothing(model, keys):
    table = wave(48).with_columns(x=wave(48)["x"].round(1), batch=np.arange(48) % 24)
    first, second = (
        figures(evaluate(version, model, {"folds": 3}, features=["x"], **keys))
        for version in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    assert first == pytest.approx(second)


@pytest.mark.parametrize("model", [{"kind": "gp", "recalibrate": "scale"}, {"kind": "quantile"}])
def test_the_seed_changes_no_score_on_a_small_table(model):
    first, second = (evaluate(wave(30), model, {"seed": seed}) for seed in (1, 2))
    assert first.metrics["wis"] == second.metrics["wis"]


def test_rows_are_sorted_by_their_inputs_and_then_their_measurements():
    a, b, y = np.random.default_rng(0).integers(0, 4, (3, 200))
    rows = predictions_from_arrays(y, mean=0, std=1, features={"b": b, "a": a}).observations
    order = content_order(rows)
    assert list(zip(a[order], b[order], y[order], strict=True)) == sorted(zip(a, b, y, strict=True))
