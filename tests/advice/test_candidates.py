import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from reportgen.advice.acquisition import acquisitions
from reportgen.advice.candidates import Ranking
from reportgen.forecasts import NormalForecast, QuantileForecast, SampleForecast, within
from reportgen.readers.arrays import forecast_from_keywords
from reportgen.rows.dataset import Candidates
from reportgen.rows.observations import Feature, Observations
from tests.support import config_for, evaluate, wave

FORECAST = NormalForecast(np.array([0.0, 1.0, 4.0]), np.array([1.0, 2.0, 0.5]))
GP = {"kind": "gp"}


def ranking(forecast, calibrated=None, best=2.0, **keys):
    """Candidates in rows 2, 3, ... at x = 1, 2, ..., after one measurement at x = 0."""
    x = np.arange(1.0, len(forecast) + 1)
    measured = Observations(np.array([best]), np.array([2]), (Feature("x", np.zeros(1)),), **keys)
    candidates = Candidates(
        x.astype(int) + 1, (Feature("x", x),), pl.DataFrame({"x": x.astype(str)})
    )
    return Ranking(candidates, forecast, calibrated or forecast, (measured,), 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_rules_match_the_closed_form(sign):
    rules = acquisitions(FORECAST, 2.0, sign)
    z = sign * (FORECAST.mean - 2) / FORECAST.std
    gain = FORECAST.std * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    assert rules["ei"].value == pytest.approx(gain, rel=1e-8)
    assert rules["pi"].value == pytest.approx(stats.norm.cdf(z))
    assert rules["ucb"].value == pytest.approx(FORECAST.mean + 2 * sign * FORECAST.std)


@pytest.mark.parametrize("sign", [1, -1])
def test_improvement_stops_at_the_bound(sign):
    bounded = within(FORECAST, (1.0, 3.0))
    draws = np.clip(stats.norm.ppf(np.c_[0.5:1e5] / 1e5, FORECAST.mean, FORECAST.std), 1, 3)
    assert acquisitions(bounded, 2.0, sign, 2.0 + sign)["ei"].value == pytest.approx(
        np.maximum(sign * (draws - 2), 0).mean(axis=0), abs=1e-5
    )


def test_a_skewed_distribution_matches_numerical_integration():
    forecast = forecast_from_keywords({"distribution": stats.lognorm(0.8, scale=np.ones(3))})
    expected = stats.lognorm(0.8).expect(lambda y: y - 2, lb=2)
    assert acquisitions(forecast, 2.0, 1)["ei"].value == pytest.approx(expected, rel=1e-4)


def test_quantiles_of_a_normal_give_its_rules():
    exact = acquisitions(FORECAST, 2.0, 1)
    quantiles = QuantileForecast.of(FORECAST, [0.1, 0.5, 0.9])
    for rule, acquisition in acquisitions(quantiles, 2.0, 1).items():
        assert acquisition.value == pytest.approx(exact[rule].value, abs=0.005)


def test_hopeless_candidates_still_rank():
    hopeless = NormalForecast(np.array([-60.0, -90.0]), np.array([1.0, 2.0]))
    assert ranking(hopeless).order().tolist() == [1, 0]


def test_calibration_can_change_the_pick():
    # A safe small gain, or a long shot that pays only if the error bars are three times too narrow.
    forecast = NormalForecast(np.array([2.2, 1.0]), np.array([0.01, 1.0]))
    ranked = ranking(forecast, forecast.adjusted(0, 3))
    assert (ranked.order(calibrated=False)[0], ranked.order()[0]) == (0, 1)


def test_an_ensemble_is_ranked_by_its_mean_however_far_calibration_stretches_it():
    members = SampleForecast(np.array([[0.0, 0.0, 1.9], [1.7, 1.8, 1.9]]))
    [first] = ranking(members, members.adjusted(0, 1.5)).first(1)
    assert (first.row, first.improvement) == (3, None)


def test_nothing_can_beat_a_result_at_the_ceiling():
    forecast = within(NormalForecast(np.array([70.0, 98.0]), np.array([30.0, 10.0])), (0, 100))
    ranked = ranking(forecast, best=100.0, bounds=(0, 100))
    first, _ = ranked.first(2)
    assert (first.row, first.chance_of_record, first.interval[1]) == (3, None, 100)
    assert ranked.table()["pi_calibrated"].to_list() == [0, 0]


@pytest.mark.parametrize(("goal", "best"), [("maximize", 1.6), ("minimize", 4.7)])
def test_candidates_are_ranked_towards_the_goal(tmp_path, goal, best):
    candidates = pl.DataFrame({"x": [0.2, 1.6, 3.1, 4.7]})
    config = config_for(wave(30), GP, candidates=candidates, goal=goal)
    evaluation = reportgen.run(config, tmp_path, ["json"], jobs=1).evaluations[0]
    assert pl.read_csv(tmp_path / "candidates" / "d--m.csv")["x"][0] == best
    assert f"er y: x = {best} (" in evaluation.next_experiment


def test_every_setting_is_given_as_it_was_written(tmp_path):
    rng = np.random.default_rng(0)
    table = wave(20).with_columns(**{f"input {n}": rng.uniform(0, 200, 20) for n in range(7)})
    settings = {"x": "1.50"} | {f"input {n}": f"12{n}.5" for n in range(7)} | {"vial": "007"}
    pl.DataFrame([settings]).write_csv(tmp_path / "new.csv")
    evaluation = evaluate(table, GP, candidates=str(tmp_path / "new.csv"), goal="maximize")
    assert evaluation.candidates[0].settings == settings
    assert all(f"{name} = {text}" in evaluation.next_experiment for name, text in settings.items())


def test_an_experiment_that_was_run_is_marked_and_comes_last():
    table = wave(30)
    best = table["y"].arg_max()
    candidates = pl.DataFrame({"x": [table["x"][best], 4.7]})
    new, old = evaluate(table, GP, candidates=candidates, goal="maximize").candidates
    assert (new.settings["x"], new.repeats_rows, len(old.repeats_rows)) == ("4.7", [], 1)
    only_old = evaluate(table, GP, candidates=candidates[:1], goal="maximize")
    assert "already been run" in only_old.next_experiment


def test_without_a_goal_candidates_are_only_predicted():
    x = [4.7, 1.6, 3.1]
    evaluation = evaluate(wave(40), GP, candidates=pl.DataFrame({"x": x}))
    assert [c.expected for c in evaluation.candidates] == pytest.approx(np.sin(x), abs=0.35)
    assert evaluation.next_experiment is None


def test_a_hopeless_pick_is_called_one():
    evaluation = evaluate(wave(30), GP, candidates=pl.DataFrame({"x": [4.7]}), goal="maximize")
    assert evaluation.next_experiment.endswith("under 1%.")
