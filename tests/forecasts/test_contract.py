"""Every form of forecast keeps the same promises."""

import numpy as np
import pytest
from scipy import integrate, stats

import reportgen
from reportgen import forecasts
from reportgen.analysis.diagnosis import evaluate
from reportgen.forecasts import (
    NormalForecast,
    QuantileForecast,
    ReshapedForecast,
    SampleForecast,
    within,
)
from reportgen.forecasts.transformed import transformed_back
from reportgen.readers.arrays import forecast_from_keywords
from reportgen.rows.observations import Observations, Predictions

ROWS = 3000
LEVELS = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95]
CENTRE = np.random.default_rng(0).uniform(0.3, 1.3, ROWS)
NORMAL = NormalForecast(CENTRE, 0.2 + CENTRE / 5)


def given(frozen):
    return forecast_from_keywords({"distribution": frozen}, ROWS)


def family(frozen):
    return lambda rng: (given(frozen), frozen.rvs(random_state=rng))


def from_normal(forecast, change=lambda values: values):
    return lambda rng: (forecast, change(rng.normal(NORMAL.mean, NORMAL.std)))


def ensemble(draw):
    return lambda rng: (SampleForecast((values := draw(rng))[:, 1:]), values[:, 0])


def warped(rng):
    counts = given(stats.poisson(5 * CENTRE))
    observed = stats.poisson.ppf(stats.norm.cdf(1.3 * rng.normal(size=ROWS)), 5 * CENTRE)
    return counts.adjusted(0, 1.3), observed


def reshaped(rng):
    """Twice as wide above the median."""
    scores, z = np.tile([-1.0, 0, 2], (ROWS, 1)), rng.normal(size=ROWS)
    forecast = ReshapedForecast(NORMAL, np.array([-1.0, 0, 1]), scores)
    return forecast, NORMAL.mean + NORMAL.std * np.where(z > 0, 2 * z, z)


# Each gives a right forecast, and observations that were drawn without its help.
FORMS = {
    "normal": from_normal(NORMAL),
    "t": family(stats.t(3 + CENTRE, CENTRE, 0.3)),
    "log-normal": family(stats.lognorm(0.5, scale=CENTRE)),
    "gamma": family(stats.gamma(2 * CENTRE + 1, scale=2)),
    "Weibull": family(stats.weibull_min(2, scale=CENTRE)),
    "Poisson": family(stats.poisson(3 * CENTRE)),
    "negative binomial": family(stats.nbinom(3, 1 / (1 + CENTRE))),
    "binomial": family(stats.binom(12, CENTRE / 2)),
    "quantiles": from_normal(QuantileForecast.of(NORMAL, LEVELS)),
    "samples": ensemble(lambda rng: rng.normal(CENTRE[:, None], 0.3, (ROWS, 40))),
    "tied samples": ensemble(lambda rng: rng.poisson(3 * CENTRE[:, None], (ROWS, 40)) * 1.0),
    "bounded": from_normal(within(NORMAL, (0.3, 1.4)), lambda values: values.clip(0.3, 1.4)),
    "log": from_normal(transformed_back(NORMAL, "log", -1, 2), lambda x: 2 * np.exp(x) - 1),
    "root": from_normal(transformed_back(NORMAL, "root"), lambda x: x.clip(0) ** 2),
    "arcsine": from_normal(
        transformed_back(NORMAL, "arcsine", 0, 100),
        lambda x: 100 * np.sin(x.clip(0, np.pi / 2)) ** 2,
    ),
    "warped": warped,
    "reshaped": reshaped,
}


@pytest.fixture(params=FORMS)
def case(request):
    forecast, observed = FORMS[request.param](np.random.default_rng(1))
    return forecast, np.asarray(observed, float)


def test_every_form_is_tested():
    tested = {type(make(np.random.default_rng(0))[0]).__name__ for make in FORMS.values()}
    assert tested == {name for name in forecasts.__all__ if name.endswith("Forecast")} - {
        "Forecast"
    }


def test_the_pit_of_a_right_forecast_is_uniform(case):
    low, high = case[0].pit(case[1])
    assert stats.kstest(np.random.default_rng(2).uniform(low, high), "uniform").pvalue > 0.001


def test_each_quantile_has_its_share_below_it(case):
    forecast, observed = case
    for level in LEVELS:
        quantile = forecast.quantile(level)
        assert np.mean(observed < quantile) - 0.03 < level < np.mean(observed <= quantile) + 0.03


def test_rows_taken_apart_and_joined_are_the_same(case):
    forecast, observed = case
    places = [np.arange(1, ROWS, 2), np.arange(0, ROWS, 2)]
    joined = forecast.assembled([forecast.take(rows) for rows in places], places)
    assert joined.is_finite()
    assert np.allclose(joined.pit(observed), forecast.pit(observed))
    assert all(np.allclose(v, forecast.columns()[name]) for name, v in joined.columns().items())


def test_it_can_be_moved_widened_and_bounded(case):
    forecast, observed = case
    wider, higher = forecast.adjusted(0, 1.5), forecast.adjusted(forecast.scale, 1)
    widths = [np.mean(f.quantile(0.75) - f.quantile(0.25)) for f in (forecast, wider)]
    assert widths[1] / widths[0] == pytest.approx(1.5, abs=0.2)
    assert np.mean(higher.centre - forecast.centre) == pytest.approx(forecast.scale.mean(), rel=0.4)
    low, high = np.quantile(observed, [0.3, 0.7])
    bounded = within(forecast, (low, high))
    assert (bounded.quantile(0.05).min(), bounded.quantile(0.95).max()) == (low, high)


def test_a_right_forecast_passes_and_a_narrowed_one_does_not(case):
    forecast, observed = case
    rows = Observations(observed, np.arange(ROWS))
    assert evaluate(Predictions(rows, forecast, rows.rows)).status == "pass"
    narrowed = evaluate(Predictions(rows, forecast.adjusted(0, 0.6), rows.rows))
    assert narrowed.finding("spread").verdict == "over-confident"


def test_the_crps_is_the_integral_that_defines_it(case):
    forecast, observed = case[0].take(slice(4)), case[1][:4]
    if forecast.form in ("quantiles", "samples"):
        return  # Their scores are tested against published values.
    for row, crps in enumerate(forecast.crps(observed)):
        grid = observed[row] + np.sinh(np.linspace(-9, 9, 40_000)) / 20
        cdf = forecast.take(np.full(len(grid), row)).pit(grid)[1]
        cdf[grid < forecast.quantile(1e-15)[row]] = 0
        squares = (cdf - (grid >= observed[row])) ** 2
        assert crps == pytest.approx(integrate.trapezoid(squares, grid), rel=5e-3)


@pytest.mark.parametrize("frozen", [stats.t(4, CENTRE, 2), stats.nbinom(3, CENTRE / 2)])
def test_the_log_score_is_scipys(frozen):
    observed = frozen.rvs(random_state=0)
    log_chance = frozen.logpdf if hasattr(frozen.dist, "pdf") else frozen.logpmf
    nll = reportgen.assess(observed, distribution=frozen).metrics["nll"]
    assert nll == pytest.approx(-log_chance(observed).mean())


def test_a_log_target_is_a_log_normal():
    observed, theirs = np.exp(CENTRE[::-1]), stats.lognorm(NORMAL.std, scale=np.exp(CENTRE))
    ours = transformed_back(NORMAL, "log")
    assert ours.log_score(observed) == pytest.approx(-theirs.logpdf(observed))
    assert ours.crps(observed) == pytest.approx(given(theirs).crps(observed))
