import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen import InputError
from reportgen.readers.arrays import predictions_from_arrays

VALUES = [1.5, 2.5, 4.0]


@pytest.mark.parametrize(
    "holder",
    [
        tuple,
        np.float32,
        lambda values: np.array(values)[:, None],
        lambda values: pd.Series(values, index=[2, 1, 0], dtype="Float64"),
        pd.DataFrame,
        pl.Series,
        pl.DataFrame,
    ],
)
def test_any_holder_gives_the_same(holder):
    given = predictions_from_arrays(holder(VALUES), mean=holder(VALUES), variance=4)
    assert given.observations.observed.tolist() == given.forecast.mean.tolist() == VALUES
    assert given.forecast.std.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "observed",
    [
        [0, 0, None, float("nan")],
        pd.array([0, 0, None, None], dtype="Int64"),
        pl.Series([0, 0, None, None]),
        np.ma.array([0, 0, 9, 9], mask=[0, 0, 1, 1]),
    ],
)
def test_missing_rows_are_dropped_and_named(observed):
    given = predictions_from_arrays(observed, quantiles={0.9: 1, np.float32(0.1): -1})
    assert given.forecast.levels.tolist() == [0.1, 0.9]
    assert given.forecast.values.tolist() == [[-1, 1], [-1, 1]]
    assert given.dropped[0].rows == [2, 3]


def test_features_groups_and_order():
    days = pd.to_datetime(["1970-01-02", "1970-01-03", None], utc=True)
    given = predictions_from_arrays(
        VALUES,
        samples=[[1, 2], [3, 4], [5, 6]],
        features=pd.DataFrame({"t": VALUES, "base": ["None", "TEA", "TEA"]}),
        groups=["b", "a", "b"],
        order=days,
    )
    assert given.forecast.samples.tolist() == [[1, 2], [3, 4]]
    assert given.observations.features[1].categories == ("None", "TEA")
    assert given.observations.groups.tolist() == [1, 0]
    assert given.observations.order.values.tolist() == [86400, 172800]


@pytest.mark.parametrize(
    ("features", "names"),
    [(VALUES, ["x"]), (np.eye(3, 2), ["x0", "x1"]), (pl.Series("t", VALUES), ["t"])],
)
def test_feature_names(features, names):
    given = predictions_from_arrays(VALUES, mean=0, std=1, features=features)
    assert [feature.name for feature in given.observations.features] == names


@pytest.mark.parametrize(
    ("forecast", "words"),
    [
        ({"std": 1}, "Give one forecast"),
        ({"mean": 0, "std": 1, "variance": 1}, "Give one forecast"),
        ({"mean": [1, 2], "std": 1}, "3 rows, but mean has 2"),
        ({"mean": 0, "std": [1, -1, 1]}, "'std', row 1: -1 is negative"),
        ({"mean": [1, "about 3", 2], "std": 1}, "row 1: 'about 3'"),
        ({"mean": [1, np.inf, 2], "std": 1}, "infinite"),
        ({"mean": np.eye(3), "std": 1}, "shape"),
        ({"mean": np.nan, "std": 1}, "no complete row"),
        ({"quantiles": {90: 1}}, "write 0.9"),
        ({"quantiles": {"low": 1}}, "not a level"),
        ({"quantiles": [1, 2, 3]}, "map levels"),
        ({"samples": np.ones((5, 3))}, "transpose"),
        ({"samples": [[1, 2], [1], [1, 2]]}, "equally long"),
        ({"samples": np.ones((3, 1))}, "2 members"),
    ],
)
def test_refusals(forecast, words):
    with pytest.raises(InputError, match=words):
        predictions_from_arrays(VALUES, **forecast)


def test_the_same_labels_in_another_order_are_refused():
    observed = pd.Series(VALUES, index=[5, 6, 7])
    for keys in ({"mean": observed[::-1], "std": 1}, {"quantiles": {0.1: 0, 0.9: observed[::-1]}}):
        with pytest.raises(InputError, match="same index labels in different orders"):
            predictions_from_arrays(observed, **keys)
    given = predictions_from_arrays(observed, mean=pd.Series(VALUES), std=1)
    assert given.forecast.mean.tolist() == VALUES


@pytest.mark.parametrize("holder", [pd.Series, pd.PeriodIndex])
def test_periods_are_their_first_days(holder):
    weeks = holder(pd.period_range("2026-01-05", periods=3, freq="W"))
    order = predictions_from_arrays([1, 2, 3], mean=0, std=1, order=weeks).observations.order
    assert order.values.tolist() == [
        pd.Timestamp(f"2026-01-{day}").timestamp() for day in (5, 12, 19)
    ]


def test_arrays_may_be_refilled_afterwards():
    observed, mean = np.array(VALUES), np.zeros(3)
    read = predictions_from_arrays(observed, mean=mean, std=1)
    observed[:] = mean[:] = 9
    assert read.observations.observed.tolist() == VALUES
    assert read.forecast.centre.tolist() == [0, 0, 0]
