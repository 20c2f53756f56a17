"""The sentences must be true of data whose faults are known."""

import re

import numpy as np
import pytest

import reportgen
from reportgen import words
from tests.support import GIVEN, bell, config_for, finding, forecasts, judge_z


def thirds(stds=(1, 1, 1), means=(0, 0, 0), rows=100):
    """z for x = 1 to 3 x rows, with exactly these moments in each third."""
    z = np.concatenate([bell(rows, mean, std) for mean, std in zip(means, stds, strict=True)])
    return judge_z(z, features={"x": np.arange(1.0, 3 * rows + 1)})


def places(evaluation, check):
    regions = finding(evaluation, check).regions
    return {(region.where[0].low, region.where[0].high): region for region in regions}


def test_an_uneven_verdict_says_where_error_bars_are_too_narrow_and_too_wide():
    evaluation = thirds(stds=(0.15, 1.3, 1.3))
    found = places(evaluation, "local-spread")
    assert {ends: region.std_z for ends, region in found.items()} == pytest.approx(
        {(None, 100): 0.15, (101, None): 1.3}, abs=0.01
    )
    assert "too wide where x is 100 or less" in evaluation.headline
    assert "too narrow where it is 101 or more" in evaluation.headline


def test_a_right_place_among_wrong_ones_is_not_the_one_that_is_named():
    assert list(places(thirds(stds=(1, 2.5, 2.5)), "local-spread")) == [(101, None)]


def test_an_interaction_is_named_by_both_features():
    first, second = np.random.default_rng(0).choice(["a", "b"], (2, 600))
    z = bell(600, std=0.85) + np.where(first == second, 0.5, -0.5)
    evaluation = judge_z(z, features={"ligand": first, "base": second})
    for region in finding(evaluation, "local-bias").regions:
        assert [stretch.along for stretch in region.where] == ["ligand", "base"]
        assert (region.where[0].category == region.where[1].category) == (region.mean_z > 0)
        assert region.place in evaluation.headline
    assert evaluation.verdict == "uneven"


def test_a_verdict_on_a_stand_in_names_it():
    points = {"kind": "predictions", "mean": "mean", "recalibrate": "conformal"}
    models = {"own": GIVEN, "fitted": {"kind": "gp"}, "made": points}
    report = reportgen.run(config_for(forecasts(), models, features=["x"]), jobs=1)
    assert ["reportgen" in e.headline for e in report.evaluations] == [False, True, True]
    assert "std as its standard deviation" in report.evaluations[0].judged


def test_an_uneven_verdict_says_which_way_predictions_run():
    evaluation = thirds((0.87,) * 3, (-0.6, 0, 0.6))
    regions = finding(evaluation, "local-bias").regions
    assert {(r.where[0].low is None, r.mean_z < 0) for r in regions} == {
        (True, True),
        (False, False),
    }
    low = next(region for region in regions if region.mean_z > 0)
    assert re.search(f"too low where (x|it) is {low.where[0].low:.0f} or more", evaluation.headline)


def test_a_region_that_nearly_fired_is_named_beside_the_pass():
    evaluation = thirds(stds=(0.9, 0.9, 1.19))
    region = finding(evaluation, "local-spread").regions[0]
    assert (evaluation.status, region.where[0].low) == ("pass", 201)
    assert region.place in evaluation.next_step
    assert thirds().next_step == "Nothing needs changing."


@pytest.mark.parametrize(
    ("mean", "std", "look"),
    [
        (0, 1.3, "error bars look too narrow"),
        (0, 0.7, "error bars look too wide"),
        (0.4, 1, "predictions look too low"),
        (-0.4, 1, "predictions look too high"),
    ],
)
def test_an_inconclusive_verdict_says_which_way_the_estimates_lean(mean, std, look):
    assert judge_z(bell(15, mean, std)).summary.startswith(f"Its {look}, but the data cannot")


def test_levels_keep_a_half_percent_and_lose_the_odd_digit_of_a_rank():
    levels = (0.025, 0.125, 0.975, 0.999, 91 / 101, 7 / 9)
    assert [words.level(t) for t in levels] == ["2.5%", "12.5%", "97.5%", "99.9%", "90%", "78%"]


def test_right_error_bars_around_useless_predictions_are_no_praise():
    observed, unrelated = np.repeat(bell(20), 2), np.tile([-0.35, 0.35], 20)
    evaluation = reportgen.assess(observed, mean=unrelated, std=1.05)
    assert evaluation.verdict != "uninformative"
    assert "no better than ignoring the features" in evaluation.headline
