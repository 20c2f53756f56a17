import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reportgen import GaussianProcess, InputError, LinearQuantiles

pytestmark = pytest.mark.parametrize("model", [GaussianProcess, LinearQuantiles])

HEAT = [1.0, 2, 3, 4, 5, 6, 7]
BASE = ["None", "NA", "KOH", "None", "NA", "KOH", "KOH"]
Y = [1.2, 3.1, 2.8, 4.3, 6.4, 5.9, 7.5]


def centre(model, X, y=Y):
    return model().fit(X, y).predict(X).centre


@pytest.mark.parametrize(
    "wrap",
    [
        np.array,
        pd.Series,
        pl.Series,
        lambda values: np.array(values)[:, None],
        lambda values: pd.DataFrame({"a": values}, index=range(7, 0, -1)),
        lambda values: pl.DataFrame({"a": values}),
    ],
)
def test_every_container_gives_the_same_forecast(model, wrap):
    assert centre(model, wrap(HEAT), wrap(Y)) == pytest.approx(centre(model, HEAT))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).astype({"base": "category", "heat": "Int64"}),
        lambda columns: pl.DataFrame(columns).cast({"base": pl.Categorical}),
    ],
)
def test_text_is_categorical_and_frames_match_by_name(model, frame):
    fitted = model().fit(frame({"heat": HEAT, "base": BASE}), Y)
    forecast = fitted.predict(frame({"base": BASE, "heat": HEAT}))
    assert forecast.centre == pytest.approx(centre(model, list(zip(HEAT, BASE, strict=True))))


def test_dates_are_numbers(model):
    dates = np.arange("2024-01-01", "2024-01-08", dtype="datetime64[D]")
    assert centre(model, dates) == pytest.approx(centre(model, HEAT))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, np.nan, 3], [1, 2, 3], "Column 0 of X is missing at row 1"),
        ([1, 2, 3], [1, 2, np.inf], "infinite"),
        (pl.DataFrame({"base": ["a", None]}), [1, 2], "Column 'base' of X is missing"),
        (pd.DataFrame({"base": ["a", pd.NA]}, dtype="string"), [1, 2], "'base' of X is missing"),
        ([1, "about 3", 3], [1, 2, 3], "about 3"),
        ([[1, 2], [3]], [1, 2], "equally long"),
        (5, [1], "rows by columns"),
        ([1, 2, 3], [1, 2], "X has 3 rows, but y has 2"),
        ([1, 2], [[1, 2], [3, 4]], "one value for each row"),
        ([1, 2, 3], [0.1, 0.1, 0.1], "constant"),
        ([1, 2, 3], np.ma.masked_equal([1, -999, 3], -999), "y is missing at row 1"),
        (np.ma.masked_equal([[1, 2], [3, 0], [5, 7]], 0), [1, 2, 3], "1 of X is missing at row 1"),
        (pd.DataFrame({"a": [1, 2, 3]}), pd.Series([5, 6, 8], [2, 0, 1]), "different orders"),
        ([1], [1], "Too few rows"),
        ([], [], "Too few rows"),
    ],
)
def test_bad_data_is_refused(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model().fit(X, y)


def test_new_rows_need_the_fitted_columns(model):
    with pytest.raises(InputError, match="fit before"):
        model().predict(HEAT)
    fitted = model().fit(pd.DataFrame({"heat": HEAT}), Y)
    with pytest.raises(InputError, match="lacks heat"):
        fitted.predict(pd.DataFrame({"time": HEAT}))
    with pytest.raises(InputError, match="2 columns"):
        fitted.predict([[1, 2]])
    assert len(fitted.predict([])) == 0


def test_scikit_learn_can_clone_it_and_end_a_pipeline_in_it(model):
    changes = {"kernel": "rbf"} if model is GaussianProcess else {"levels": [0.9, 0.5]}
    fitted = model(**changes).fit(HEAT, Y)
    copy = clone(model().set_params(**changes))
    assert repr(copy) == repr(fitted) != repr(model())
    with pytest.raises(InputError, match="fit before"):
        clone(fitted).predict(HEAT)
    X = np.array(HEAT)[:, None]
    piped = make_pipeline(StandardScaler(), copy).fit(X, Y).predict(X)
    assert piped.centre == pytest.approx(fitted.predict(HEAT).centre)
