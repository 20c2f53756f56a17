import numpy as np
import polars as pl
import pytest

import reportgen
from benchmarks.advice import calls_a_winner
from tests.support import GIVEN, config_for, forecasts


def summary(table, **models):
    return reportgen.run(config_for(table, models), jobs=1).results.datasets[0]


def interval(level):
    return {"kind": "predictions", "interval": {"lower": "low", "upper": "high", "level": level}}


@pytest.fixture
def table():
    mean = pl.col("mean")
    return forecasts(200).with_columns(off=mean + 1.5, low=mean - 1.2816, high=mean + 1.2816)


@pytest.mark.parametrize("grouped", [False, True])
def test_equal_models_are_seldom_separated(grouped):
    rng = np.random.default_rng(0)
    assert np.mean([calls_a_winner(rng, 100, grouped) for _ in range(250)]) <= 0.05


def test_the_better_model_is_named(table):
    dataset = summary(table, poor=GIVEN | {"mean": "off"}, good=GIVEN)
    assert dataset.comparison.winner == "good"
    assert dataset.summary.startswith("Use good")
    assert dataset.comparison.standings[1].excess_interval[0] > 0


def test_forms_are_compared_on_shared_rows_and_levels(table):
    table = table.with_columns(pl.when(pl.col("x") > 2).then("low"))
    comparison = summary(table, normal=GIVEN, interval=interval(0.8)).comparison
    assert (comparison.levels, comparison.rows) == ([0.1, 0.9], (table["x"] > 2).sum())
    assert comparison.standings[0].wis == pytest.approx(comparison.standings[1].wis, rel=1e-4)
    assert "cannot separate" in comparison.message


def test_models_without_a_shared_level_are_not_ranked(table):
    dataset = summary(table, right=interval(0.8), wrong=interval(0.5))
    assert dataset.comparison is None
    assert "right does best in the checks" in dataset.summary


def test_a_model_without_an_interval_does_not_blind_the_ranking(table):
    median = {"kind": "predictions", "quantiles": {0.5: "mean"}}
    narrow = GIVEN | {"std": "tiny"}
    dataset = summary(table.with_columns(tiny=0.1), narrow=narrow, good=GIVEN, median=median)
    assert dataset.comparison.winner == "good"
    assert "median" in dataset.notes[-1]


def test_levels_0_and_1_are_not_asked_of_a_normal_forecast(table):
    ends = {"kind": "predictions", "quantiles": {0: "low", 0.5: "mean", 1: "high"}}
    assert summary(table, normal=GIVEN, ends=ends).comparison.levels == [0.5]


def test_a_certain_but_tiny_lead_is_a_tie():
    table = forecasts(50_000).with_columns(off=pl.col("mean") + 0.08)
    comparison = summary(table, right=GIVEN, nearly=GIVEN | {"mean": "off"}).comparison
    assert comparison.standings[1].excess_interval[0] > 0
    assert comparison.winner is None
