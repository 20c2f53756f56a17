import numpy as np
import polars as pl
import pytest
import yaml

from benchmarks import advice
from tests.support import GIVEN, bell, evaluate, forecasts, judge_z, wave


@pytest.mark.parametrize("name", advice.GIVEN)
def test_the_first_action_helps_on_fresh_data(name):
    rng = np.random.default_rng(1)
    outcomes = [advice.follow_first_action(advice.GIVEN[name], rng) for _ in range(20)]
    _, improved, held = zip(*outcomes, strict=True)
    assert np.mean(improved) >= 0.9
    if name in ("over-confident", "under-confident", "biased"):
        assert np.mean(held) == pytest.approx(0.9, abs=0.03)


def test_a_log_target_is_advised_for_multiplicative_noise():
    action, improved, held = advice.follow_first_refit({"kind": "gp"}, np.random.default_rng(0))
    assert (action, improved) == ("log-target", True)
    assert held == pytest.approx(0.9, abs=0.05)


def test_a_passing_model_is_left_alone():
    evaluation = judge_z(bell(100))
    assert (evaluation.actions, evaluation.next_step) == ([], "Nothing needs changing.")


def test_pasting_an_action_gives_what_it_promised():
    table = forecasts(200, stretch=1.6, shift=0.9)
    actions = evaluate(table, GIVEN).actions
    assert actions[0].id == "shift-scale"
    for action in actions:
        pasted = evaluate(table, GIVEN | yaml.safe_load(action.config))
        assert pasted.metrics["wis"] == pytest.approx(action.after["wis"])
        assert pasted.verdict == action.verdict_after


def test_a_correction_inside_each_fold_keeps_its_promise_for_a_fitted_model():
    # The stated noise is three times the real one.
    table, keys = wave(120).with_columns(sd=0.9), {"noise": {"std": "sd"}}
    evaluation = evaluate(table, {"kind": "gp"}, **keys)
    promised = {action.id: action.after for action in evaluation.actions}
    assert evaluation.verdict == "under-confident"
    assert {"scale-sigma", "less-noise"} <= promised.keys()
    pasted = evaluate(table, {"kind": "gp", "recalibrate": "scale"}, {"folds": 5}, **keys).metrics
    assert pasted["wis"] == pytest.approx(promised["scale-sigma"]["wis"], rel=0.05)
    assert pasted["std_z"] == pytest.approx(1, abs=0.1)


def test_a_change_that_does_not_help_is_reported_but_not_recommended():
    # Two wild rows inflate Std(z), but stretching sigma for them spoils all the others.
    evaluation = judge_z(np.append(bell(198), [60, -60]))
    assert "scale-sigma" in [action.id for action in evaluation.rejected_actions]
    assert "scale-sigma" not in [action.id for action in evaluation.actions]


def test_a_category_gets_its_own_correction():
    kinds = np.tile(["a", "b"], 150)
    table = pl.DataFrame(
        {"kind": kinds, "y": bell(300) * np.where(kinds == "a", 0.3, 1.4), "mean": 0.0, "std": 1.0}
    )
    action = evaluate(table, GIVEN, features=["kind"]).actions[0]
    assert yaml.safe_load(action.config) == {"recalibrate": "scale", "recalibrate_by": "kind"}
    assert action.verdict_after == "well-calibrated"


def test_changes_to_a_large_table_are_tried_on_a_sample():
    evaluation = judge_z(bell(300_000, std=1.5))
    assert evaluation.actions[0].after["std_z"] == pytest.approx(1, abs=0.01)
    assert "100,000 rows" in evaluation.notes[0]
