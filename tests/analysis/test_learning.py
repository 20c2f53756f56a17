import numpy as np
import polars as pl

from reportgen.analysis.learning import Growth
from reportgen.data.arrays import predictions_from_arrays
from tests.support import evaluate, forecasts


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
    splits = [split for stage in Growth.plan(rows, seed=0).stages for split in stage]
    for train, test in splits:
        assert sorted(order[train]) == list(range(train.sum()))
        assert order[test].min() == 300
    assert sum(train.sum() for train, _ in splits) < 1.5 * 400
