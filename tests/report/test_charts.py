"""What figures show, read from their data before it is drawn."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen.errors import InputError
from reportgen.report.evaluation import describe_model
from reportgen.report.figures import render_chart, selection, to_figure
from reportgen.report.figures.chart import ORANGE
from reportgen.report.figures.comparison import comparison_charts
from reportgen.report.figures.selection import chart_named, first_page_chart, model_charts
from reportgen.report.figures.trends import history_charts
from reportgen.report.figures.view import thinned
from reportgen.results.comparison import Comparison, Standing
from tests.support import bell, config_for, judge_z, wave

X = np.linspace(1, 10, 400)
LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
MONDAY, WEEK = np.datetime64("2026-01-05"), np.timedelta64(7, "D")
FORMS = {
    "normal": {"mean": 5 * X, "std": 1},
    "rounded and bounded": {"mean": 5 * X, "std": 1, "resolution": 0.5, "bounds": (8, 47)},
    "distribution": {"distribution": stats.t(200, 5 * X)},
    "quantiles": {"quantiles": {level: 5 * X + stats.norm.ppf(level) for level in LEVELS}},
    "samples": {"samples": 5 * X[:, None] + np.random.default_rng(2).normal(size=(400, 49))},
}


def judged(observed, **forecast):
    """The model with its rows, as `assess` hands it to the report."""
    with mock.patch("reportgen.pipeline.describe_model", wraps=describe_model) as spy:
        reportgen.assess(observed, **forecast)
    return describe_model(*spy.call_args.args)


def charts(observed, **forecast):
    return {chart.name: chart for chart in model_charts(judged(observed, **forecast))}


def layers(chart, kind):
    return [layer for panel in chart.panels for layer in panel.layers if layer.kind == kind]


def slope(chart):
    [points] = layers(chart, "points")
    return stats.linregress(points.x, points.y).slope


def bars_at_a_glance(model):
    chart = first_page_chart(model)
    inside = [layer for layer in layers(chart, "bars") if len(layer.x) == 1]
    return {chart.x.names[bar.x[0]]: bar.high[0] - bar.y[0] for bar in inside}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stretch", [1, 1.6])
def test_the_qq_slope_is_the_size_of_the_errors_in_every_form(form, stretch):
    observed = 5 * X + bell(400, std=stretch)
    if "bounds" in FORMS[form]:
        observed = np.clip(np.round(2 * observed) / 2, 8, 47)
    chart = chart_named(judged(observed, **FORMS[form]), "qq")
    assert slope(chart) == pytest.approx(stretch, rel=0.1)
    assert ("inside" if stretch == 1 else "outside") in chart.caption


def test_right_counts_lie_on_the_line_and_hold_what_they_promise():
    counts = stats.poisson(X / 8)
    model = judged(counts.ppf(stats.norm.cdf(bell(400))), distribution=counts)
    assert slope(chart_named(model, "qq")) == pytest.approx(1, abs=0.08)
    assert bars_at_a_glance(model)["Found"] == pytest.approx(0.9, abs=0.03)


def test_the_calibrated_qq_follows_the_raw_one_and_has_a_slope_of_one():
    raw, calibrated, *_ = charts(5 * X + bell(400, std=2), mean=5 * X, std=1).values()
    assert [(c.name, c.view) for c in (raw, calibrated)] == [
        ("qq", "raw"),
        ("qq-calibrated", "calibrated"),
    ]
    assert slope(calibrated) == pytest.approx(1, abs=0.06)


def test_with_replicates_the_band_reaches_a_wild_row():
    z = np.repeat(bell(60, std=0.9), 4) + bell(240, std=0.4)
    z[17] = 5.9
    chart = chart_named(judged(z, mean=0, std=1, groups=np.arange(240) // 4), "qq")
    [band], [points] = layers(chart, "band"), layers(chart, "points")
    assert np.array_equal(band.x, points.x)
    assert points.y[-1] == 5.9 > band.high[-1]
    assert "outside" in chart.caption


@pytest.mark.parametrize("seed", range(12))
def test_a_caption_agrees_with_its_points_and_with_the_verdict(seed):
    random = np.random.default_rng(seed)
    z = random.normal(random.choice([0, 0.3]), random.uniform(0.8, 1.4), random.integers(20, 300))
    model = judged(z, mean=0, std=1)
    for name in ("qq", "coverage"):
        chart = chart_named(model, name)
        [band], [points] = layers(chart, "band"), layers(chart, "points")
        leaves = np.any((points.y < band.y - 1e-9) | (points.y > band.high + 1e-9))
        warns = model.evaluation.status in ("warn", "fail")
        assert ("outside" in chart.caption) == leaves
        assert ("a warning" in chart.caption) == (leaves and not warns)
        assert ("fault" in chart.caption) == (warns and not leaves)


def test_the_place_of_a_local_fault_comes_first_is_marked_and_is_mended():
    heat = np.random.default_rng(1).permutation(X)
    observed = 5 * X + bell(400) * np.where(heat > 7, 3, 1)
    model = judged(observed, mean=5 * X, std=1, features={"time": X, "heat": heat})
    raw, calibrated, *_ = model_charts(model)
    assert (raw.title, calibrated.name) == ("Errors by heat", "errors-by-feature-calibrated")
    for chart, least, most in ((raw, 2.5, 3.5), (calibrated, 0.7, 1.4)):
        [tint], bar = layers(chart, "span"), layers(chart, "bars")[0]
        assert tint.x[0] == pytest.approx(7, abs=0.7)
        assert least < (bar.high[0] - bar.y[0]) / 2 < most
    _, there, elsewhere, corrected = bars_at_a_glance(model).values()
    assert there < 0.55 < 0.8 < min(elsewhere, corrected)


def test_the_first_page_counts_the_rows_and_uses_no_statistics():
    z = bell(400, std=2)
    model = judged(5 * X + z, mean=5 * X, std=1)
    bars = bars_at_a_glance(model)
    assert (bars["Promised"], bars["Found"]) == pytest.approx((0.9, np.mean(abs(z) < 1.645)))
    assert not re.search(r"\bz\b|sigma|quantile", first_page_chart(model).caption)


@pytest.mark.parametrize("seed", range(8))
def test_the_shares_on_the_first_page_add_up(seed):
    observed = np.random.default_rng(seed).normal(size=120)
    chart = first_page_chart(judged(observed, mean=0, std=1))
    below, inside, above = (float(text.texts[1][:-1]) for text in layers(chart, "text"))
    assert inside == round(100 * np.mean(abs(observed) <= 1.645))
    assert below + inside + above == pytest.approx(100, abs=0.5)


def test_coverage_leads_where_a_shared_shift_hides_the_spread_from_single_quantiles():
    rng, days = np.random.default_rng(0), np.repeat(np.arange(30), 40)
    observed = 0.6 * bell(30)[days] + rng.normal(size=1200)
    drawn = charts(observed, quantiles={0.1: -1.2816, 0.9: 1.2816}, groups=days)
    assert next(iter(drawn)) == "coverage"
    assert "outside" in drawn["coverage"].caption and "inside" in drawn["qq"].caption


def test_the_parity_plot_for_a_paper_is_square_and_shows_all_rows():
    centre = np.linspace(0, 50, 5000)
    chart = chart_named(judged(centre + bell(5000), mean=centre, std=1), "parity")
    [axes] = to_figure(chart).axes
    box, points = axes.get_window_extent(), [n for n in axes.lines if n.get_marker() == "o"]
    assert box.width == pytest.approx(box.height)
    assert axes.get_xlim() == axes.get_ylim()
    assert sum(len(line.get_xdata()) for line in points) == 5000
    assert len(render_chart(chart, for_paper=True).exports["svg"]) < 300_000


def test_pointing_at_the_worst_row_names_it():
    observed = X + bell(400)
    observed[5] = 127.5
    targets = render_chart(chart_named(judged(observed, mean=X, std=1), "parity")).targets
    assert targets[-1].text == "Row 5: measured 127.5, expected 1.113"
    assert targets[-1].x == max(target.x for target in targets)


def test_repeated_folds_draw_each_row_once():
    model = {"kind": "estimator", "class": "sklearn.linear_model.BayesianRidge"}
    [evaluation] = reportgen.run(
        config_for(wave(40), model, {"folds": 4, "repeats": 3})
    ).evaluations
    [axes] = evaluation.figure("parity").axes
    measured = [x for line in axes.lines if line.get_marker() == "o" for x in line.get_xdata()]
    assert sorted(measured) == sorted(wave(40)["y"])


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"'fan'.*at-a-glance, coverage.* qq"):
        chart_named(judged(X + bell(400), mean=X, std=1), "fan")


def test_band_width_is_set_beside_least_squares():
    observed = 2 * X + X * bell(400)
    drawn = charts(observed, quantiles={0.05: 0.355 * X, 0.95: 3.645 * X}, features={"x": X})
    model, reference = drawn["width"].panels[0].layers
    residuals = observed - np.polyval(np.polyfit(X, observed, 1), X)
    assert model.y == pytest.approx(3.29 * model.x)
    assert reference.y[0] == pytest.approx(2 * 1.6448536 * residuals.std(ddof=2))


def test_a_narrow_ensemble_has_a_u_shaped_rank_histogram():
    members = X[:, None] + np.random.default_rng(2).normal(size=(400, 9))
    [steps] = layers(charts(X + bell(400, std=3), samples=members)["ranks"], "line")
    bars = steps.y[1:-1:2]
    assert min(bars[0], bars[-1]) > 2 > bars[1:-1].max()


def test_error_rises_with_a_right_sigma_and_falls_as_rows_are_set_aside():
    drawn = charts(20 * X + X * bell(400), mean=20 * X, std=X)
    assert slope(drawn["sigma-bins"]) == pytest.approx(1, abs=0.2)
    [curve] = layers(drawn["confidence-curve"], "line")
    assert curve.y[-1] < curve.y[0] / 2


def panel_of_stores(stretch):
    """Forecasts of 20 stores over 50 weeks, with errors stretched by store and week."""
    store, week = np.divmod(np.arange(1000), 50)
    mean = 100.0 * (store + 1) + 30 * np.sin(week / 4)
    observed = mean + bell(1000) * stretch(store, week)
    labels = {"series": [f"Store {code}" for code in store], "order": MONDAY + WEEK * week}
    return charts(observed, mean=mean, std=1, **labels)


def test_the_series_that_is_wrong_is_listed_first_and_shown_over_time():
    drawn = panel_of_stores(lambda store, week: np.where(store == 3, 3, 1))
    first = next(iter(drawn.values()))
    assert (first.name, first.x.names[0]) == ("coverage-by-series", "Store 3")
    assert drawn["forecasts"].panels[0].title == "series: Store 3"


def test_coverage_by_period_falls_at_the_marked_change():
    chart = panel_of_stores(lambda store, week: np.where(week >= 44, 2.5, 1))["coverage-by-period"]
    [rule], [points] = layers(chart, "rule"), layers(chart, "points")
    assert rule.label == f"Change at {MONDAY + WEEK * 44}"
    assert points.y[points.x > rule.x[0]].max() < 0.7 < points.y[points.x < rule.x[0]].min()


def test_coverage_by_horizon_is_that_of_each_horizon():
    horizon, z = np.arange(400) % 4 + 1, bell(400)
    drawn = charts(
        5 * X + z * horizon / 2, mean=5 * X, std=1, horizon=horizon, order=np.arange(400)
    )
    [axes] = to_figure(drawn["coverage-by-horizon"]).axes
    marks = {x: y for n in axes.lines if n.get_linestyle() == "None" for x, y in n.get_xydata()}
    assert marks == {h: np.mean(abs(z[horizon == h]) * h / 2 < 1.645) for h in (1, 2, 3, 4)}
    assert any(line.get_color() == ORANGE for line in axes.lines)
    [mended] = layers(drawn["coverage-by-horizon-calibrated"], "bars")
    assert mended.high.min() > 0.85


def runs(*stretches):
    start = datetime(2026, 1, 5, tzinfo=UTC)
    return [(start + timedelta(7 * n), judge_z(bell(60, std=s))) for n, s in enumerate(stretches)]


def test_trends_are_drawn_only_if_something_moved_and_then_for_every_model():
    history = dict.fromkeys("abcdefgh", runs(1, 1))
    assert not list(history_charts(history))
    error, _ = history_charts(history | {"last": runs(1, 2)})
    labels = [line.label for line in layers(error, "line")]
    assert len(labels) == 9
    assert "last" in labels


def test_runs_within_a_second_are_numbered():
    [(moment, first), (_, second)] = runs(1, 2)
    chart, _ = history_charts({"m": [(moment, first), (moment, second)]})
    assert (chart.x.label, list(layers(chart, "line")[0].x)) == ("Run", [1, 2])


def test_one_wild_run_does_not_flatten_the_others():
    _, chart = history_charts({"m": runs(1.2, 105, 1, 0.9)})
    assert to_figure(chart).axes[0].get_ylim()[1] < 2
    assert "105" in chart.caption


def test_the_overview_has_every_model_in_rank_order():
    shared = {"wis": 1, "excess": 0, "excess_interval": None, "skill": 0, "mean_width": 2}
    standings = [
        Standing(model=f"team {n}", behind=n / 50, clearly_worse=n > 3, coverage=0.8, **shared)
        for n in range(20)
    ]
    said = {"winner": None, "recommended": "team 1", "message": ""}
    [chart] = comparison_charts(
        Comparison(rows=9, levels=LEVELS, coverage_level=0.9, standings=standings, **said)
    )
    assert chart.x.names == [entry.model for entry in standings]
    assert layers(chart, "span")[0].x == [0.5, 1.5]


def test_thinning_keeps_the_extremes():
    values = np.random.default_rng(0).normal(size=100_000)
    kept = values[thinned(500, values)]
    assert len(kept) <= 510
    assert (kept.min(), kept.max()) == (values.min(), values.max())


def test_every_figure_has_a_rank_and_is_in_the_manual():
    names = {*selection.FOR_ALL_FORMS, *(n for own, _ in selection.BY_FORM.values() for n in own)}
    assert names <= set(selection.BY_IMPORTANCE)
    manual = (Path(__file__).parents[2] / "docs" / "figures.md").read_text("utf-8")
    assert not [name for name in selection.BY_IMPORTANCE if f"`{name}`" not in manual]
