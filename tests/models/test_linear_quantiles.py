from itertools import product

import numpy as np
import polars as pl
import pytest

from reportgen import InputError, LinearQuantiles
from reportgen.models.quantile.designs import DenseDesign
from reportgen.models.quantile.interior_point import minimise_loss
from reportgen.models.quantile.splines import Splines
from reportgen.rows.observations import Feature
from tests.models.quantile_problems import KINDS, least_joint_loss, least_loss, pinball, problem

LEVELS = [0.02, 0.25, 0.5, 0.9]


def loss(model, X, y):
    return pinball(y, model.predict(X).values, model.levels)


def corners(low, high):
    return np.array(list(product(*({*ends} for ends in zip(low, high, strict=True)))))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "seeds"), [(3, 2), (12, 3), (200, 4), (2600, 1)])
def test_the_loss_is_that_of_linear_programming(kind, rows, seeds):
    for seed in range(seeds):
        X, y = problem(kind, rows, seed)
        least = [least_loss(X, y, level) for level in LEVELS]
        assert loss(LinearQuantiles(LEVELS).fit(X, y), X, y) == pytest.approx(least, 1e-8, 1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [1e9, 1e-6])
def test_fits_scale_with_units(kind, factor):
    X, y = problem(kind, 150, seed=1)
    plain = LinearQuantiles(LEVELS).fit(X, y).predict(X).values
    X = X * np.geomspace(1e6, 1e-9, X.shape[1]) + 1.7e9 * np.eye(1, X.shape[1])
    other = LinearQuantiles(LEVELS).fit(X, y * factor).predict(X).values
    assert other / factor == pytest.approx(plain, abs=1e-6 * y.std())


def test_a_wild_outlier_changes_nothing():
    X, y = problem("plain", 101, seed=0)
    fits = [LinearQuantiles([0.5]).fit(X, [wild, *y[1:]]).coefficients for wild in (1e3, 1e12)]
    assert fits[0] == pytest.approx(fits[1], abs=1e-8)


def test_engel_matches_r_quantreg(real_data):
    engel = pl.read_csv(real_data / "engel.csv")
    model = LinearQuantiles([0.05, 0.25, 0.5, 0.75, 0.95]).fit(engel["income"], engel["foodexp"])
    intercepts, slopes = model.coefficients.T
    expected = [124.8800408, 95.4835396, 81.4822474, 62.3965855, 64.1039632]
    assert intercepts == pytest.approx(expected, abs=1e-7)
    expected = [0.34336106, 0.47410321, 0.56018055, 0.64401414, 0.70906852]
    assert slopes == pytest.approx(expected, abs=1e-8)


def test_survey_counts_are_solved_exactly(real_data):
    survey = pl.read_csv(real_data / "randhie.csv", infer_schema_length=None)
    X, y = survey.drop("mdvis").to_numpy(), survey["mdvis"].to_numpy()
    model = LinearQuantiles([0.1, 0.75]).fit(X, y)
    assert np.abs(model.predict(X).values[:, 0]).max() < 1e-10
    assert loss(model, X, y)[1] == pytest.approx(least_loss(X, y, 0.75), rel=1e-8)


def test_an_unseen_category_lies_among_the_others():
    X, y = ["a", "b"] * 30, np.tile([10, 20], 30) + np.linspace(-1, 1, 60)
    low, high = LinearQuantiles([0.1, 0.9]).fit(X, y).predict(["c"]).values[0]
    assert 13 < low < high < 17


def test_without_columns_the_fit_is_the_sample_quantile():
    model = LinearQuantiles([0.5]).fit(np.empty((5, 0)), [1, 2, 3, 10, 20])
    assert model.coefficients == pytest.approx(np.array([[3]]))


@pytest.mark.parametrize(
    ("levels", "message"),
    [([90], "write 0.9"), ([0], "between"), ([], "list"), (0.5, "list")],
)
def test_bad_levels_are_refused(levels, message):
    with pytest.raises(InputError, match=message):
        LinearQuantiles(levels)


@pytest.mark.parametrize(
    ("kind", "rows", "widening"), [*product(KINDS, [10, 80], [0, 2]), ("uneven", 2600, 1)]
)
def test_the_joint_fit_is_the_best_that_cannot_cross(kind, rows, widening):
    X, y = problem(kind, rows, seed=11)
    margin = widening * np.ptp(X, axis=0)
    bounds = X.min(axis=0) - margin, X.max(axis=0) + margin
    model = LinearQuantiles(LEVELS, noncrossing=True).fit(X, y, bounds if widening else None)
    least = least_joint_loss(X, y, LEVELS, corners(*bounds))
    assert loss(model, X, y).sum() == pytest.approx(least, rel=1e-8, abs=1e-9)
    assert not model.predict(corners(*bounds)).crossings().any()


def test_fits_that_do_not_cross_are_left_alone():
    X, y = problem("plain", 500, seed=11)
    joint, separate = (LinearQuantiles([0.1, 0.9], flag).fit(X, y) for flag in (True, False))
    assert (joint.coefficients == separate.coefficients).all()


@pytest.mark.parametrize("numbers", [0, 2])
def test_many_categories_reach_the_least_loss(numbers):
    random = np.random.default_rng(0)
    codes, X = random.integers(0, 40, 200), random.normal(size=(200, numbers))
    X[:, :1] = codes[:, None] % 3  # A property of the category, and so collinear with it.
    y = np.round(random.normal(size=40)[codes] + X.sum(axis=1) + random.standard_t(3, 200), 1)
    labelled = [[f"c{code}", *row] for code, row in zip(codes, X, strict=True)]
    one_hot = np.hstack([np.eye(40)[codes], X])
    fast, plain = (loss(LinearQuantiles(LEVELS).fit(x, y), x, y) for x in (labelled, one_hot))
    assert fast == pytest.approx(plain, rel=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_merging_the_far_rows_of_a_tall_table_changes_nothing(kind):
    X, y = problem(kind, 25_000, seed=2)
    design, levels = np.column_stack([np.ones(len(y)), X]), np.array([0.1, 0.6])
    on_all_rows = minimise_loss(DenseDesign(design), np.tile(y, (2, 1)), levels[:, None], gap=1e-7)
    least = pinball(y, design @ on_all_rows.T, levels)
    assert loss(LinearQuantiles(levels).fit(X, y), X, y) == pytest.approx(least, rel=1e-8)


@pytest.mark.parametrize("digits", [0, 9])
def test_a_wide_table_reaches_the_least_loss(digits):
    random = np.random.default_rng(0)
    X = random.exponential(size=(400, 50))
    y = np.round(X[:, 0] * np.exp(random.normal(size=400)), digits)
    least = [least_loss(X, y, level) for level in LEVELS]
    assert loss(LinearQuantiles(LEVELS).fit(X, y), X, y) == pytest.approx(least, rel=1e-8)


def test_splines_span_what_quadratic_b_splines_do():
    from sklearn.preprocessing import SplineTransformer

    x, new = np.random.default_rng(0).exponential(size=300), np.linspace(-3, 12, 50)
    splines = Splines.learn((Feature("x", x),))
    theirs = SplineTransformer(degree=2, knots=splines.knots[0][:, None], extrapolation="linear")
    expected = theirs.fit(x[:, None]).transform(new[:, None])
    ours = np.column_stack([np.ones(50), splines.matrix((Feature("x", new),))])
    assert ours.shape == expected.shape
    assert ours @ np.linalg.lstsq(ours, expected)[0] == pytest.approx(expected, abs=1e-9)


def test_a_fit_that_is_refused_leaves_the_earlier_one_whole():
    model = LinearQuantiles([0.5]).fit(["low", "high"] * 3, [1, 9] * 3)
    with pytest.raises(InputError, match="constant"):
        model.fit(["high", "low"] * 3, [5] * 6)
    assert model.predict(["low", "high"]).values.ravel() == pytest.approx([1, 9])
