"""Counts that are stated as members or quantiles, against the Poisson law that made them."""

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen import Correction
from reportgen.config.model_base import DEFAULT_LEVELS, ModelBase
from reportgen.corrections import learn
from reportgen.corrections.counts import rounded, spread_out
from reportgen.forecasts import QuantileForecast, SampleForecast, scores
from reportgen.readers.arrays import forecast_from_keywords, predictions_from_arrays

FORMS = {
    "samples": lambda rng, rate: rng.poisson(rate[:, None], (len(rate), 40)),
    "quantiles": lambda _, rate: {one: stats.poisson.ppf(one, rate) for one in DEFAULT_LEVELS},
    "distribution": lambda _, rate: stats.poisson(rate),
}


def demand(form, rows, truth, seed):
    """The measurements, the forecast's keyword, and the forecast that would be right."""
    rng = np.random.default_rng(seed)
    rate = rng.uniform(0.5, 2.5, rows)
    stated, right = ({form: FORMS[form](rng, one)} for one in (rate, truth * rate))
    return rng.poisson(truth * rate).astype(float), stated, right


def learnt(method, observed, stated):
    seen = predictions_from_arrays(observed, **stated)
    return learn(ModelBase(recalibrate=method), seen.observations, seen.forecast)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", ["scale", "shift-scale", "noise", "adaptive", "conformal"])
def test_counts_stay_counts_through_a_file(method, form, tmp_path):
    learnt(method, *demand(form, 300, 0.4, 0)[:2]).save(tmp_path / "fix.json")
    forecast = Correction.load(tmp_path / "fix.json").apply(**demand(form, 200, 0.4, 1)[1])
    values = forecast.draws
    if values is None:
        values = np.array([forecast.quantile(level) for level in DEFAULT_LEVELS])
    assert set(np.unique(values)) <= set(range(30))


@pytest.mark.parametrize("form", ["samples", "quantiles"])
@pytest.mark.parametrize("truth", [0.5, 1.8])
def test_the_advised_fix_gains_nearly_as_much_as_the_true_rate_would(form, truth):
    observed, stated, _ = demand(form, 400, truth, 2)
    correction = reportgen.assess(observed, **stated).correction
    observed, stated, right = demand(form, 5000, truth, 3)
    forecasts = *map(forecast_from_keywords, (stated, right)), correction.apply(**stated)
    before, best, after = (scores.wis(observed, one, DEFAULT_LEVELS).mean() for one in forecasts)
    assert before - after > 0.8 * (before - best)


def test_a_shift_of_a_quarter_raises_a_quarter_of_the_members():
    raw = SampleForecast(np.array([[3.0, 0, 0, 3, 0, 3, 3, 0]]))
    moved = rounded(spread_out(raw).adjusted(0.25, 1.0), raw)
    assert moved.ordered.tolist() == [[0, 0, 0, 1, 3, 3, 3, 4]]


def test_spreading_and_rounding_alone_change_nothing():
    values = np.random.default_rng(4).integers(-2, 4, (50, 5)).astype(float)
    members = SampleForecast(values)
    assert np.array_equal(rounded(spread_out(members), members).samples, values)
    quantiles = QuantileForecast(np.array([0, 0.1, 0.5, 0.6, 1]), np.sort(values))
    assert np.array_equal(rounded(spread_out(quantiles), quantiles).values, np.sort(values))


def test_whole_forecasts_of_a_continuous_target_are_not_rounded():
    observed, stated, _ = demand("quantiles", 300, 2, 5)
    correction = learnt("shift-scale", observed + 0.3, stated)
    assert (correction.apply(**stated).quantile(0.5) % 1).all()


def test_the_order_of_the_rows_does_not_matter():
    observed, stated, _ = demand("samples", 200, 2, 6)
    backwards = learnt("shift-scale", observed[::-1], {"samples": stated["samples"][::-1]})
    shift = learnt("shift-scale", observed, stated).parameters.shift.overall
    assert backwards.parameters.shift.overall == pytest.approx(shift)
