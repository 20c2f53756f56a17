import numpy as np
import pytest

from reportgen.corrections.rescaling import Rescaling
from reportgen.forecasts import NormalForecast, QuantileForecast, SampleForecast
from tests.support import bell

STANDARD = NormalForecast(np.zeros(2000), np.ones(2000))


@pytest.mark.parametrize(
    "forecast",
    [
        STANDARD,
        QuantileForecast.of(STANDARD, [0.1, 0.5, 0.9]),
        QuantileForecast.of(STANDARD, [0.05, 0.8]),
        SampleForecast(np.tile(bell(199), (2000, 1))),
    ],
)
def test_every_form_recovers_the_shift_and_factor(forecast):
    rescaling = Rescaling.learn(bell(2000, 5, 3), forecast, with_shift=True)
    assert (rescaling.shift, rescaling.factor) == pytest.approx((5, 3), rel=0.02)
    corrected = rescaling.apply(forecast, ())
    assert corrected.quantile(0.9) == pytest.approx(5 + 3 * 1.2816, rel=0.02)
