import numpy as np
import pytest
from scipy.stats import norm

from reportgen import LinearQuantiles
from reportgen.models.quantile.bootstrap import bootstrap_coefficients
from tests.models.quantile_problems import KINDS, problem


def test_intervals_hold_the_true_coefficients():
    random, covered = np.random.default_rng(0), []
    truth = 1 + norm.ppf([[0.25], [0.75]])
    for seed in range(50):
        x = random.uniform(size=100)
        y = (1 + x) * (1 + random.normal(size=100))
        replicates = bootstrap_coefficients(x[:, None], y, [0.25, 0.75], None, seed)
        low, high = np.quantile(replicates, [0.025, 0.975], axis=0)
        covered.append((low < truth) & (truth < high))
    assert 0.9 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("level", [0.1, 0.5])
def test_the_spread_on_large_data_matches_theory_even_for_a_rare_category(level):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(40_000, 3)), np.arange(40_000) < 80])
    replicates = bootstrap_coefficients(X, random.normal(size=40_000), [level], None, seed=0)
    theory = np.sqrt(level * (1 - level)) / norm.pdf(norm.ppf(level)) / np.sqrt([*[40_000] * 4, 80])
    ratios = replicates[:, 0].std(axis=0) / theory
    assert ratios[:4] == pytest.approx(1, abs=0.35)
    assert 0.5 < ratios[4] < 2


def test_copies_within_a_group_add_no_certainty():
    X, y = problem("plain", 200, seed=0)
    groups = np.arange(200).repeat(25)
    once = bootstrap_coefficients(X, y, [0.5], None, seed=0)
    copied = bootstrap_coefficients(X[groups], y[groups], [0.5], groups, seed=0)
    assert copied.std(axis=0) == pytest.approx(once.std(axis=0), rel=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_replicates_surround_the_fit_on_awkward_data(kind):
    X, y = problem(kind, 1000, seed=0)
    fit = LinearQuantiles([0.8]).fit(X, y).coefficients
    replicates = bootstrap_coefficients(X, y, [0.8], None, seed=0)
    assert replicates.shape == (200, *fit.shape)
    assert (replicates.min(axis=0) - 1e-3 <= fit).all()
    assert (fit <= replicates.max(axis=0) + 1e-3).all()
    assert bootstrap_coefficients(X, y, [0.8], None, 0, fit) == pytest.approx(replicates)


def test_bands_for_tied_counts_match_refits_to_resampled_groups():
    rng = np.random.default_rng(0)
    groups = rng.integers(500, size=5000)
    X = rng.uniform(size=(500, 3))[groups]
    y = rng.poisson(np.exp(1.2 * X[:, 0] - 0.4 + rng.normal(0, 0.6, 500)[groups])).astype(float)
    refits = []
    for _ in range(60):
        rows = np.repeat(np.arange(5000), rng.poisson(1, 500)[groups])
        refits.append(LinearQuantiles([0.25]).fit(X[rows], y[rows]).coefficients)
    replicates = bootstrap_coefficients(X, y, [0.25], groups, seed=0)
    assert replicates.std(axis=0).sum() == pytest.approx(np.std(refits, axis=0).sum(), rel=0.3)


def test_close_levels_of_a_large_table_each_get_the_spread_of_theory():
    random, levels = np.random.default_rng(0), np.arange(5, 96, 2) / 100
    X, y = random.normal(size=(20_000, 2)), random.normal(size=20_000)
    replicates = bootstrap_coefficients(X, y, levels, None, seed=0)
    theory = np.sqrt(levels * (1 - levels) / len(y)) / norm.pdf(norm.ppf(levels))
    assert replicates.std(axis=0).mean(axis=1) == pytest.approx(theory, rel=0.15)
    assert replicates.mean(axis=0)[:, 0] == pytest.approx(norm.ppf(levels), abs=0.04)
