import numpy as np
import polars as pl
import pytest

import reportgen
from benchmarks.rankings import equal_models, panel, ranked
from reportgen.analysis.comparison.field import Entrant, Fix
from reportgen.analysis.comparison.ranking import compare
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import GIVEN, ROOT, bell, config_for, forecasts, wave


def summary(table, **models):
    return reportgen.run(config_for(table, models), jobs=1).results.datasets[0]


def interval(level):
    return {"kind": "predictions", "interval": {"lower": "low", "upper": "high", "level": level}}


@pytest.fixture
def table():
    mean = pl.col("mean")
    return forecasts(200).with_columns(off=mean + 1.5, low=mean - 1.2816, high=mean + 1.2816)


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        (equal_models, {"rows": 100}),
        (equal_models, {"rows": 100, "replicates": 5}),
        (panel, {"series": 12, "steps": 20, "shared": 0.3}),
    ],
)
def test_equal_models_are_seldom_separated(case, keys):
    rng = np.random.default_rng(0)
    assert np.mean([case(rng, **keys).winner is not None for _ in range(120)]) <= 0.06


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


def test_the_model_that_is_better_in_most_series_leads_though_its_total_is_worse():
    comparison = panel(np.random.default_rng(0), steps=60, worse=(1.25, 0.6))
    best, other = comparison.standings
    assert (comparison.winner, comparison.series) == ("a", 30)
    assert best.wis > other.wis
    assert best.series_won >= 24
    assert other.behind == pytest.approx(1.25**0.9 * 0.6**0.1 - 1, abs=0.05)


def test_pairs_give_the_geometric_mean_of_their_ratios():
    # With a sigma of 0, WIS is the absolute error. Each pair shares 30 rows.
    errors = {"a": [1, 1, np.nan], "b": [2, np.nan, 30], "c": [np.nan, 4, 10]}
    forecasts = {name: (np.repeat(e, 30), np.zeros(90)) for name, e in errors.items()}
    comparison = ranked(np.zeros(90), forecasts)
    relative = np.cbrt([1 / 2 * 1 / 4, 4 * 1 / 3, 2 * 3])
    assert (comparison.by_pairs, comparison.rows) == (True, 90)
    assert [s.model for s in comparison.standings] == ["a", "c", "b"]
    assert [s.behind for s in comparison.standings] == pytest.approx(relative / relative[0] - 1)


def test_twenty_teams_with_gaps_are_ranked_and_skipping_hard_weeks_gains_nothing():
    rng = np.random.default_rng(0)
    week = np.arange(2000) // 50
    difficulty = np.where(week < 20, 1.0, 10.0)
    teams = {}
    for team in range(20):
        std = difficulty * 1.1**team
        skipped = week >= 20 if team == 5 else np.isin(week, rng.choice(40, 8))
        teams[f"t{team}"] = np.where(skipped, np.nan, rng.normal(0, std)), std
    comparison = ranked(np.zeros(2000), teams, order=week)
    assert [s.model for s in comparison.standings] == list(teams)
    assert min(comparison.standings, key=lambda s: s.wis).model == "t5"


def test_one_huge_miss_does_not_rescue_a_model_that_is_behind_anyway():
    observed, ones = bell(200), np.ones(200)
    poor = 0.8 * ones
    poor[0] = 100
    assert ranked(observed, {"poor": (poor, ones), "good": (0 * ones, ones)}).winner == "good"


def test_a_worse_model_is_not_preferred_for_its_status():
    observed = bell(30)
    entrants = {
        "worse": Entrant(predictions_from_arrays(observed, mean=0.4, std=1), passes=True),
        "better": Entrant(predictions_from_arrays(observed, mean=0, std=1)),
    }
    comparison = compare(entrants).comparison
    assert (comparison.winner, comparison.recommended) == (None, "better")


@pytest.mark.parametrize(("gain", "recommended"), [(0.5, "fixable"), (0.1, "plain")])
def test_a_fix_counts_when_it_puts_a_model_clearly_ahead(gain, recommended):
    entrants = {
        "plain": Entrant(predictions_from_arrays(bell(300), mean=0, std=1)),
        "fixable": Entrant(predictions_from_arrays(bell(300), mean=0.8, std=1), fix=Fix(gain)),
    }
    assert compare(entrants).comparison.recommended == recommended


def test_a_biased_but_sharper_model_is_recommended_with_its_fix():
    table = forecasts(200).with_columns(sharp=pl.col("y") + 3 + 0.2 * bell(200)[::-1], small=0.2)
    dataset = summary(table, plain=GIVEN, biased=GIVEN | {"mean": "sharp", "std": "small"})
    assert dataset.comparison.standings[0].model == "plain"
    assert dataset.summary.startswith("Use biased with its fix")


def test_skill_is_against_the_baseline_model(table):
    config = config_for(table, {"good": GIVEN, "old": GIVEN | {"mean": "off"}}, baseline="old")
    comparison = reportgen.run(config, jobs=1).results.datasets[0].comparison
    good, old = comparison.standings
    assert (comparison.skill_against, comparison.baseline, old.skill) == ("model", "old", 0)
    assert good.skill == pytest.approx(1 - good.wis / old.wis)


def test_repeats_are_averaged_before_a_fitted_model_meets_given_predictions():
    table = wave(40).with_columns(mean=pl.col("x").sin(), std=0.3)
    config = config_for(
        table, {"gp": {"kind": "gp"}, "given": GIVEN}, {"repeats": 2, "folds": 3}, features=["x"]
    )
    comparison = reportgen.run(config, jobs=1).results.datasets[0].comparison
    assert (comparison.rows, comparison.by_pairs, comparison.own_wis) == (40, False, True)


def test_a_wis_on_other_levels_is_told_apart(table):
    assert not summary(table, normal=GIVEN, interval=interval(0.8)).comparison.own_wis


def weekly(**sizes):
    """Each model's size of error in each of 40 weeks, over 20 series. Sigma is right at first."""
    rng = np.random.default_rng(0)
    week, shop = np.divmod(np.arange(800), 20)
    table = pl.DataFrame({"week": week, "shop": shop, "y": rng.normal(0, 30, 800)})
    table = table.with_columns(**{n: rng.normal(table["y"], s[week]) for n, s in sizes.items()})
    models = {name: GIVEN | {"mean": name, "std": size[0]} for name, size in sizes.items()}
    config = config_for(table, models, order="week", series="shop")
    return reportgen.run(config, jobs=1).results.datasets[0].comparison


def test_a_model_that_has_broken_is_ranked_as_it_is_now():
    comparison = weekly(broken=np.repeat([1.0, 6.0], [36, 4]), steady=np.full(40, 2.0))
    assert (comparison.recommended, comparison.rows) == ("steady", 80)


def test_one_bad_week_for_all_does_not_decide_the_ranking():
    shock = np.repeat([1.0, 4.0], [39, 1])
    comparison = weekly(worse=1.4 * shock, better=shock)
    assert (comparison.winner, comparison.rows) == ("better", 800)


def test_the_backtest_tutorial_tells_what_its_example_finds():
    report = reportgen.run(ROOT / "configs" / "backtest.yaml", jobs=1)
    planner, simple = report.evaluations
    assert report.results.datasets[0].choice.startswith("Use planner with its fix")
    assert report.results.datasets[0].comparison.standings[0].series_won == 8
    assert (planner.verdict, simple.status) == ("over-confident", "pass")
    [horizons] = [breakdown for breakdown in planner.breakdowns if breakdown.by == "horizon"]
    held = {entry.label: round(100 * entry.held) for entry in horizons.entries}
    assert held == {"1": 90, "2": 75, "3": 60}
    new = planner.correction.apply(mean=[0, 0], std=90, series=["Airport"] * 2, horizon=[1, 3])
    near, far = new.quantile(0.95) - new.quantile(0.05)
    assert far > 1.3 * near


def test_the_livestock_backtest_recommends_autoets(real_data):
    levels = {0.025: "-lo-95", 0.1: "-lo-80", 0.9: "-hi-80", 0.975: "-hi-95"}
    models = {
        name: {"kind": "predictions", "quantiles": {k: name + end for k, end in levels.items()}}
        for name in ("Naive", "SeasonalNaive", "AutoETS")
    }
    path = str(real_data / "livestock_backtest.csv")
    config = config_for(path, models, series="unique_id", order="ds")
    assert reportgen.run(config, jobs=1).results.datasets[0].recommended == "AutoETS"
