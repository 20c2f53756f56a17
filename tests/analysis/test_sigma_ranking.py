import numpy as np
import pytest
from scipy import stats

import reportgen
from benchmarks.rankings import inside_ranges, perfect
from reportgen.analysis.sigma_ranking import MOST_ROWS, rank_sigma
from reportgen.readers.arrays import predictions_from_arrays

SIGMA = np.geomspace(0.3, 3, 200)
NOISE = np.random.default_rng(0).normal(size=200)


def ranked(errors, sigma):
    return rank_sigma(predictions_from_arrays(errors, mean=0, std=sigma), len(errors))


def test_measures_match_their_definitions():
    errors = np.round(SIGMA * NOISE, 1)
    ranking = ranked(errors, SIGMA)
    stated, found = (np.sqrt((x**2).reshape(10, 20).mean(axis=1)) for x in (SIGMA, errors))
    assert ranking.spearman.value == pytest.approx(stats.spearmanr(SIGMA, abs(errors))[0])
    assert ranking.ence.value == pytest.approx(np.mean(abs(found - stated) / stated))
    assert [b.error.value for b in ranking.bins] == pytest.approx(found)
    half = ranking.curve[5]
    assert (half.kept, half.error.value) == (0.5, pytest.approx(abs(errors[:100]).mean()))
    assert half.oracle == pytest.approx(np.sort(abs(errors))[:100].mean())


def test_a_perfect_models_bin_has_the_chi_square_range():
    sigma = np.repeat([1.0, 2.0], 100)
    expected = 2 * np.sqrt(stats.chi2.ppf([0.025, 0.975], 20) / 20)
    assert ranked(sigma * NOISE, sigma).bins[-1].error.perfect == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("form", ["normal", "skewed quantiles", "counts", "5 members"])
def test_a_perfect_model_lies_within_its_ranges(form):
    rng = np.random.default_rng(0)
    assert np.mean([inside_ranges(perfect(rng, 80, form)) for _ in range(60)]) >= 0.9


@pytest.mark.parametrize(
    ("true_sigma", "stated", "conclusion"),
    [
        (SIGMA, SIGMA, "helps"),
        (SIGMA, 5 * SIGMA, "helps"),
        (SIGMA, SIGMA[::-1], "constant-better"),
        (1.0, SIGMA**0.05, "constant-as-good"),
    ],
)
def test_conclusions(true_sigma, stated, conclusion):
    assert ranked(true_sigma * NOISE, stated).conclusion == conclusion


@pytest.mark.parametrize("rows", [100, 3 * MOST_ROWS])
def test_the_order_of_the_rows_does_not_matter_even_with_ties(rows):
    rng = np.random.default_rng(0)
    sigma = rng.choice([1.0, 2.0, 3.0], rows)
    errors, shuffled = np.round(rng.normal(0, sigma)), rng.permutation(rows)
    ranking = ranked(errors, sigma)
    assert ranking == ranked(errors[shuffled], sigma[shuffled])
    assert ranking.rows == min(rows, MOST_ROWS)
    assert ranking.spearman.value == pytest.approx(stats.spearmanr(sigma, abs(errors))[0], abs=0.01)


def test_the_numbers_reach_the_metrics_only_when_sigma_varies():
    varying, constant = (reportgen.assess(NOISE, mean=0, std=std) for std in (SIGMA**0.05, 1))
    assert varying.metrics["spearman"] == varying.sigma_ranking.spearman.value
    assert varying.sigma_ranking.message.startswith("One constant sigma does as well")
    assert constant.sigma_ranking is None
