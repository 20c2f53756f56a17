"""Along an order, what is advised must serve the rows that come next."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import reportgen
from benchmarks import advice, backtest
from reportgen.config.model_base import ModelBase
from reportgen.corrections import learn
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import bell

DEMAND = Path(__file__).parents[2] / "configs" / "data" / "simulated_demand.csv"


def learnt(method, observed, **keywords):
    seen = predictions_from_arrays(observed, mean=0, std=1, **keywords)
    return learn(ModelBase(recalibrate=method), seen.observations, seen.forecast)


def slow_errors(seed, series, steps, correlation=0.9):
    shocks = np.random.default_rng(seed).normal(size=(series, 50 + steps))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks)[:, 50:]


def next_prediction(method, errors):
    return learnt(method, errors, order=np.arange(len(errors))).apply(mean=0, std=1)


@pytest.mark.parametrize("method", ["shift-scale", "adaptive"])
def test_wandering_errors_seldom_teach_a_shift(method):
    shifts = [next_prediction(method, errors).quantile(0.5) for errors in slow_errors(0, 40, 100)]
    assert np.mean(np.abs(shifts) > 0.25) <= 0.15


def test_runs_within_series_teach_less_than_lasting_offsets_of_the_same_size():
    series, order = np.indices((20, 30)).reshape(2, -1)
    runs = slow_errors(1, 20, 30)
    offsets = runs.mean(axis=1, keepdims=True) + runs.std(axis=1).mean() * bell(600).reshape(20, 30)

    def spread_of_shifts(errors):
        correction = learnt("adaptive", errors.ravel(), series=series, order=order)
        return correction.apply(mean=np.zeros(20), std=1, series=np.arange(20)).quantile(0.5).std()

    assert spread_of_shifts(runs) < 0.2 * spread_of_shifts(offsets)


def test_a_gross_shift_is_made_however_slow_the_errors():
    shifts = [next_prediction("shift-scale", 4 + one).mean for one in slow_errors(2, 20, 40, 0.95)]
    assert np.mean(np.array(shifts) > 2) >= 0.9


def test_a_drift_takes_a_shift_back_but_never_adds_to_it():
    rising = np.linspace(0, 2, 400)
    assert abs(next_prediction("shift-scale", bell(400) + rising[::-1]).mean[0]) < 0.3
    assert 0.3 < next_prediction("shift-scale", bell(400) + rising / 2).mean[0] < 0.85


@pytest.mark.parametrize("name", ["wandering, biased", "wandering, over-confident"])
def test_a_lasting_fault_under_wandering_errors_is_mended_as_promised(name):
    rng = np.random.default_rng(1)
    _, promised, gains, _ = zip(
        *(advice.follow_advice(advice.SCENARIOS[name], rng) for _ in range(12)), strict=True
    )
    assert np.mean(gains) > max(0.03, np.mean(promised) - 0.02)


def test_corrections_of_the_livestock_backtest_serve_later_cutoffs(real_data):
    table = backtest.read(real_data / "livestock_backtest.csv")
    cutoffs = table["cutoff"].unique().sort().to_list()
    outcomes = [
        backtest.follow_advice(table, "SeasonalNaive", cutoffs[at : at + backtest.KEPT_FOR])
        for at in range(12, 20)
    ]
    gains = [outcome.gain_if_kept if outcome else 0 for outcome in outcomes]
    assert min(gains) > -0.03
    assert np.mean(gains) >= 0


def test_the_saved_factor_cures_the_intervals_that_were_flagged():
    table = pl.read_csv(DEMAND, try_parse_dates=True)
    ends = {0.1: table["lower"], 0.9: table["upper"]}
    before = reportgen.assess(table["Demand"], quantiles=ends, order=table["Date"])
    fixed = before.correction.apply(quantiles=ends)
    ends = {level: fixed.quantile(level) for level in ends}
    after = reportgen.assess(table["Demand"], quantiles=ends, order=table["Date"])
    assert (before.status, after.status) == ("warn", "pass")
    assert after.coverage[0].held == pytest.approx(0.8, abs=0.025)


def test_the_saved_factor_cures_a_slight_fault_of_steady_errors():
    rng, order, verdicts = np.random.default_rng(3), np.arange(200), []
    for errors in 1.25 * rng.normal(size=(25, 200)):
        correction = reportgen.assess(errors, mean=0, std=1, order=order).correction
        std = correction.apply(mean=np.zeros(200), std=1).scale
        verdicts.append(reportgen.assess(errors, mean=0, std=std, order=order).verdict)
    assert verdicts.count("over-confident") <= 2
