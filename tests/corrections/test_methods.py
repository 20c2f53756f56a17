import numpy as np
import pytest
from scipy import integrate, stats

import reportgen
from reportgen.config.model_base import ModelBase
from reportgen.corrections import learn
from reportgen.corrections.lesson import weighted_quantile
from reportgen.corrections.shrinkage import shrunk
from reportgen.corrections.tails import HEAVY, NORMAL
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import bell


def learnt(method, observed, settings=None, **keywords):
    seen = predictions_from_arrays(observed, **keywords)
    return learn(ModelBase(recalibrate=method, **settings or {}), seen.observations, seen.forecast)


def width(forecast):
    return forecast.quantile(0.95) - forecast.quantile(0.05)


@pytest.mark.parametrize(
    ("tails", "known"), [(NORMAL, stats.norm()), (HEAVY, stats.t(4, 0, 0.831))]
)
@pytest.mark.parametrize("ends", [(-1e11, -0.5), (0.2, 0.9), (4.0, 1e11)])
def test_a_ranged_error_has_the_moments_of_its_integral(tails, known, ends):
    low, high = np.where(np.abs(ends) > 100, np.sign(ends) * np.inf, ends)
    chance = known.sf(low) - known.sf(high)
    for power, moment in enumerate(tails.between(*np.array(ends)[:, None])):
        integral, _ = integrate.quad(
            lambda t, n: tails.weight(np.array(t)) * t**n * known.pdf(t), low, high, args=(power,)
        )
        assert moment[0] == pytest.approx(integral / chance, rel=1e-4)


def test_a_factor_is_shrunk_by_its_doubt():
    def factor(rows, std):
        observed = np.resize([std, -std], rows)
        return learnt("scale", observed, mean=0, std=1).apply(mean=0, std=1).std[0]

    assert factor(30, 1.1) == 1
    assert 1.2 < factor(30, 1.4) < 1.3
    assert factor(3000, 1.5) == pytest.approx(1.5, abs=0.005)


@pytest.mark.parametrize(("estimate", "error"), [(0.15, 0.06), (-0.3, 0.1), (0.6, 0.15)])
def test_shrinkage_gives_the_posterior_mean(estimate, error):
    faults = np.linspace(-3, 3, 6001)
    prior = stats.norm.pdf(faults, 0, 0.1) + stats.norm.pdf(0, 0, 0.1) / 20
    mean = np.average(faults, weights=prior * stats.norm.pdf(estimate, faults, error))
    assert shrunk(np.array(estimate), np.array(error), 0.1) == pytest.approx(mean)


def test_shrinkage_leaves_at_most_one_standard_error_uncorrected():
    estimates = np.linspace(-3, 3, 601)
    assert np.abs(estimates - shrunk(estimates, np.array(0.4), 0.1)).max() == pytest.approx(0.4)


def test_measurements_on_a_bound_do_not_narrow_the_error_bars():
    observed = np.maximum(bell(2000, std=2), 0)
    correction = learnt("shift-scale", observed, mean=0, std=1, bounds=(0, None))
    forecast = correction.apply(mean=0, std=1)
    assert forecast.quantile(0.975)[0] == pytest.approx(3.92, abs=0.1)
    assert forecast.quantile(0.025)[0] == 0


def test_a_shift_follows_the_scale_of_each_row():
    scale = 10.0 ** (np.arange(400) % 4)
    correction = learnt("shift-scale", scale * bell(400, 0.8), mean=0, std=scale)
    assert correction.apply(mean=0, std=[1, 1000]).mean == pytest.approx([0.8, 800], rel=0.03)
    correction = learnt("shift-scale", 3 + scale * bell(400), mean=0, std=scale)
    assert correction.apply(mean=0, std=[1, 1000]).mean == pytest.approx([3, 3], rel=0.1)


def test_the_noise_that_was_left_out_is_found():
    std = np.geomspace(0.01, 1, 3000)
    correction = learnt("noise", np.hypot(std, 0.5) * bell(3000), mean=0, std=std)
    assert correction.apply(mean=0, std=[0, 1]).std == pytest.approx([0.5, 1.118], rel=0.03)


@pytest.mark.parametrize("truth", [stats.t(2.5), stats.expon(-1), stats.norm(0, 3)])
def test_the_adaptive_correction_finds_the_errors_quantiles(truth):
    errors = truth.ppf((np.arange(4000) + 0.5) / 4000)
    forecast = learnt("adaptive", errors, mean=0, std=1).apply(mean=0, std=1)
    for level in (0.05, 0.25, 0.5, 0.75, 0.95):
        assert truth.cdf(forecast.quantile(level)[0]) == pytest.approx(level, abs=0.03)
        assert forecast.pit(forecast.quantile(level))[0] == pytest.approx(level)


def test_the_adaptive_correction_follows_series_and_horizon():
    series, horizon = np.arange(3000) % 5, np.arange(3000) // 5 % 4 + 1
    errors = bell(3000) * np.sqrt(horizon) * np.where(series == 2, 3, 1)
    correction = learnt("adaptive", errors, mean=0, std=1, series=series, horizon=horizon)
    forecast = correction.apply(mean=np.zeros(3), std=1, series=[0, 0, 2], horizon=[1, 4, 1])
    assert width(forecast) / 3.29 == pytest.approx([1, 2, 3], rel=0.15)


def test_recent_rows_count_for_more():
    growth = np.linspace(1, 3, 400)
    correction = learnt("scale", bell(400) * growth, mean=0, std=1, order=np.arange(400))
    assert correction.apply(mean=0, std=1).std[0] == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    ("rows", "level", "rank"),
    [(9, 0.9, 9), (19, 0.9, 18), (99, 0.9, 90), (24, 0.8, 20), (99, 0.55, 55)],
)
def test_conformal_ranks_are_exact(rows, level, rank):
    assert weighted_quantile(np.arange(rows, 0.0, -1), np.ones((1, rows)), level) == rank


def test_too_few_rows_for_conformal_are_refused_with_the_number_needed():
    with pytest.raises(reportgen.InputError, match="9 rows are needed"):
        learnt("conformal", np.arange(3.0), {"levels": [0.05, 0.95]}, mean=0, std=0)


def test_the_conformal_margin_is_the_ranked_error():
    errors = np.arange(1.0, 20) * (-1) ** np.arange(19)
    correction = learnt("conformal", errors, {"levels": [0.05, 0.95]}, mean=0, std=0)
    assert correction.apply(mean=[100]).values.tolist() == [[82, 118]]


def test_conformal_coverage_holds_on_average_for_skewed_errors():
    rng, held = np.random.default_rng(0), []
    interval = {"lower": 0.9, "upper": 1.1, "level": 0.9}
    for _ in range(300):
        forecast = learnt("conformal", rng.exponential(size=19), **interval).apply(**interval)
        held.append(np.diff(stats.expon.cdf(forecast.values[0])))
    assert np.mean(held) == pytest.approx(0.9, abs=0.012)


@pytest.mark.parametrize("has_widths", [True, False])
def test_conformal_offsets_do_not_swamp_a_small_series(has_widths):
    scale = 10.0 ** (np.arange(800) % 4)
    observed = 2 * scale * bell(800)
    correction = learnt("conformal", observed, mean=0, std=scale * has_widths, series=scale)
    forecast = correction.apply(mean=0, std=np.array([1, 1000]) * has_widths, series=[1, 1000])
    assert width(forecast) == pytest.approx([6.58, 6580], rel=0.2)
