"""The sentences must be true of data whose faults are known."""

import numpy as np
import pytest

import reportgen
from reportgen import words
from tests.support import GIVEN, bell, config_for, finding, forecasts, judge_z


def thirds(stds=(1, 1, 1), means=(0, 0, 0), rows=100):
    """z for x = 1 to 3 x rows, with exactly these moments in each third."""
    z = np.concatenate([bell(rows, mean, std) for mean, std in zip(means, stds, strict=True)])
    return judge_z(z, features={"x": np.arange(1.0, 3 * rows + 1)})


def test_an_uneven_verdict_says_where_error_bars_are_too_narrow_and_too_wide():
    evaluation = thirds(stds=(0.15, 1.3, 1.25))
    assert evaluation.summary.startswith(
        "Its error bars are too narrow where x is above 100, and too wide where it is 100 or less."
    )
    message = finding(evaluation, "local-spread").message
    assert message.startswith("Errors are 0.15 times their stated size where x is 100 or less")
    assert "1.30 where it is 101 to 200" in message


def test_an_uneven_verdict_says_which_way_predictions_run():
    assert thirds((0.87,) * 3, (-0.6, 0, 0.6)).summary.startswith(
        "Its predictions run too low where x is above 200, and too high where it is 100 or less."
    )


def test_a_local_correction_says_which_factor_goes_where():
    action = thirds(stds=(0.4, 0.9, 1.5), rows=1000 // 3).actions[0]
    assert action.text.startswith("Multiply sigma by 0.4")
    assert action.text.endswith("where x is near 167, changing to 1.5 near 833.")


def test_a_region_that_nearly_fired_is_named_beside_the_pass():
    evaluation = thirds(stds=(0.92, 0.92, 1.25))
    assert evaluation.status == "pass"
    assert evaluation.next_step == (
        "Nothing needs changing. Watch whether the error bars are too narrow where x is above 200."
    )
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


def test_a_change_that_leaves_the_verdict_is_not_sold_as_a_cure():
    x, w = np.random.default_rng(0).uniform(size=(2, 2000))
    z = bell(2000) * np.exp(1.5 * x + w)
    evaluation = judge_z(z / z.std(), features={"x": x, "w": w})
    assert evaluation.actions[0].verdict_after == "uneven"
    assert evaluation.next_step.endswith("That helps, but is no cure.")
    assert "cure" not in judge_z(bell(200, std=2)).next_step


def test_intervals_that_reach_below_a_floor_of_zero_are_noted():
    observed = np.abs(bell(100))
    assert "100% of the 90% intervals" in reportgen.assess(observed, mean=0.8, std=0.6).notes[0]
    assert not reportgen.assess(observed + 5, mean=5.8, std=0.6).notes
    ends = {0.05: np.full(100, -1e-13), 0.95: np.full(100, 2.0)}
    assert not reportgen.assess(observed, quantiles=ends).notes


def test_a_model_with_few_predictions_does_not_blind_the_ranking():
    table = forecasts(300)
    few = [*table["mean"][:4], *[None] * 296]
    table = table.with_columns(off=table["mean"] + 2, few=np.array(few, float))
    models = {"good": GIVEN, "off": GIVEN | {"mean": "off"}, "few": GIVEN | {"mean": "few"}}
    dataset = reportgen.run(config_for(table, models), jobs=1).results.datasets[0]
    assert (dataset.comparison.winner, dataset.comparison.rows) == ("good", 300)
    assert "Not ranked, for predicting too few of the rows: few." in dataset.notes


def test_a_place_that_swamps_the_score_is_named():
    table = forecasts(120).with_columns(place=np.tile(["nation", "town", "village"], 40))
    size = np.tile([100, 1, 1], 40)
    scaled = table.with_columns(table[name] * size for name in ("y", "mean", "std"))
    caveats = [
        reportgen.run(config_for(t, {"a": GIVEN, "b": GIVEN}, features=["place"]), jobs=1)
        .results.datasets[0]
        .comparison.caveat
        for t in (table, scaled)
    ]
    assert caveats[0] is None
    assert "where place is nation make up 98%" in caveats[1]


def test_levels_keep_a_half_percent_and_lose_the_odd_digit_of_a_rank():
    levels = (0.025, 0.125, 0.975, 0.999, 91 / 101, 7 / 9)
    assert [words.level(t) for t in levels] == ["2.5%", "12.5%", "97.5%", "99.9%", "90%", "78%"]
