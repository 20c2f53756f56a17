"""An advised correction must be in step with the faults that the report has just stated."""

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen.report.wording.adjustments import Adjustment
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions
from tests.support import bell, finding

FADING = np.random.default_rng(0).normal(np.linspace(0.9, 0.3, 200))
SKEWED = np.random.default_rng(0).exponential(size=400) - 0.6


def advised(errors, sigma=2.0, **keys):
    """The evaluation, and the share of its stated bias by which the median is moved."""
    mean = np.zeros(len(errors))
    evaluation = reportgen.assess(sigma * errors, mean=mean, std=sigma, **keys)
    moved = evaluation.correction.apply(mean=[0.0], std=[sigma]).quantile(0.5)[0]
    return evaluation, moved / sigma / finding(evaluation, "bias").estimate


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("errors", "keys", "reason"),
    [
        (bell(40, 0.5), {}, "may be chance"),
        (FADING, {"order": np.arange(200)}, "lately been smaller"),
        (SKEWED, {}, "the largest misses"),
    ],
    ids=["few-rows", "fading", "skewed"],
)
def test_a_shift_well_short_of_the_bias_says_why(side, errors, keys, reason):
    evaluation, share = advised(side * errors, **keys)
    assert share < 0.85
    assert "less than the bias" in evaluation.next_step
    assert reason in evaluation.next_step


@pytest.mark.parametrize("errors", [bell(40, 2), bell(1000, 0.3)], ids=["gross", "many-rows"])
def test_a_shift_of_the_whole_bias_needs_no_excuse(errors):
    evaluation, share = advised(errors)
    assert share > 0.95
    assert "bias" not in evaluation.next_step


def test_a_change_that_is_refused_despite_its_gain_is_not_said_to_be_of_no_help():
    evaluation, _ = advised(stats.expon.ppf(stats.norm.cdf(bell(400))) - 0.6)
    assert max(action.gain for action in evaluation.actions + evaluation.rejected_actions) > 0.1
    assert "tried helps" not in evaluation.next_step


def test_error_bars_are_never_resized_to_the_width_that_they_have():
    thirds = Regions.along(Feature("x", np.arange(3.0)), 3)
    size = Adjustment(np.log([1.17, 0.97, 0.97]), np.zeros(3), [thirds], "y")
    assert size.in_words(is_biased=False) == ""
