"""What figures show, read from their data before it is drawn."""

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen.advice.calibrated import Calibration
from reportgen.analysis.evidence import Evidence
from reportgen.config.thresholds import Thresholds
from reportgen.readers.arrays import predictions_from_arrays
from reportgen.report.figures.labels import fitted, width_of
from reportgen.report.figures.selection import model_charts
from reportgen.report.judged import JudgedModel
from tests.support import bell

X = np.linspace(1, 10, 400)


def charts(observed, **forecast):
    evidence = Evidence(predictions_from_arrays(observed, **forecast), Thresholds())
    outcome = JudgedModel(
        reportgen.assess(observed, **forecast), "y", evidence, Calibration(evidence)
    )
    return {chart.name: chart for chart in model_charts(outcome)}


def test_the_qq_slope_is_std_z_before_calibration_and_one_after():
    drawn = charts(X + bell(400, std=2), mean=X, std=1)
    for name, slope, words in (("qq", 2, "leave"), ("qq-calibrated", 1, "stay inside")):
        points = drawn[name].panels[0].layers[-1]
        assert stats.linregress(points.x, points.y).slope == pytest.approx(slope, rel=0.05)
        assert words in drawn[name].caption


def test_band_width_is_set_beside_least_squares():
    observed = 2 * X + X * bell(400)
    drawn = charts(observed, quantiles={0.05: 0.355 * X, 0.95: 3.645 * X}, features={"x": X})
    model, reference = drawn["width"].panels[0].layers
    residuals = observed - np.polyval(np.polyfit(X, observed, 1), X)
    assert model.y == pytest.approx(3.29 * model.x)
    assert reference.y[0] == pytest.approx(2 * 1.6448536 * residuals.std(ddof=2))


def test_a_narrow_ensemble_has_a_u_shaped_rank_histogram():
    members = X[:, None] + np.random.default_rng(2).normal(size=(400, 9))
    bars = charts(X + bell(400, std=3), samples=members)["ranks"].panels[0].layers[-1].y
    assert min(bars[0], bars[-1]) > 2 > bars[1:-1].max()


@pytest.mark.parametrize("text", ["ligand " * 30 + "A", "収率" * 40 + "A"])
def test_a_long_label_fits_and_keeps_its_end(text):
    label = fitted(text, 100, 8)
    assert width_of(label, 8) <= 105
    assert label.endswith("A")
