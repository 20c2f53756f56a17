import numpy as np
import polars as pl
import pytest
import yaml

import reportgen
from benchmarks import advice
from reportgen.advice.remedies import corrections_for
from reportgen.analysis import diagnosis
from reportgen.config.fitted import QuantileConfig
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import GIVEN, bell, config_for, evaluate, forecasts, held_out, judge_z, wave


def ids(actions):
    return [action.id for action in actions]


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("over-confident quantiles", "scale-sigma"),
        ("biased", "shift-scale"),
        ("crossing", "sort-quantiles"),
        ("noise left out", "add-noise"),
        ("skewed errors", "adaptive"),
        ("biased series of unlike size", "shift-scale"),
        ("one wrong series", "scale-by-series"),
    ],
)
def test_the_saved_correction_helps_on_fresh_rows(name, usual):
    rng = np.random.default_rng(1)
    outcomes = [advice.follow_advice(advice.SCENARIOS[name], rng) for _ in range(6)]
    actions, promised, gains, held = zip(*outcomes, strict=True)
    assert actions.count(usual) >= 3
    assert min(gains) >= 0
    assert np.mean(promised) < np.mean(gains) + 0.03
    assert np.mean(held) == pytest.approx(0.9, abs=0.035)


def test_a_passing_model_is_left_alone():
    evaluation = judge_z(bell(100))
    assert (evaluation.actions, evaluation.next_step) == ([], "Nothing needs changing.")


def test_a_model_without_a_fault_is_offered_a_clear_gain_as_optional():
    lenient = {"narrow_warn": 2, "narrow_fail": 3}
    config = config_for(forecasts(400, stretch=1.6), GIVEN) | {"thresholds": lenient}
    [evaluation] = reportgen.run(config, jobs=1).evaluations
    assert evaluation.status in ("pass", "inconclusive")
    assert evaluation.actions[0].optional
    assert "Optional" in evaluation.next_step


def test_a_cure_goes_before_a_refit_that_gains_more_and_leaves_a_fault(real_data):
    table = pl.read_csv(real_data / "p3ht.csv").rename({"Conductivity (measured) (S/cm)": "y"})
    table = table[np.random.default_rng(3).permutation(len(table))[:120]]
    first, *others = evaluate(table, {"kind": "gp"}, bounds=[0, None]).actions
    assert first.verdict_after == "well-calibrated"
    assert [one.verdict_after for one in others if one.gain > first.gain] == ["non-normal"]


def livestock_until(real_data, day):
    table = pl.read_csv(real_data / "livestock_backtest.csv").filter(pl.col("ds") <= day)
    ends = {0.025: "lo-95", 0.1: "lo-80", 0.9: "hi-80", 0.975: "hi-95"}
    return reportgen.assess(
        table["y"],
        quantiles={level: table[f"AutoETS-{end}"] for level, end in ends.items()},
        series=table["unique_id"],
        order=table["ds"].str.to_date(),
        horizon=table.select(pl.col("ds").rank().over("unique_id", "cutoff")).to_series(),
    )


def test_a_cure_that_costs_score_is_named_with_its_price(real_data):
    evaluation = livestock_until(real_data, "2018-06-01")
    cure = next(one for one in evaluation.rejected_actions if one.config in evaluation.next_step)
    assert (evaluation.actions, cure.gain < -0.01, cure.held_after > 0.93) == ([], True, True)
    assert f"{-cure.gain:.0%} of the score" in evaluation.next_step


def test_a_factor_far_from_the_size_of_the_errors_is_explained(real_data):
    assert "latest errors, which are larger" in livestock_until(real_data, "2019").next_step


@pytest.mark.parametrize(("rows", "is_tried"), [(100, False), (400, True)])
def test_conformal_is_tried_on_a_fitted_model_only_with_rows_to_spare(rows, is_tried):
    narrow = predictions_from_arrays(bell(rows, std=2), quantiles={0.05: -1.6, 0.95: 1.6})
    remedies = corrections_for(QuantileConfig(kind="quantile"), diagnosis.evaluate(narrow), narrow)
    assert ("conformal" in ids(remedies)) == is_tried


def test_a_forest_is_not_told_to_bound_what_it_cannot_pass():
    mean = np.linspace(-10, 40, 300)
    observed = np.clip(mean + bell(300, std=8), 0, None)
    ends = {0.05: np.clip(mean - 13, -1e-14, None), 0.95: np.clip(mean + 13, 1, None)}
    assert "bounds" not in " ".join(reportgen.assess(observed, quantiles=ends).advice)


def test_a_log_target_is_advised_for_multiplicative_noise():
    table = wave(120, noise=0.12).with_columns(y=(2 * pl.col("y")).exp())
    action = evaluate(table, {"kind": "gp"}, {"folds": 5}).actions[0]
    assert (action.changes["transform"], action.saved) == ("log", False)


def test_pasting_an_action_gives_what_it_promised():
    table = forecasts(200, stretch=1.6, shift=0.9)
    action = evaluate(table, GIVEN).actions[0]
    pasted = evaluate(table, GIVEN | yaml.safe_load(action.config))
    assert (action.id, action.saved, pasted.verdict) == ("shift-scale", True, action.verdict_after)
    assert pasted.metrics["wis"] == pytest.approx(action.after["wis"])
    assert pasted.actions == []


def test_the_calibrated_columns_are_those_of_the_pasted_action(tmp_path):
    table = forecasts(200, stretch=1.6, shift=0.9)
    shown = held_out(tmp_path / "a", table, GIVEN)
    pasted = held_out(tmp_path / "b", table, GIVEN | {"recalibrate": "shift-scale"})
    for column in ("mean", "std"):
        assert shown[f"{column}_calibrated"].to_numpy() == pytest.approx(pasted[column].to_numpy())


def test_a_correction_keeps_its_promise_for_a_fitted_model():
    # The stated noise is three times the real one.
    table, keys = wave(80).with_columns(sd=0.9), {"noise": {"std": "sd"}}
    evaluation = evaluate(table, {"kind": "gp"}, {"folds": 5}, **keys)
    [promised] = [action for action in evaluation.actions if action.saved]
    pasted = evaluate(table, {"kind": "gp"} | promised.changes, {"folds": 5}, **keys).metrics
    assert evaluation.verdict == "under-confident"
    assert pasted["wis"] == pytest.approx(promised.after["wis"], rel=0.05)


def test_stretching_for_two_wild_rows_is_not_recommended():
    evaluation = judge_z(np.append(bell(198), [60, -60]))
    assert "scale-sigma" not in ids(evaluation.actions)
    assert "Inspect rows" in evaluation.next_step


def test_changes_to_a_large_table_are_tried_on_a_sample():
    evaluation = judge_z(bell(100_000, std=1.5))
    assert evaluation.correction.apply(mean=0, std=1).std[0] == pytest.approx(1.5, abs=0.02)
    assert "30,000 rows" in " ".join(evaluation.notes)


def test_noise_that_sigma_cannot_hold_is_counted():
    table = forecasts(200).with_columns(std=0.1, sd=0.995)
    evaluation = evaluate(table, GIVEN, noise={"std": "sd"})
    assert evaluation.verdict == "well-calibrated"
    assert evaluation.correction.apply(mean=0, std=0.3, noise=0.4).std[0] == pytest.approx(0.5)
    as_given = evaluate(table, GIVEN | {"add_noise": False}, noise={"std": "sd"})
    assert as_given.verdict == "over-confident"


def test_noise_that_sigma_may_hold_is_asked_about():
    table = forecasts(400).with_columns(std=0.72, sd=0.7)
    evaluation = evaluate(table, GIVEN, noise={"std": "sd"})
    assert evaluation.actions[0].changes == {"add_noise": True}
    assert "include the stated noise?" in " ".join(evaluation.notes)


def test_a_posterior_without_noise_is_not_taken_for_a_mixed_up_column():
    variance = np.geomspace(0.01, 0.2, 300) ** 2
    evaluation = reportgen.assess(np.sqrt(variance + 0.25) * bell(300), mean=0, variance=variance)
    assert ids(evaluation.actions)[0] == "add-noise"
    assert "observation_noise=True" in " ".join(evaluation.advice)
    assert "looks like" not in " ".join(evaluation.advice)


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (lambda y: np.clip(y, 0, None), "`bounds: [0, null]`"),
        (lambda y: np.clip(y, 0, 100), "`bounds: [0, 100]`"),
        (lambda y: 20 * np.round(y / 20), "`resolution: 20`"),
    ],
)
def test_a_limit_or_a_step_that_the_config_does_not_state_is_suggested(change, key):
    mean = np.linspace(-10, 115, 300)
    observed = mean + bell(300, std=8)
    assert key in " ".join(reportgen.assess(change(observed), mean=mean, std=8).advice)
    assert not reportgen.assess(observed, mean=mean, std=8).advice


def test_the_first_rows_of_an_order_are_left_as_they_were(tmp_path):
    table = forecasts(200, stretch=3).with_row_index("day")
    calibrated = held_out(tmp_path, table, GIVEN, order="day")["std_calibrated"].to_numpy()
    assert (calibrated[:30] == 1).all()
    assert calibrated[60:] == pytest.approx(3, rel=0.35)


def test_an_action_for_one_series_can_be_pasted():
    stores = np.tile(list("abcdefgh"), 80)
    y = bell(640) * np.where(stores == "c", 3, 1)
    table = pl.DataFrame({"store": stores, "y": y, "mean": 0.0, "std": 1.0})
    action = evaluate(table, GIVEN, series="store").actions[0]
    assert "store is c" in action.text
    assert evaluate(table, GIVEN | action.changes, series="store").verdict == "well-calibrated"


@pytest.mark.parametrize("seed", [0, 1, 15])
def test_a_clear_gain_is_not_refused_for_holding_a_little_more_than_it_states(seed):
    rng = np.random.default_rng(seed)
    mean = rng.uniform(0, 10, 400)
    found = reportgen.assess(mean + rng.exponential(size=400) - 0.6, mean=mean, std=1)
    assert found.actions[0].gain > 0.05
