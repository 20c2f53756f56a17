import numpy as np
import pytest

from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import main_pair


def test_a_missing_level_is_read_off_the_normal_curve():
    forecast = QuantileForecast(np.array([0.025, 0.841345]), np.array([[10 - 1.96 * 2, 12.0]]))
    assert (forecast.centre[0], forecast.scale[0]) == pytest.approx((10, 2), abs=1e-3)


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
