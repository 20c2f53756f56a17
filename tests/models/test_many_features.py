import numpy as np
import polars as pl
import pytest

import reportgen
from tests.support import evaluate


def wide(rows, features):
    random = np.random.default_rng(0)
    table = pl.DataFrame({f"x{at}": random.normal(size=rows) for at in range(features)})
    return table.with_columns(y=9 * table[:, -2] + random.normal(size=rows))


def test_curves_follow_the_one_feature_that_matters():
    model = {"kind": "quantile", "levels": [0.25, 0.75]}
    assert evaluate(wide(400, 120), model, {"folds": 2}).curves.along == "x118"


def test_too_many_splines_are_refused_with_a_way_out():
    with pytest.raises(reportgen.InputError, match=r"limited to 250 features.*method: boosting"):
        evaluate(wide(300, 251), {"kind": "quantile", "method": "spline"})


def test_a_wiggle_is_found_among_many_inputs_and_rows():
    random = np.random.default_rng(0)
    X = random.uniform(size=(900, 25))
    y = np.sin(30 * X[:, 7]) + random.normal(0, 0.3, 900)
    forecast = reportgen.GaussianProcess().fit(X[:650], y[:650]).predict(X[650:])
    assert np.std(y[650:] - forecast.mean) < 0.4
