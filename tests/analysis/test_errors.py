import numpy as np
import pytest
from scipy import optimize, stats

import reportgen
from reportgen.analysis.stats.censored import Likelihood, Moments, Ranges
from reportgen.analysis.stats.estimates import VariancePart, anytime_rate, ratio_score, std_bounds
from tests.support import GIVEN, bell, evaluate, finding


@pytest.mark.parametrize("ends", [(-1, 0.5), (-np.inf, -2), (1.6, np.inf), (6, 7), (-12, -11)])
def test_moments_in_a_range_are_those_of_a_truncated_normal(ends):
    moments = Moments.within(*np.array(ends, float)[:, None])
    theirs = [stats.truncnorm(*ends).moment(order) for order in (1, 2, 3, 4)]
    assert np.ravel(moments) == pytest.approx(theirs, rel=1e-6)


def test_the_fit_and_its_bounds_are_those_of_a_general_optimiser():
    cuts, counts = np.array([-np.inf, -1.3, 0, 0.7, 1.6, np.inf]), np.array([20.0, 45, 40, 50, 45])

    def deviance(mean, std):
        return -2 * counts @ np.log(np.diff(stats.norm.cdf(cuts, mean, std)))

    best = optimize.minimize(lambda both: deviance(*both), [0, 1], method="Nelder-Mead")
    ours = Likelihood(cuts[:-1], cuts[1:], counts)
    assert ours.fit == pytest.approx(best.x, rel=2e-3)
    at_bound = [
        optimize.minimize_scalar(lambda std: deviance(ours.mean_bound(2), std), (1, 2)).fun,
        optimize.minimize_scalar(lambda mean: deviance(mean, ours.std_bound(-2)), (0, 1)).fun,
    ]
    assert np.array(at_bound) - best.fun == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("above", [2, 3, 10, 11])
def test_the_upper_bound_on_the_spread_holds_with_an_empty_tail(above):
    cuts, counts = np.array([-1.645, 1.645, np.inf]), np.array([50.0 - above, above])
    ours = Likelihood(cuts[:-1], cuts[1:], counts)

    def least_deviance(std):
        chances = np.diff(stats.norm.cdf(cuts, np.linspace(-1, 1.6, 2000)[:, None], std))
        return np.min(-2 * np.log(chances + 1e-300) @ counts)

    rise = least_deviance(ours.std_bound(2.5)) - least_deviance(ours.fit[1])
    assert rise == pytest.approx(2.5**2, rel=0.15)


def test_exact_values_beside_censored_ones_are_fitted_as_scipy_does():
    values = np.random.default_rng(3).normal(0.4, 1.3, 200)
    low, high = np.where(values < -0.5, -np.inf, values), np.maximum(values, -0.5)
    theirs = stats.norm.fit(stats.CensoredData.left_censored(high, values < -0.5))
    ours = Likelihood.of(Ranges(low, high), np.ones(200), fits_std=True)
    assert ours.fit == pytest.approx(theirs, abs=3e-3)


def test_bounds_on_a_sum_of_variances_hold_their_share():
    rng = np.random.default_rng(0)
    draws = zip(0.3 * rng.chisquare(3, 2000) / 3, 0.7 * rng.chisquare(200, 2000) / 200, strict=True)
    bounds = np.array(
        [std_bounds([VariancePart(a, 3), VariancePart(b, 200)], 0.1) for a, b in draws]
    )
    assert [np.mean(bounds[:, 0] > 1), np.mean(bounds[:, 1] < 1)] == pytest.approx(
        [0.05] * 2, abs=0.015
    )


@pytest.mark.parametrize("ratio", [0.1, 0.4, 2.5, 4])
def test_the_score_of_two_mean_squares_is_that_of_the_f_distribution(ratio):
    score = ratio_score(np.array(ratio), np.array(10.0), np.array(1.0), np.array(200.0), 1.0)
    assert score == pytest.approx(stats.norm.ppf(stats.f.cdf(ratio, 10, 200)), abs=0.06)


def test_the_anytime_rate_holds_over_every_look():
    sums = np.random.default_rng(0).normal(size=(4000, 1000)).cumsum(axis=1)
    rows = np.arange(1, 1001)
    critical = stats.norm.isf([anytime_rate(n, 0.05) / 2 for n in rows]) * np.sqrt(rows)
    assert 0.02 < np.mean((np.abs(sums) > critical).any(axis=1)) < 0.05


@pytest.mark.parametrize("rows", [1500, 40_000])
@pytest.mark.parametrize("keys", [{"bounds": (-0.8, None)}, {"resolution": 2.0}])
def test_the_true_spread_is_seen_through_limits_and_rounding(rows, keys):
    mean = np.random.default_rng(3).uniform(-1, 1, rows)
    true = mean + bell(rows, 0.2, 1.25)
    observed = np.maximum(true, -0.8) if "bounds" in keys else 2 * np.round(true / 2)
    metrics = reportgen.assess(observed, mean=mean, std=1, **keys).metrics
    assert (metrics["mean_z"], metrics["std_z"]) == pytest.approx((0.2, 1.25), abs=2 / rows**0.5)


def test_values_below_a_detection_limit_are_judged_as_such():
    mean = np.random.default_rng(3).uniform(0, 4, 600)
    true = mean + bell(600)
    cells = np.where(true < 1.5, "<1.5", true.round(4).astype(str))
    evaluation = evaluate({"y": cells, "mean": mean, "std": np.ones(600)}, GIVEN)
    assert (evaluation.status, evaluation.rows) == ("pass", 600)
    as_numbers = reportgen.assess(np.maximum(true, 1.5), mean=mean, std=1)
    assert finding(as_numbers, "bias").fired
