import numpy as np
import pytest

from reportgen.analysis.stats import bands
from reportgen.report.figures import plotted


@pytest.mark.parametrize("rows", [3, 10, 100, 3000])
def test_the_quantile_band_holds_a_perfect_model_95_times_in_100(rows):
    draws = np.sort(np.random.default_rng(rows).uniform(size=(4000, rows)))
    shown = draws[:, bands.plotted_ranks(rows) - 1]
    low, high = bands.order_band(rows)
    assert ((low <= shown) & (shown <= high)).all(axis=1).mean() == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize("rows", [10, 50, 1000, 1_000_000])
def test_the_coverage_band_holds_a_perfect_model_95_times_in_100(rows):
    levels = plotted.COVERAGE_LEVELS
    counts = np.random.default_rng(rows).multinomial(
        rows, np.diff(levels, prepend=0, append=1), 8000
    )
    shares = counts.cumsum(axis=1)[:, :-1] / rows
    low, high = bands.share_band(rows, tuple(levels))
    assert 0.943 < ((low <= shares) & (shares <= high)).all(axis=1).mean() < 0.967


def test_the_histogram_band_holds_a_perfect_ensemble():
    chances = np.full(9, 1 / 9)
    shares = np.random.default_rng(0).multinomial(2000, chances, 8000) / 2000
    low, high = bands.histogram_band(2000, chances)
    assert 0.945 < ((low <= shares) & (shares <= high)).all(axis=1).mean() < 0.965


def test_thinning_keeps_the_extremes():
    values = np.random.default_rng(0).normal(size=100_000)
    kept = values[plotted.thinned(500, values)]
    assert len(kept) <= 510
    assert (kept.min(), kept.max()) == (values.min(), values.max())
