import numpy as np
import pytest
from scipy import stats

from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import main_pair
from reportgen.readers.arrays import forecast_from_keywords


def test_a_missing_level_is_read_off_the_normal_curve():
    forecast = QuantileForecast(np.array([0.025, 0.841345]), np.array([[10 - 1.96 * 2, 12.0]]))
    assert (forecast.centre[0], forecast.scale[0]) == pytest.approx((10, 2), abs=1e-3)


@pytest.mark.parametrize(
    "frozen",
    [
        stats.poisson([0.01, 3, 40], [0, 2, -1]),
        stats.poisson([1, 10, 1e6]),
        stats.nbinom([0.2, 1, 9], 0.3),
        stats.binom([1, 3, 20], 0.5),
        stats.randint([-3, 0, 5], 9),
        stats.skellam([1, 2, 3], 2),
        stats.geom(0.2),
        stats.zipf([2.5, 4, 6]),
    ],
)
def test_quantiles_of_counts_are_scipys(frozen):
    forecast = forecast_from_keywords({"distribution": frozen}, 3)
    for level in (1e-6, 0.03, 0.3, 0.5, 0.9, 0.9999):
        assert (forecast.quantile(level) == frozen.ppf(level)).all()


def test_rounding_is_not_a_crossing():
    values = np.array([[0.0, -1e-14, 5.0], [0.0, -1e-3, 5.0]])
    assert QuantileForecast(np.array([0.1, 0.5, 0.9]), values).crossings()[:, 0].tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("levels", "pair"),
    [([0.01, 0.05, 0.5, 0.95, 0.99], (0.05, 0.95)), ([0, 0.6, 0.9, 1], (0.6, 0.9)), ([0.5], None)],
)
def test_the_main_interval(levels, pair):
    assert main_pair(levels) == pair
