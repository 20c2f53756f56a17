import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import mean_pinball_loss, r2_score

import reportgen
from tests.support import bell, judge_z


@pytest.mark.parametrize(
    ("observed", "quantiles", "wis"),
    [
        (10, {0.1: 8, 0.5: 10, 0.9: 12}, 0.26667),
        (0, {0.1: 1, 0.5: 0, 0.9: -1}, 1.2),
        (0, {0.6: 1, 0.9: 2}, 0.6),
        (2, {0: 0, 0.25: 1, 0.5: 2, 0.75: 3, 1: 4}, 0.2),
    ],
)
def test_wis_matches_hand_values(observed, quantiles, wis):
    evaluation = reportgen.assess([observed], quantiles={t: [q] for t, q in quantiles.items()})
    assert evaluation.metrics["wis"] == pytest.approx(wis, abs=1e-5)


def test_crossed_quantiles_are_scored_as_given_and_sorted():
    metrics = reportgen.assess([0], quantiles={0.1: [1], 0.5: [0], 0.9: [-1]}).metrics
    assert (metrics["crossed_rows"], metrics["crossed_pairs"]) == (1, 2)
    assert metrics["wis_sorted"] == pytest.approx(0.13333, abs=1e-5)
    assert metrics["sorting_change"] == pytest.approx(4 / 3)


def test_wis_parts_and_interval_score_match_hand_values():
    # Width 0.1 x 4, a miss of 3 over the top and half of 5 over the median, all over 1.5.
    metrics = reportgen.assess([15], quantiles={0.1: [8], 0.5: [10], 0.9: [12]}).metrics
    parts = metrics["wis_width"], metrics["wis_over"], metrics["wis_under"]
    assert parts == pytest.approx((0.4 / 1.5, 0, 5.5 / 1.5))
    assert metrics["interval_score"] == pytest.approx(4 + 10 * 3)
    low = reportgen.assess([5], quantiles={0.1: [8], 0.5: [10], 0.9: [12]}).metrics
    assert (low["wis_over"], low["interval_score"]) == pytest.approx((5.5 / 1.5, 34))


def test_a_far_outlier_has_a_finite_likelihood():
    assert judge_z([40.0]).metrics["nll"] == pytest.approx(800.92, abs=0.005)


def test_normal_scores_match_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    y, mean, std = rng.normal(size=6), rng.normal(size=6), rng.uniform(0.5, 2, 6)
    evaluation = reportgen.assess(y, mean=mean, std=std)

    def crps(value, law):
        below = integrate.quad(lambda x: law.cdf(x) ** 2, -30, value)[0]
        return below + integrate.quad(lambda x: law.sf(x) ** 2, value, 30)[0]

    expected = {
        "nll": -stats.norm.logpdf(y, mean, std).mean(),
        "crps": np.mean([crps(v, stats.norm(m, s)) for v, m, s in zip(y, mean, std, strict=True)]),
        "r2": r2_score(y, mean),
        "rmse": np.linalg.norm(y - mean) / np.sqrt(6),
        "mae": np.abs(y - mean).mean(),
        "std_z": stats.tstd((y - mean) / std),
        "mean_width": 2 * 1.6448536 * std.mean(),
    }
    assert {key: evaluation.metrics[key] for key in expected} == pytest.approx(expected)
    for score in evaluation.levels:
        quantile = stats.norm.ppf(score.level, mean, std)
        assert score.pinball == pytest.approx(mean_pinball_loss(y, quantile, alpha=score.level))


def test_ensemble_crps_matches_all_pairs():
    rng = np.random.default_rng(0)
    y, members = rng.normal(size=20), rng.normal(size=(20, 7))
    pairs = np.abs(members[:, :, None] - members[:, None]).mean()
    expected = np.abs(members - y[:, None]).mean() - pairs / 2
    assert reportgen.assess(y, samples=members).metrics["crps"] == pytest.approx(expected)


def test_miscalibration_area_matches_its_integral():
    area = integrate.quad(
        lambda p: p - 2 * stats.norm.cdf(stats.norm.ppf((1 + p) / 2) / 2) + 1, 0, 1
    )
    assert judge_z(bell(5000, std=2)).metrics["miscalibration_area"] == pytest.approx(
        area[0], abs=0.004
    )


def test_coverage_has_the_exact_binomial_interval():
    evaluation = reportgen.assess([0.0] * 37 + [9.0] * 13, quantiles={0.05: -1, 0.95: 1})
    exact = stats.binomtest(37, 50).proportion_ci()
    assert evaluation.coverage[0].interval == pytest.approx((exact.low, exact.high))
    assert "90% intervals held 74% of measurements" in evaluation.summary


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_levels_with_float_noise_still_form_intervals(kind):
    levels = np.arange(0.05, 1, 0.05).astype(kind)
    metrics = reportgen.assess(bell(200), quantiles={t: stats.norm.ppf(t) for t in levels}).metrics
    assert (metrics["coverage_50"], metrics["coverage_90"]) == pytest.approx((0.5, 0.9))
    assert not {"nll", "std_z", "crps", "coverage_95"} & metrics.keys()


def test_missing_rows_are_dropped_and_named():
    evaluation = reportgen.assess([0, 0, None, np.nan], quantiles={0.05: -1, 0.95: 1})
    assert (evaluation.rows, evaluation.dropped_rows, evaluation.metrics["coverage_90"]) == (
        2,
        2,
        1,
    )
    assert len(evaluation.dropped[0].rows) == 2


def test_a_column_vector_is_the_same_as_a_flat_one():
    assert judge_z(bell(50)[:, None]) == judge_z(bell(50))


def test_skill_matches_the_share_of_spread_explained():
    signal = 3**0.5 * np.random.default_rng(3).normal(size=20_000)
    metrics = reportgen.assess(signal + bell(20_000), mean=signal, std=1).metrics
    assert metrics["skill"] == pytest.approx(0.5, abs=0.01)
