"""Figures of forecasts over time, and of coverage by series, horizon and period."""

from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen import words
from reportgen.analysis.breakdowns import BreakdownTable
from reportgen.analysis.evidence import Evidence
from reportgen.arrays import Floats, Ints, Selection
from reportgen.report.figures.chart import INK, ORANGE, PALE_BLUE, Axis, Chart, Layer, Panel
from reportgen.report.figures.local import NO_DIFFERENCE, estimates, held_in_words, with_offsets
from reportgen.report.figures.view import View, tips
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Predictions
from reportgen.rows.regions import value_in_words

MOST_SERIES_OVER_TIME, MOST_SERIES_LISTED = 3, 12
USUAL_STEPS, MOST_STEPS = 120, 400
FEWEST_STEPS = 4
NOTABLE_OFFSET = 0.5


def forecasts(view: View) -> Chart | None:
    history, change = view.diagnosis.history, view.diagnosis.change
    series, order = history.observations.series, history.observations.order
    if order is None:
        return None
    chosen, why = _series_that_matter(view)
    rows = {
        name: _one_for_each_step(history, np.flatnonzero(series.values == code) if series else None)
        for name, code in chosen.items()
    }
    steps = np.unique(np.concatenate([order.values[own] for own in rows.values()]))
    since = 0 if change is None else np.sum(steps >= change)
    latest = steps[-int(np.clip(2 * since, USUAL_STEPS, MOST_STEPS)) :]
    if len(latest) < FEWEST_STEPS:
        return None
    rows = {name: own[order.values[own] >= latest[0]] for name, own in rows.items()}
    marks = _change_mark(view, latest) if len(latest) > since else []
    panels = [
        _series_panel(
            Evidence(history.take(own), view.evidence.thresholds),
            Axis(view.model.target),
            name,
            marks,
        )
        for name, own in rows.items()
        if len(own)
    ]
    sentences = [why]
    if (horizon := history.observations.horizon) and horizon.span > 0:
        sentences.append("Each step shows the latest forecast that was made for it.")
    if len(latest) < len(steps):
        sentences.append(f"The last {len(latest)} of {len(steps):,} steps are shown.")
    if pair := history.forecast.main_interval:
        sentences.append(f"The band should hold {words.level(pair.coverage)} of the outcomes.")
    shape: Literal["wide", "usual"] = "wide" if series else "usual"
    caption = " ".join(filter(None, sentences))
    return Chart("Forecasts and outcomes", caption, Axis.of(order), panels, shape=shape)


def coverage_by_period(view: View) -> Chart | None:
    table, order = _breakdown(view, "period"), view.diagnosis.history.observations.order
    if table is None or order is None:
        return None
    steps = step_codes(order)[0]
    last_steps = steps[np.r_[steps.searchsorted(table.values[1:]), len(steps)] - 1]
    chart = _coverage(view, table, slice(None), Axis.of(order), (table.values + last_steps) / 2)
    if not (marks := _change_mark(view, steps)):
        return chart
    panels = [replace(panel, layers=[*panel.layers, *marks]) for panel in chart.panels]
    caption = f"{chart.caption} The verdict is on the rows since the change."
    return replace(chart, caption=caption, panels=panels)


def coverage_by_horizon(view: View) -> Chart | None:
    if (table := _breakdown(view, "horizon")) is None:
        return None
    if table.feature.categories:
        return _worst_listed(view, table)
    is_whole = np.array_equal(table.values, np.round(table.values))
    axis = Axis(table.feature.name, "count" if is_whole else "number")
    return _coverage(view, table, slice(None), axis, table.values)


def coverage_by_series(view: View) -> Chart | None:
    table = _breakdown(view, "series")
    return _worst_listed(view, table) if table else None


def _breakdown(view: View, by: str) -> BreakdownTable | None:
    tables = (table for table in view.diagnosis.breakdowns if table.by == by)
    return next((table for table in tables if table.level and len(table.rows) > 1), None)


def _worst_listed(view: View, table: BreakdownTable) -> Chart:
    """Both views list the parts that were worst as configured."""
    before = _breakdown(view.as_configured, table.by) or table
    worst = before.values[before.worst_first[:MOST_SERIES_LISTED]]
    shown = np.searchsorted(table.values, worst[np.isin(worst, table.values)])
    names = Axis(table.feature.name, names=[table.labels[at] for at in shown])
    chart = _coverage(view, table, shown, names, None)
    order = "The worst come first."
    if len(shown) < len(table.rows):
        order = f"These are the worst {len(shown)} of {len(table.rows):,}."
    return replace(chart, caption=f"{chart.caption} {order}")


def _coverage(
    view: View, table: BreakdownTable, shown: Selection, x: Axis, at: Floats | None
) -> Chart:
    """With Mean(z) beside it, if a part that was found wrong is off to one side."""
    stated, flagged = table.level or 0.0, table.flagged[shown]
    level, held, means = words.level(stated), table.held[shown], table.mean_z[shown]
    layers = estimates(view, held, table.held_low[shown], table.held_high[shown], flagged, at)
    axis = Axis(f"Held by the {level} interval", "percent", includes=(stated, 1))
    panels = [Panel(axis, layers, stated)]
    before = _breakdown(view.as_configured, table.by) or table
    if np.any(abs(before.mean_z[before.flagged]) > NOTABLE_OFFSET):
        panels = with_offsets(panels[0], estimates(view, means, means, means, flagged, at))
    caption, diagnosis = held_in_words(level, held), view.diagnosis
    if diagnosis.change is None and not any(finding.regions for finding in diagnosis.findings):
        caption += NO_DIFFERENCE
    return Chart(f"Coverage by {table.by}", caption, x, panels)


def _change_mark(view: View, steps: Floats) -> list[Layer]:
    change, order = view.diagnosis.change, view.diagnosis.history.observations.order
    if change is None or order is None or change <= steps[0]:
        return []
    between = (steps[steps < change][-1] + change) / 2
    label = f"Change at {value_in_words(order, change)}"
    return [Layer("rule", [between], colour=INK, label=label, weight=0.7)]


def _series_that_matter(view: View) -> tuple[dict[str, float], str]:
    """Their codes by name: first those found wrong, then those that add most to the score."""
    if (series := view.evidence.observations.series) is None:
        return {"": 0}, ""
    if (table := _breakdown(view, "series")) is None:
        code = series.values[0]
        return {f"{series.name}: {value_in_words(series, code)}": code}, ""
    wrong = table.worst_first[table.flagged[table.worst_first]][:MOST_SERIES_OVER_TIME]
    largest = np.argsort(-table.wis * table.rows)[:MOST_SERIES_OVER_TIME]
    chosen = list(dict.fromkeys([*wrong, *largest]))[:MOST_SERIES_OVER_TIME]
    why = ""
    if len(chosen) < len(table.rows):
        kinds = {"found wrong": len(wrong), "with the largest errors": len(chosen) - len(wrong)}
        which = words.listed([f"{count} {kind}" for kind, count in kinds.items() if count])
        why = f"Of {len(table.rows):,} series, {which}."
    return {f"{series.name}: {table.labels[at]}": table.values[at] for at in chosen}, why


def _one_for_each_step(history: Predictions, rows: Ints | None) -> Ints:
    """In order, the shortest horizon of each step. Empty if a step holds unrelated rows."""
    observations = history.observations
    assert observations.order is not None
    rows = np.arange(len(observations)) if rows is None else rows
    if observations.horizon:
        rows = rows[np.argsort(observations.horizon.values[rows], kind="stable")]
    first = np.unique(observations.order.values[rows], return_index=True)[1]
    is_one_series = observations.series or observations.horizon
    return rows[first] if is_one_series or len(first) * history.repeats >= len(rows) else rows[:0]


def _series_panel(shown: Evidence, axis: Axis, title: str, marks: list[Layer]) -> Panel:
    observations, forecast, pair = shown.observations, shown.forecast, shown.forecast.main_interval
    assert observations.order is not None
    x, observed, centre = observations.order.values, observations.observed, forecast.centre
    layers = [Layer("line", x, centre, label="Forecast", weight=0.8)]
    missed = np.zeros(len(x), bool)
    if pair:
        lower, upper = map(forecast.quantile, pair)
        layers.append(Layer("band", x, lower, upper, PALE_BLUE, words.level(pair.coverage)))
        missed = ~shown.held
    for part, colour, label, weight in (
        (~missed, INK, "Outcome", 0.7),
        (missed, ORANGE, "Outside", 1),
    ):
        named = tips(observations, centre, np.flatnonzero(part), abs(observed - centre)[part])
        layers.append(
            Layer("points", x[part], observed[part], (), colour, label, weight, tips=named)
        )
    return Panel(axis, [*layers, *marks], title=title)
