import numpy as np
import pytest
from scipy import signal, stats

from benchmarks import panels
from reportgen.analysis.stats.panel import Panel
from reportgen.readers.arrays import predictions_from_arrays
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import Dependence
from tests.support import bell, finding, judge_z


def test_equal_groups_give_the_t_interval_of_their_means():
    groups = np.repeat(np.arange(6), 10)
    z = bell(6)[groups] + bell(60, std=0.3)
    exact = stats.ttest_1samp(z.reshape(6, 10).mean(axis=1), 0).confidence_interval(0.991)
    assert finding(judge_z(z, groups=groups), "bias").interval == pytest.approx(exact)


def test_a_long_series_has_the_variance_inflation_of_its_autoregression():
    series = signal.lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=(20, 10_000)))
    dependence = Dependence(10_000, steps=Clusters(np.arange(10_000)))
    factors = [dependence.inflation(z).factor for z in series]
    assert np.mean(factors) == pytest.approx(1.6 / 0.4, rel=0.1)


def test_horizons_that_are_not_named_show_as_outcomes_that_recur():
    case = panels.random_walk(np.random.default_rng(0), horizons=5, series=3)
    unnamed = predictions_from_arrays(**case | {"horizon": None}).observations
    assert Dependence.of(unnamed).overlap == 4
    folds_repeated = unnamed.take(np.tile(np.flatnonzero(case["horizon"] == 1), 3))
    assert Dependence.of(folds_repeated).overlap == 0


def test_series_measure_the_overlap_of_their_forecasts():
    case = panels.random_walk(np.random.default_rng(0), origins=400, horizons=3, series=40)
    panel = Panel.of(predictions_from_arrays(**case).observations)
    z = (case["observed"] - case["mean"]) / case["std"]
    # One shock enters h of the errors at horizon h, each with the weight 1 / √h.
    assert panel.overlap_inflation(z) == pytest.approx(np.sqrt([1, 2, 3]).sum() ** 2 / 3, rel=0.06)


@pytest.mark.parametrize(
    "codes",
    [
        np.repeat([3, 0, 3, 1], 50),
        np.arange(200) % 4,
        np.tile([1, 1, 0, 4], 10_000),
        np.r_[np.tile([1, 1, 0, 4], 10_000), [1, 1, 4, 0]],
    ],
)
def test_sums_by_cluster_are_the_same_for_runs_and_repeats_of_codes(codes):
    values = np.random.default_rng(0).normal(size=len(codes))
    expected = [values[codes == code].sum() for code in range(6)]
    assert Clusters(codes, 6).sums(values) == pytest.approx(expected)
