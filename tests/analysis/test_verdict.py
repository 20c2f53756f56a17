from html import escape

import numpy as np
import pytest
from scipy import stats

import reportgen
from benchmarks.scenarios import LEVELS, fivefold, normal, student
from benchmarks.verdicts import diagnoses
from tests.support import GIVEN, bell, config_for, finding, forecasts, judge_z

STANDARD = {level: stats.norm.ppf(level) for level in LEVELS}


@pytest.mark.parametrize(
    ("rows", "mean", "std", "status", "verdict"),
    [
        (100, 0.02, 0.98, "pass", "well-calibrated"),
        (100, -0.05, 1.45, "fail", "over-confident"),
        (100, 0.08, 0.72, "warn", "under-confident"),
        (100, 0.45, 1.02, "fail", "under-predicting"),
        (100, -0.45, 1.02, "fail", "over-predicting"),
        (100, 0.6, 1.6, "fail", "under-predicting"),
        (50_000, 0, 1.03, "pass", "well-calibrated"),
        (50_000, 0.09, 0.96, "pass", "well-calibrated"),
        (50_000, 0, 1.06, "warn", "over-confident"),
        (50_000, 0, 1.11, "fail", "over-confident"),
        (50_000, 0, 0.94, "warn", "under-confident"),
        (50_000, 0.11, 1, "warn", "under-predicting"),
        (50_000, 0.29, 1.11, "fail", "under-predicting"),
        (50_000, 0.12, 1.3, "fail", "over-confident"),
        (200, 12, 50, "fail", "over-confident"),
        (100, 0.32, 1, "warn", "under-predicting"),
        (50, 0, 1.28, "warn", "over-confident"),
        (60, 0, 1.09, "pass", "well-calibrated"),
        (60, 0, 1.12, "inconclusive", "inconclusive"),
        (60, 0, 0.8, "inconclusive", "inconclusive"),
        (60, 0.25, 1, "inconclusive", "inconclusive"),
        (50_000, 0.31, 1, "fail", "under-predicting"),
        (29, 0, 0.95, "inconclusive", "inconclusive"),
        (30, 0, 0.95, "pass", "well-calibrated"),
        (35, 0.33, 1, "inconclusive", "inconclusive"),
        (35, 0, 1.22, "inconclusive", "inconclusive"),
        (35, 0, 0.78, "inconclusive", "inconclusive"),
    ],
)
def test_verdict_for_exact_moments(rows, mean, std, status, verdict):
    evaluation = judge_z(bell(rows, mean, std))
    assert (evaluation.status, evaluation.verdict) == (status, verdict)


def test_heavy_tails_do_not_read_as_wrong_spread():
    found = diagnoses(lambda rng, rows: normal(rng, rows, draw=student), 400, 200)
    assert np.mean([diagnosis.finding("spread").fired for diagnosis in found]) < 0.05


def test_bias_and_spread_have_the_textbook_intervals():
    z = bell(40, 0.2, 1.1)
    bias, spread = (finding(judge_z(z), check) for check in ("bias", "spread"))
    assert bias.interval == pytest.approx(stats.ttest_1samp(z, 0).confidence_interval(0.991))
    assert spread.interval[0] == pytest.approx(1.1 * np.sqrt(39 / stats.chi2.ppf(0.991, 39)))


def test_an_inconclusive_verdict_says_what_could_hide_and_what_would_settle_it():
    evaluation = judge_z(bell(20, 0.15, 1.15))
    low, high = 1.15 * np.sqrt(19 / stats.chi2.ppf([0.95, 0.05], 19))
    assert f"Errors are {low:.2f} to {high:.2f} times their stated size" in evaluation.summary
    assert "1.6 times as wide are safe" in evaluation.next_step
    assert f"About {evaluation.rows_to_settle} more rows" in evaluation.next_step
    assert "slightly biased and over-confident" in evaluation.rule_of_thumb


def test_copies_of_a_row_add_no_evidence():
    z, groups = np.repeat(bell(10, 0.4, 1.3), 30), np.repeat(np.arange(10), 30)
    assert judge_z(z).status == "fail"
    grouped = judge_z(z, groups=groups)
    assert (grouped.verdict, grouped.independent_rows) == ("inconclusive", 10)


def test_a_few_groups_can_still_show_errors_that_are_far_too_large():
    assert judge_z(bell(200, std=3), groups=np.arange(200) % 4).verdict == "over-confident"


def test_a_drift_along_the_order_is_found():
    evaluation = judge_z(bell(400, std=0.9) + np.linspace(-0.8, 0.8, 400), order=np.arange(400))
    assert evaluation.change or finding(evaluation, "local-bias").fired
    assert evaluation.status != "pass"


def test_uneven_spread_names_the_feature_or_category():
    assert (
        finding(reportgen.assess(**fivefold(np.random.default_rng(0), 300)), "local-spread").along
        == "x"
    )
    solvent = np.tile(["THF", "MeCN", "DMF", "water"], 100)
    z = bell(400) * np.where(solvent == "DMF", 1.7, 0.6)
    assert (
        "solvent is DMF"
        in finding(judge_z(z, features={"solvent": solvent}), "local-spread").message
    )


@pytest.mark.parametrize(
    ("ratio", "gap", "verdict"),
    [(1.2, 0.25, "well-calibrated"), (1.3, 0, "uneven"), (1, 0.35, "uneven")],
)
def test_a_real_local_departure_must_also_be_large(ratio, gap, verdict):
    z = np.concatenate([bell(20_000, gap / 2, ratio**0.5), bell(20_000, -gap / 2, ratio**-0.5)])
    assert judge_z(z / z.std(), features={"half": np.repeat(["a", "b"], 20_000)}).verdict == verdict


@pytest.mark.parametrize(
    ("z", "word"),
    [
        (np.append(bell(199, std=0.8), 7), "Furthest out: row 199"),
        (stats.expon.ppf((np.arange(300) + 0.5) / 300) - 1, "skewed"),
        (stats.laplace.ppf((np.arange(600) + 0.5) / 600) / 2**0.5, "heavy tails"),
        (np.append(bell(150, -0.95, 0.3), bell(150, 0.95, 0.3)), "clusters"),
    ],
)
def test_shape_says_which_fault(z, word):
    evaluation = judge_z(z)
    assert evaluation.verdict == "non-normal"
    assert word in finding(evaluation, "shape").message


def test_shape_scores_match_scipy():
    from reportgen.analysis.stats.normality import Moments, kurtosis_score, skew_score

    z = np.random.default_rng(0).gamma(3, size=80)
    moments = Moments.of(z)
    assert skew_score(moments.skew, 80) == pytest.approx(stats.skewtest(z).statistic)
    assert kurtosis_score(moments.kurtosis, 80) == pytest.approx(stats.kurtosistest(z).statistic)


def test_skill_fires_for_useless_predictions_but_not_for_a_file_of_errors():
    useless = reportgen.assess(bell(500), mean=np.random.default_rng(5).normal(0, 0.1, 500), std=1)
    assert useless.verdict == "uninformative"
    assert not finding(judge_z(bell(500)), "skill").applies
    assert judge_z(bell(500, mean=1)).actions[0].verdict_after == "well-calibrated"


def test_a_sigma_of_zero_that_misses_is_never_a_pass():
    z, std = bell(100), np.ones(100)
    std[7] = 0
    missed = reportgen.assess(z, mean=0, std=std)
    assert missed.verdict == "over-confident"
    assert "row 7" in finding(missed, "spread").message
    mean = np.arange(100.0)
    hit = reportgen.assess(mean + z * std, mean=mean, std=std)
    assert hit.status == "pass"
    assert "row 7" in hit.notes[0]


def test_a_constant_target_gets_no_made_up_verdict():
    evaluation = judge_z(np.full(50, 2.0))
    assert evaluation.verdict == "inconclusive"
    assert "constant" in evaluation.summary


def test_a_variance_given_as_std_is_noticed_and_so_is_the_reverse():
    evaluation = reportgen.assess(bell(100, std=0.2), mean=0, std=0.04)
    assert evaluation.verdict == "over-confident"
    assert "looks like a variance" in evaluation.next_step
    assert "`std`" in reportgen.assess(bell(100, std=0.2), mean=0, variance=0.2).next_step
    assert "variance" not in " ".join(judge_z(bell(100, std=3)).advice)


def test_twenty_of_twenty_below_a_high_quantile_is_no_alarm():
    assert reportgen.assess(bell(20) - 9, quantiles={0.95: 0}).status == "inconclusive"


def test_counts_pass_against_their_true_quantiles_but_not_against_others():
    counts = np.random.default_rng(0).poisson(1, 3000)
    for rate, verdict in ((1, "well-calibrated"), (3, "over-predicting")):
        quantiles = {level: stats.poisson.ppf(level, rate) for level in LEVELS}
        assert reportgen.assess(counts, quantiles=quantiles).verdict == verdict


def test_shifted_quantiles_are_biased_and_not_too_narrow():
    evaluation = reportgen.assess(bell(2000, mean=1), quantiles=STANDARD)
    assert evaluation.verdict == "under-predicting"
    assert evaluation.levels[3].below == pytest.approx(0.159, abs=0.001)
    assert finding(evaluation, "bias").estimate == pytest.approx(1, abs=0.01)
    assert not finding(evaluation, "spread").fired


@pytest.mark.parametrize("std", [0.7, 1.03, 1.4])
def test_quantiles_recover_the_equivalent_spread(std):
    evaluation = reportgen.assess(bell(20_000, std=std), quantiles=STANDARD)
    assert finding(evaluation, "spread").estimate == pytest.approx(std, abs=0.005)
    assert evaluation.verdict == judge_z(bell(20_000, std=std)).verdict


def test_one_wrong_level_is_a_fault_of_shape():
    evaluation = reportgen.assess(bell(3000), quantiles=STANDARD | {0.25: -0.35})
    assert evaluation.verdict == "non-normal"
    assert "25% quantile" in finding(evaluation, "shape").message


def test_thresholds_come_from_the_config():
    config = config_for(forecasts(2000, stretch=1.15), GIVEN)
    lenient = config | {"thresholds": {"narrow_warn": 1.2, "narrow_fail": 1.3}}
    assert [reportgen.run(c, jobs=1).status for c in (config, lenient)] == ["fail", "pass"]


@pytest.mark.parametrize("seed", range(60))
def test_awkward_input_always_gives_a_finite_displayable_evaluation(seed):
    rng = np.random.default_rng(seed)
    rows, unit = int(rng.choice([1, 2, 3, 5, 9, 17, 40, 120])), 10.0 ** rng.choice([-12, 0, 12])

    def column():
        kinds = [
            rng.normal(size=rows),
            rng.standard_cauchy(rows),
            rng.poisson(0.5, rows),
            np.ones(rows),
        ]
        return unit * kinds[rng.integers(4)]

    levels = rng.choice([0, 0.001, 0.1, 0.3, 0.5, 0.9, 0.95, 1], rng.integers(1, 6), replace=False)
    forecast = [
        {"mean": column(), "std": np.abs(column())},
        {"quantiles": {level: column() for level in levels}},
        {"samples": np.column_stack([column() for _ in range(rng.choice([2, 3, 30]))])},
    ][seed % 3]
    extras = {
        "features": {"a": column()},
        "groups": rng.integers(rng.choice([1, 3, 30]), size=rows),
        "order": rng.integers(rng.choice([1, 3, 99]), size=rows),
    }
    chosen = {key: value for key, value in extras.items() if rng.random() < 0.5}
    evaluation = reportgen.assess(column(), **forecast, **chosen)
    assert len(evaluation.findings) == 9
    assert np.isfinite(list(evaluation.metrics.values())).all()
    if seed % 5 == 0:
        assert escape(escape(evaluation.headline.split(":")[0][:30])) in evaluation._repr_html_()


def test_many_features_share_the_local_budget():
    rng = np.random.default_rng(0)
    runs = [judge_z(rng.normal(size=150), features=rng.uniform(size=(150, 80))) for _ in range(15)]
    assert sum(evaluation.verdict == "uneven" for evaluation in runs) <= 1


def test_a_poor_skill_on_few_rows_is_not_yet_uninformative():
    skill = finding(
        reportgen.assess(bell(10), mean=np.random.default_rng(1).normal(size=10), std=1), "skill"
    )
    assert skill.estimate < 0
    assert skill.status == "inconclusive"


def test_larger_sales_among_many_zeros_are_not_called_too_high_a_forecast():
    rng = np.random.default_rng(3)
    chance = rng.uniform(0.03, 0.2, 500)
    observed = (rng.random(500) < chance) * (1 + rng.poisson(9, 500))
    members = (rng.random((500, 200)) < chance[:, None]) * (1 + rng.poisson(5, (500, 200)))
    judged = reportgen.assess(observed, samples=members)
    assert observed.mean() > members.mean()
    assert judged.status in ("warn", "fail")
    assert judged.metrics["equivalent_mean_z"] > -0.1


def test_stating_bounds_does_not_hide_a_failed_experiment():
    mean = np.linspace(3, 95, 100)
    observed = (mean + 4 * bell(100)).clip(0, 100)
    observed[[0, 80]] = 0
    judged = reportgen.assess(observed, mean=mean, std=4, bounds=(0, 100))
    assert (judged.verdict, judged.next_step[:15]) == ("non-normal", "Inspect row 80,")


def test_an_interval_that_holds_does_not_fail_for_its_unequal_tails():
    centre, errors = np.linspace(50, 150, 2000), stats.gamma.ppf(stats.norm.cdf(bell(2000)), 2) - 2
    reach = np.quantile(abs(errors), 0.9)
    ends = {"lower": centre - reach, "upper": centre + reach, "level": 0.9}
    judged = reportgen.assess(centre + errors, **ends)
    assert (judged.status, judged.headline) == (
        "warn",
        "Its intervals hold, but most misses lie above them.",
    )
    assert reportgen.assess(centre + errors + 1, **ends).status == "fail"


def test_a_pass_beside_gross_misses_asks_for_a_second_look():
    centre, z = np.linspace(50, 150, 300), bell(300)
    quantiles = {level: centre + stats.norm.ppf(level) for level in (0.05, 0.25, 0.5, 0.75, 0.95)}
    judged = reportgen.assess(centre + np.where(z > 2.5, 500, z), quantiles=quantiles)
    assert (judged.status, judged.next_step[:10]) == ("pass", "Look again")


def test_a_fault_on_one_weekday_is_named_and_drawn():
    dates = np.datetime64("2026-01-05") + np.arange(280).astype("m8[D]")  # From a Monday.
    mean = np.linspace(0, 50, 280)
    observed = mean + 0.9 * bell(280) + 1.5 * (np.arange(280) % 7 == 5) - 0.2
    judged = reportgen.assess(observed, mean=mean, std=1, order=dates)
    assert "too low where the day of the week is Saturday" in judged.headline
    [axes] = judged.figure("errors-by-feature").axes
    assert "Saturday" in [label.get_text() for label in axes.get_yticklabels()]


def test_the_ratio_of_a_local_fault_is_that_of_the_place_that_is_named():
    """The quiet fifth stands out most, but is the part that is right."""
    x = np.linspace(0, 1, 1000)
    local = finding(judge_z(bell(1000) * np.where(x < 0.2, 1, 2), features=x), "local-spread")
    assert local.regions[0].std_z == pytest.approx(2, rel=0.1)
    assert 1 < local.interval[0] < local.estimate == pytest.approx(2, rel=0.15)
