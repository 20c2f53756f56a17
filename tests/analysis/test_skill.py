from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from reportgen.analysis.baselines import baseline_of, featureless_losses, naive_losses
from reportgen.analysis.skill import measure_skill
from reportgen.forecasts import scores
from reportgen.readers.arrays import predictions_from_arrays
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Feature, Observations

MEDIAN = [0.5]
WEEK = 7 * 86_400.0


def squares(horizon=None, step=1.0, is_date=False):
    """One series, 0, 1, 4, 9, ..., at each of some horizons."""
    times = np.tile(np.arange(20.0), len(horizon or [1]))
    return Observations(
        times**2,
        np.arange(len(times)),
        order=Feature("t", step * times, is_date=is_date),
        horizon=horizon and Feature("h", np.repeat(horizon, 20)),
    )


def skill(observed, **keys):
    predictions = predictions_from_arrays(observed, **keys)
    losses = scores.wis(observed, predictions.forecast, scores.levels_of(predictions.forecast))
    return measure_skill(predictions, losses, Dependence.of(predictions.observations))


@pytest.mark.parametrize(
    ("observations", "steps"),
    [
        (squares(), [1]),
        (squares([1.0, 3.0]), [1, 3]),
        (squares([0.0, 2.0]), [1, 3]),
        (squares([7.0, 21.0], WEEK, is_date=True), [1, 3]),
        (squares([7.0, 8.0], WEEK, is_date=True), [7, 8]),
        (squares([0.25], 3600.0, is_date=True), [6]),
    ],
)
def test_the_naive_forecast_is_the_value_a_horizon_earlier(observations, steps):
    last = naive_losses(observations, MEDIAN)[19::20]
    assert last == pytest.approx([19**2 - (19 - step) ** 2 for step in steps])


def test_its_width_comes_from_the_changes_so_far():
    # Two steps before 25 the series stood at 9, after changes of 1, 3 and 5.
    upper = stats.norm.ppf(0.6, 9, np.sqrt(2 * (1 + 9 + 25) / 3))
    losses = naive_losses(squares([2.0]), [0.6])
    assert losses[5] == pytest.approx(2 * 0.6 * (25 - upper))
    assert np.isnan(losses[:4]).all()


def test_later_values_do_not_reach_earlier_forecasts():
    before = squares([2.0])
    after = replace(before, observed=np.where(before.order.values > 10, -1e4, before.observed))
    earlier = [naive_losses(rows, [0.1, 0.9])[4:11] for rows in (before, after)]
    assert earlier[0] == pytest.approx(earlier[1])


def test_a_naive_forecast_of_series_of_any_size_has_no_skill_in_any_row_order():
    rng = np.random.default_rng(0)
    sizes = np.geomspace(1e-3, 1e7, 10)[:, None]
    walks = sizes * (100 + rng.normal(size=(10, 101)).cumsum(axis=1))
    shuffled = rng.permutation(1000)
    series, order = np.divmod(shuffled, 100)
    measured = skill(
        walks[series, order + 1],
        mean=walks[series, order],
        std=sizes[series, 0],
        series=series,
        order=order,
    )
    assert measured.against == "naive"
    assert 0 < measured.value < 0.02


def test_series_count_equally_in_skill():
    rng = np.random.default_rng(0)
    sizes, errors = np.array([[1.0], [1e4]]), np.array([[0.25], [1.0]])
    walks = sizes * rng.normal(size=(2, 2000)).cumsum(axis=1)
    series, order = np.divmod(np.arange(4000), 2000)
    std = (sizes * errors)[series, 0]
    measured = skill(
        walks.ravel(), mean=rng.normal(walks.ravel(), std), std=std, series=series, order=order
    )
    assert measured.value == pytest.approx(0.5, abs=3 * measured.error)
    assert measured.error < 0.02


@pytest.mark.parametrize("order", [np.arange(60.0), np.arange(60.0) // 6])
def test_unrelated_experiments_in_order_keep_the_featureless_baseline(order):
    observed = np.random.default_rng(0).normal(size=60)
    rows = Observations(observed, np.arange(60), order=Feature("round", order))
    assert baseline_of(rows, [0.1, 0.5, 0.9]).kind == "featureless"


@pytest.mark.parametrize("draw", ["normal", "poisson", "lognormal"])
@pytest.mark.parametrize("groups", [None, np.arange(40) // 5])
def test_the_featureless_baseline_never_sees_its_own_row_or_group(draw, groups):
    observed = getattr(np.random.default_rng(0), draw)(size=40).astype(float)
    levels, units = np.array([0.1, 0.5, 0.95]), np.arange(40) if groups is None else groups
    losses = []
    for value, unit in zip(observed, units, strict=True):
        rest = observed[units != unit]
        normal = stats.norm.ppf(levels, rest.mean(), rest.std(ddof=1))
        errors = value - np.array([np.quantile(rest, levels), normal])
        losses.append(2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1))
    rows = Observations(observed, np.arange(40), groups=groups)
    assert featureless_losses(rows, levels) == pytest.approx(min(np.transpose(losses), key=sum))


def last_value_skill(cutoffs_apart, times):
    """Of forecasts that repeat the last value, three steps ahead, in 20 random walks."""
    walks = np.random.default_rng(0).normal(size=(20, len(times))).cumsum(axis=1)
    series, origin, lead = np.indices((20, 40, 3)).reshape(3, -1)
    origin, lead = origin * cutoffs_apart, lead + 1
    labels = {"series": series, "order": times[origin + lead], "horizon": lead}
    return skill(
        walks[series, origin + lead], mean=walks[series, origin], std=np.sqrt(lead), **labels
    )


def test_a_table_that_lacks_the_last_known_value_has_no_naive_baseline():
    assert last_value_skill(14, np.arange(600)).against == "featureless"


@pytest.mark.parametrize(
    "times",
    [
        np.busday_offset("2024-01-01", np.arange(130)),
        np.arange("2010-01", "2021-01", dtype="datetime64[M]").astype("datetime64[D]"),
    ],
    ids=["working days", "months"],
)
def test_weekends_and_uneven_months_are_no_gaps(times):
    measured = last_value_skill(3, times)
    assert measured.against == "naive"
    assert abs(measured.value) < 0.03
