import re

import numpy as np
import pytest

import reportgen
from tests.support import bell, judge_z

CENTRE = np.random.default_rng(7).uniform(0, 20, 300)
OBSERVED = CENTRE + bell(300)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"observed": np.append(OBSERVED[:-1], 60), "mean": CENTRE, "std": 1}, "Inspect row 299"),
        ({"observed": OBSERVED, "mean": CENTRE, "std": np.arange(300) > 1.0}, "0 in rows 0 and 1"),
        ({"observed": OBSERVED, "mean": CENTRE, "std": 0}, "recalibrate: conformal"),
        ({"observed": 100 * OBSERVED, "mean": CENTRE, "std": 1}, "same units"),
        ({"observed": OBSERVED, "quantiles": {0.1: CENTRE + 1.28, 0.9: CENTRE - 1.28}}, "swapped"),
    ],
)
def test_a_likely_slip_comes_before_any_correction(arguments, words):
    assert words in reportgen.assess(**arguments).next_step


def test_a_change_that_leaves_coverage_far_off_is_not_recommended():
    evaluation = reportgen.assess(100 * OBSERVED, mean=CENTRE, std=1)
    assert "scale-sigma" not in [action.id for action in evaluation.actions]


@pytest.mark.parametrize("drift", [np.linspace(-3, 3, 300), 4 * (np.arange(300) > 200)])
def test_a_strong_drift_is_named(drift):
    advice = judge_z(bell(300) + drift, order=np.arange(300)).advice
    assert re.match("The errors (drift along|changed when) order", advice[0])


def test_useless_intervals_are_not_blamed_on_the_features():
    centre = CENTRE[:30]
    evaluation = reportgen.assess(OBSERVED[:30], quantiles={0.05: centre - 99, 0.95: centre + 99})
    assert evaluation.actions[0].id in ("scale-sigma", "conformal")
    assert "features that" not in " ".join(evaluation.advice)


def test_a_single_quantile_is_not_said_to_have_error_bars():
    assert "error bars" not in reportgen.assess(OBSERVED, quantiles={0.5: CENTRE}).summary


def test_rows_beyond_the_stated_extremes_are_a_fault():
    offsets = {0: -0.7, 0.25: -0.674, 0.5: 0, 0.75: 0.674, 1: 0.7}
    evaluation = reportgen.assess(OBSERVED, quantiles={t: CENTRE + d for t, d in offsets.items()})
    assert (evaluation.verdict, evaluation.findings[4].estimate) == (
        "non-normal",
        pytest.approx(0.484, abs=0.01),
    )


def test_a_change_that_cannot_be_tried_does_not_cost_the_model():
    # Conformal intervals at 99.8% need 499 rows.
    evaluation = reportgen.assess(OBSERVED, lower=CENTRE - 1, upper=CENTRE + 1, level=0.998)
    assert evaluation.verdict == "over-confident"
    assert "`conformal` could not be tried" in " ".join(evaluation.notes)
