"""The forms in which a table states a forecast."""

import numpy as np
import pytest
from scipy import stats

from reportgen import InputError
from reportgen.readers.arrays import forecast_from_keywords, predictions_from_arrays

TABLE = {"y": [1, 2, 3], "a": [2.0, None, 5.0], "b": [0.5, 1.0, 4.0]}


def model(**keys):
    return {"kind": "predictions", **keys}


@pytest.mark.parametrize(
    ("stated", "mean", "variance"),
    [
        ({"family": "t", "df": 4, "loc": "a", "scale": "b"}, 2, 0.5),
        (
            {"family": "log-normal", "meanlog": "a", "sdlog": "b"},
            np.e**2.125,
            np.expm1(0.25) * np.e**4.25,
        ),
        ({"family": "gamma", "shape": "a", "rate": "b"}, 4, 8),
        ({"family": "gamma", "a": "a", "scale": "b"}, 1, 0.5),
        ({"family": "Poisson", "mu": "a"}, 2, 2),
        ({"family": "negative binomial", "mean": "a", "size": "b"}, 2, 10),
        ({"family": "nbinom", "mean": "a", "alpha": "b"}, 2, 4),
    ],
)
def test_distributions_have_their_textbook_moments(load, stated, mean, variance):
    given = load(TABLE, model(distribution=stated)).given["m"]
    assert given.observations.rows.tolist() == [2, 4]
    moments = given.forecast.family.stats(**given.forecast.parameters)
    assert [one[0] for one in moments] == pytest.approx([mean, variance])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"distribution": {"family": "nbinom", "n": "a", "p": "b"}}, "row 4: .*p = 4"),
        ({"distribution": {"family": "gama", "a": "a"}}, "Did you mean 'gamma'"),
        ({"distribution": {"family": "lognorm", "loc": "a", "scale": "b"}}, "meanlog, sdlog"),
        ({"mean": "a", "std": "1e-200"}, "rows 2 and 4: .*too small"),
        ({"interval": {"half_width": "b", "level": 0.9}}, "needs `mean`"),
    ],
)
def test_refusals(load, keys, words):
    with pytest.raises(InputError, match=words):
        load(TABLE, model(**keys))


def test_numbers_and_half_widths(load):
    assert load(TABLE, model(mean=0, std="b")).given["m"].forecast.mean.tolist() == [0, 0, 0]
    interval = model(mean="a", interval={"half_width": "b", "level": 0.8})
    assert load(TABLE, interval).given["m"].forecast.values.tolist() == [[1.5, 2.5], [1, 9]]


def test_infinite_ends_hold_their_rows(load):
    interval = model(interval={"lower": "a", "upper": "b", "level": 0.9})
    given = load("y,a,b\n0,-1,1\n-50,-inf,1\n70,-Inf,Inf\n", interval).given["m"]
    (low, high), observed = given.forecast.values.T, given.observations.observed
    assert given.forecast.is_finite() and np.all((low < observed) & (observed < high))
    assert "rows 3 and 4" in given.notes[0]
    with pytest.raises(InputError, match="wrong side"):
        load("y,a,b\n0,inf,1\n", interval)


def test_arrays_carry_their_labels_and_masks():
    features = np.ma.masked_equal([[1, 2], [3, -9], [5, 6], [7, 8]], -9)
    given = predictions_from_arrays(
        [1, 2, 3, 4],
        distribution=stats.t(4, [1, 2, 3, np.nan], scale=2),
        features=features,
        series=list("abba"),
        horizon=[1, 2, 3, 4],
        bounds=(0, None),
        resolution=0.5,
    )
    rows = given.observations
    assert (rows.rows.tolist(), rows.horizon.values.tolist()) == ([0, 1, 2], [1, 2, 3])
    assert (rows.bounds, rows.resolution, rows.series.categories) == ((0, np.inf), 0.5, ("a", "b"))
    assert rows.features[1].gaps.tolist() == [False, True, False]
    assert given.forecast.centre.tolist() == [1, 2, 3]


def test_a_shape_may_be_infinite():
    forecast = forecast_from_keywords({"distribution": stats.truncnorm(0, np.inf)})
    assert forecast.quantile(0.5) == pytest.approx(stats.norm.ppf(0.75))


def test_forecast_keywords():
    assert forecast_from_keywords({"lower": [1, 2], "upper": 3, "level": 0.5}).levels.tolist() == [
        0.25,
        0.75,
    ]
    for keywords, words in [
        ({"mean": [1, None], "std": 1}, "row 1: mean is missing"),
        ({"mean": [1], "sdt": 1}, "Did you mean 'std'"),
        ({"lower": [1], "upper": [2]}, "level=0.9"),
    ]:
        with pytest.raises(InputError, match=words):
            forecast_from_keywords(keywords)
