import numpy as np
import pytest
from scipy import stats

from reportgen.analysis.stats import bands


def share_inside(draws, independent_rows):
    rows = draws.shape[1]
    shown = np.sort(draws)[:, bands.plotted_ranks(rows) - 1]
    low, high = bands.order_band(rows, independent_rows)
    return ((low <= shown) & (shown <= high)).all(axis=1).mean()


@pytest.mark.parametrize("rows", [3, 10, 100, 3000])
def test_the_quantile_band_holds_a_perfect_model_95_times_in_100(rows):
    draws = np.random.default_rng(rows).uniform(size=(4000, rows))
    assert share_inside(draws, rows) == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize("correlation", [0.3, 0.7, 1])
def test_the_quantile_band_holds_a_perfect_model_with_replicates(correlation):
    random = np.random.default_rng(1)
    shared = np.repeat(random.normal(size=(3000, 40)), 5, axis=1)
    z = correlation**0.5 * shared + (1 - correlation) ** 0.5 * random.normal(size=shared.shape)
    assert share_inside(stats.norm.cdf(z), round(200 / (1 + 4 * correlation))) > 0.94


def test_replicates_do_not_excuse_a_wild_row():
    assert stats.norm.ppf(bands.order_band(300, 30)[1][-1]) < 5


@pytest.mark.parametrize("rows", [10, 50, 1000, 1_000_000])
def test_the_coverage_band_holds_a_perfect_model_95_times_in_100(rows):
    levels = np.append(np.arange(1, 20) / 20, 0.99)
    counts = np.random.default_rng(rows).multinomial(
        rows, np.diff(levels, prepend=0, append=1), 8000
    )
    shares = counts.cumsum(axis=1)[:, :-1] / rows
    low, high = bands.share_band(rows, tuple(levels))
    assert 0.943 < ((low <= shares) & (shares <= high)).all(axis=1).mean() < 0.967


@pytest.mark.parametrize("rows", [3, 17, 400, 10_000_000])
def test_count_bounds_are_binomial_quantiles(rows):
    chances = np.array([0.001, 0.05, 0.37, 0.5, 0.9, 0.99])
    expected = stats.binom.interval(1 - 0.004, rows, chances)
    assert np.array_equal(bands.count_bounds(rows, chances, 0.004), expected)


def test_the_histogram_band_holds_a_perfect_ensemble():
    chances = np.full(9, 1 / 9)
    shares = np.random.default_rng(0).multinomial(2000, chances, 8000) / 2000
    low, high = bands.histogram_band(2000, chances)
    assert 0.945 < ((low <= shares) & (shares <= high)).all(axis=1).mean() < 0.965
