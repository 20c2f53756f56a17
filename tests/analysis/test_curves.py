import numpy as np
import polars as pl
import pytest

from reportgen.analysis.curves import line_crossings
from reportgen.forecasts import QuantileForecast
from reportgen.models.full_fit import QuantileCurves
from reportgen.rows.observations import Feature
from tests.support import evaluate


@pytest.mark.parametrize(("end", "inside"), [(10, True), (3, False)])
def test_two_lines_cross_where_algebra_says(end, inside):
    x = np.linspace(0, end, 11)
    lines = QuantileForecast(np.array([0.4, 0.6]), np.column_stack([3 + x, 3.4 + 0.9 * x]))
    [crossing] = line_crossings(QuantileCurves(Feature("x", x), lines, others_held=False))
    assert (crossing.x, crossing.y, crossing.inside) == (pytest.approx(4), pytest.approx(7), inside)


def test_the_fan_follows_the_influential_feature_and_its_bands_hold_the_true_slopes():
    rng = np.random.default_rng(0)
    idle, x = rng.uniform(1, 5, (2, 500))
    table = pl.DataFrame({"idle": 1000 * idle, "x": x, "y": 2 * x + x * rng.normal(size=500)})
    curves = evaluate(table, {"kind": "quantile", "levels": [0.1, 0.9]}).curves
    slopes = [c for c in curves.coefficients if c.term == "x"]
    assert curves.along == "x"
    for slope, truth in zip(slopes, (2 - 1.2816, 2 + 1.2816), strict=True):
        assert slope.interval[0] < truth < slope.interval[1] < slope.interval[0] + 1.2
