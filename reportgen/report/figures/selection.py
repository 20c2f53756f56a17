"""Which figures a model gets, and which of them matter most."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from reportgen import words
from reportgen.errors import InputError
from reportgen.report.figures import accuracy, calibration, fans, fits, local, over_time, trends
from reportgen.report.figures.chart import Chart
from reportgen.report.figures.glance import at_a_glance
from reportgen.report.figures.places import features_to_show, places_of
from reportgen.report.figures.view import View
from reportgen.report.judged import JudgedModel
from reportgen.results.base import Form

Maker = Callable[[View], Chart | None]
"""Gives None where there is nothing to show."""

GLANCE, CALIBRATED = "at-a-glance", "-calibrated"
WHOLE_DISTRIBUTION: dict[str, Maker] = {
    "qq": calibration.qq_of_rows,
    "coverage": calibration.coverage_of_any_interval,
}
STATED_LEVELS: dict[str, Maker] = {
    "qq": calibration.qq_of_levels,
    "coverage": calibration.coverage_of_stated_intervals,
}
QUANTILES: dict[str, Maker] = {
    "levels": calibration.shares_below_levels,
    "fan": fans.fan,
    "width": fans.width,
    "crossings": fans.crossings,
}
# A form's own figures, and its way to show errors along a feature.
BY_FORM: dict[Form, tuple[dict[str, Maker], Callable[[str, View], Chart | None]]] = {
    "normal": (WHOLE_DISTRIBUTION, local.errors_along),
    "distribution": (WHOLE_DISTRIBUTION, local.errors_along),
    "quantiles": (STATED_LEVELS | QUANTILES, local.coverage_along),
    "samples": (STATED_LEVELS | {"ranks": calibration.rank_histogram}, local.coverage_along),
}
FOR_ALL_FORMS: dict[str, Maker] = {
    "parity": accuracy.parity,
    "sigma-bins": accuracy.sigma_bins,
    "confidence-curve": accuracy.confidence_curve,
    "forecasts": over_time.forecasts,
    "coverage-by-series": over_time.coverage_by_series,
    "coverage-by-horizon": over_time.coverage_by_horizon,
    "coverage-by-period": over_time.coverage_by_period,
    "learning": trends.learning,
    "crossings-by-size": trends.crossings_by_size,
    "curves": fits.curves,
    "coefficients": partial(fits.coefficients, page=0),
    "coefficients-2": partial(fits.coefficients, page=1),
}
# After the figures that show a fault.
BY_IMPORTANCE = (
    *("forecasts", "fan", "ranks", "qq", "coverage-by-horizon", "coverage-by-series", "parity"),
    *("coverage-by-period", "errors-by-feature", "learning", "curves", "coefficients", "coverage"),
    *("sigma-bins", "errors-by-prediction", "levels", "width", "confidence-curve", "crossings"),
    *("errors-by-order", "errors-by-sigma", "errors-by-feature-2", "coefficients-2"),
    "crossings-by-size",
)
ALWAYS_TWINNED = ("qq", "ranks", "coverage")
# A correction that moves z by less than this on average would draw the same figures again.
VISIBLE_CORRECTION = 0.01
SHOWS_CHECK = {"crossing": "crossings", "skill": "parity"}
# These show results that stand for the model as configured, or show both states by themselves.
WITHOUT_TWIN = {"crossings", "coverage-by-period"}


def model_charts(model: JudgedModel) -> Iterator[Chart]:
    """The most important first, and a calibrated one straight after the one as configured."""
    if (view := View.of(model)) is None:
        return
    features = features_to_show(view)
    makers, faults = _makers(view, features), _showing_faults(view, features)
    mended = [name for name in faults if name not in WITHOUT_TWIN]
    for name in dict.fromkeys([*faults, *BY_IMPORTANCE]):
        if name not in makers or (chart := makers[name](view)) is None:
            continue
        twin = _calibrated(view, name, features) if name in (*ALWAYS_TWINNED, *mended) else None
        yield replace(chart, name=name, view="raw" if twin else None)
        if twin:
            yield replace(twin, on_paper=name in mended[:1])


def first_page_chart(model: JudgedModel) -> Chart | None:
    view = View.of(model)
    return replace(at_a_glance(view), name=GLANCE) if view else None


def chart_named(model: JudgedModel, name: str) -> Chart:
    if (view := View.of(model)) is None:
        raise InputError(f"There are no figures of this model. {model.evaluation.summary}")
    make = (_makers(view, features_to_show(view)) | {GLANCE: at_a_glance}).get(name)
    if make and (chart := make(view)):
        return replace(chart, name=name)
    charts = {chart.name: chart for chart in model_charts(model)}
    if name not in charts:
        choices = words.listed([GLANCE, *sorted(charts)], most=len(charts) + 1)
        raise InputError(f"There is no figure {name!r} of this model. Choose from {choices}.")
    return charts[name]


def _makers(view: View, features: dict[str, str]) -> dict[str, Maker]:
    own, along = BY_FORM[view.evidence.forecast.form]
    return FOR_ALL_FORMS | own | {name: partial(along, by) for by, name in features.items()}


def _showing_faults(view: View, features: dict[str, str]) -> list[str]:
    """The figures that show what the checks found, the verdict's first."""
    diagnosis = view.diagnosis
    names = [] if diagnosis.change is None else ["coverage-by-period"]
    figure_of = {t.feature.name: f"coverage-by-{t.by}" for t in diagnosis.breakdowns} | features
    for finding in diagnosis.fired:
        along = [
            place.stretch.along for place in places_of(view) if place.finding.check == finding.check
        ]
        if finding.check == "spread" and calibration.only_coverage_shows_spread(view):
            names.append("coverage")
        elif finding.check in calibration.POOLED_CHECKS:
            names.append("qq")
        elif finding.check in SHOWS_CHECK:
            names.append(SHOWS_CHECK[finding.check])
        else:
            names += [figure_of[name] for name in along if name in figure_of]
    return names


def _calibrated(view: View, name: str, features: dict[str, str]) -> Chart | None:
    if (after := view.calibrated) is None:
        return None
    moved = after.evidence.errors.z - view.evidence.errors.z[after.before]
    if abs(moved).mean() < VISIBLE_CORRECTION:
        return None
    make = _makers(after, features).get(name)
    if make is None or (chart := make(after)) is None:
        return None
    rows = "Each row is"
    if after.count < view.count:
        rows = f"Each of {after.count:,} rows is"
    return replace(
        chart,
        name=name + CALIBRATED,
        title=f"{chart.title}, calibrated",
        caption=f"{rows} corrected by what other rows teach. {chart.caption}",
        view="calibrated",
    )
