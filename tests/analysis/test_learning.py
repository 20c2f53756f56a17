import numpy as np
import polars as pl
import pytest

from reportgen.models.learning_plan import LearningPlan
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import evaluate, forecasts, wave


def test_more_data_helps_a_starved_model():
    x = np.random.default_rng(0).uniform(size=(120, 3))
    table = pl.DataFrame(x).with_columns(y=np.sin(6 * x[:, 0]) * np.cos(5 * x[:, 1]) + x[:, 2])
    learning = evaluate(table, {"kind": "gp"}, {"folds": 2}).learning
    assert learning.more_data_helps
    assert learning.points[-1].rmse < learning.points[0].rmse / 2


def test_more_data_does_not_help_a_settled_model():
    model = {"kind": "quantile", "levels": [0.1, 0.5, 0.9]}
    assert evaluate(forecasts(3000)["x", "y"], model).learning.more_data_helps is False


def test_a_campaign_grows_along_its_order_at_the_cost_of_about_one_fit():
    order = np.random.default_rng(0).permutation(400)
    rows = predictions_from_arrays(order, mean=0, std=1, order=order).observations
    fits = [fit for stage in LearningPlan.plan(rows, None, 320, seed=0).stages for fit in stage]
    for train, test in fits:
        assert sorted(train.observed) == list(range(len(train)))
        assert test.observed.min() == 300
    assert sum(len(train) for train, _ in fits) < 1.5 * 400


@pytest.mark.parametrize("keys", [{}, {"test": wave(30, seed=1)}])
def test_without_an_order_the_curve_ends_at_the_evaluations_own_figures(keys):
    evaluation = evaluate(wave(100), {"kind": "gp"}, **keys)
    *earlier, last = evaluation.learning.points
    assert last.rows == (100 if keys else 99) > earlier[-1].rows == 50
    assert (last.rmse, last.std_z) == pytest.approx(
        (evaluation.metrics["rmse"], evaluation.metrics["std_z"])
    )


def test_no_stage_trains_on_a_row_or_group_that_it_predicts():
    rows = predictions_from_arrays(np.arange(90), mean=0, std=1, groups=np.arange(90) // 3)
    plan = LearningPlan.plan(rows.observations, None, 81, seed=0)
    for stage in plan.stages:
        assert sorted(row for _, test in stage for row in test.rows) == list(range(90))
        assert not any(np.isin(train.groups, test.groups).any() for train, test in stage)


def test_a_large_table_is_judged_on_a_sample_that_no_stage_trains_on(monkeypatch):
    monkeypatch.setattr("reportgen.models.learning_plan.MOST_JUDGED", 500)
    rows = predictions_from_arrays(np.arange(3000), mean=0, std=1).observations
    for [(train, test)] in LearningPlan.plan(rows, None, 2400, seed=0).stages:
        assert len(test) == 500
        assert not np.isin(train.rows, test.rows).any()
    model = {"kind": "quantile", "levels": [0.1, 0.5, 0.9]}
    points = evaluate(forecasts(3000)["x", "y"], model).learning.points
    assert [point.rmse for point in points] == pytest.approx([1] * len(points), abs=0.1)


def test_a_gain_that_one_row_makes_is_doubted_with_the_reason():
    def wild_when_starved(X, y, X_new):
        miss = 100 * (len(X) < 40) * (X_new["x"] == wave()["x"][0])
        return {"mean": np.sin(X_new["x"]) + miss, "std": 0.3}

    learning = evaluate(wave(), {"kind": "estimator", "object": wild_when_starved}).learning
    assert learning.more_data_helps is None
    assert learning.gain_interval[0] < 0 < 0.8 < learning.gain
    assert "comes from 1 row" in learning.answer
