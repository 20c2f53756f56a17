"""Quantiles state how often they are missed, and not by how much."""

import numpy as np
import pytest
from scipy import stats

import reportgen
from benchmarks.scenarios import LEVELS
from tests.support import bell


def assess(observed, distribution=stats.norm):
    quantiles = {level: np.full(len(observed), distribution.ppf(level)) for level in LEVELS}
    return reportgen.assess(observed, quantiles=quantiles)


@pytest.mark.parametrize("stretch", [1, 50])
def test_a_pass_says_when_misses_are_gross(stretch):
    z = np.sort(bell(400))
    z[:6] *= stretch
    z[-6:] *= stretch
    evaluation = assess(z)
    assert evaluation.status == "pass"
    assert ("do not say how far" in evaluation.headline) == (stretch > 1)
    assert ("12 rows lay far outside" in evaluation.grounds) == (stretch > 1)


def test_true_quantiles_of_heavy_tails_pass():
    assert assess(stats.cauchy.ppf((np.arange(400) + 0.5) / 400), stats.cauchy).status == "pass"
