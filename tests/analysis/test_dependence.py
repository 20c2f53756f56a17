import numpy as np
import pytest
from scipy import signal, stats

from reportgen.analysis.stats.clusters import Clusters
from reportgen.analysis.stats.dependence import Dependence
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
