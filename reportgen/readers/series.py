"""The series, time and horizon of forecasts in another tool's layout."""

from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import kind_of, labels, order_feature
from reportgen.readers.layouts import layout_of
from reportgen.readers.table import Column, Table
from reportgen.rows.observations import Feature
from reportgen.rows.regions import DAY

_MONTH = 365.25 / 12 * DAY
_SLACK = 0.15
"""The share of a step by which months and changes of the clock make steps uneven."""


class TimeColumns(NamedTuple):
    time: Column
    series: Column | None
    cutoff: Column | None


def time_columns(table: Table) -> TimeColumns | None:
    """Those of the table's layout, if it is one of forecasts."""
    layout = layout_of(table)
    if layout is None or layout.time is None:
        return None
    series, cutoff = (table.find(name) if name else None for name in (layout.series, layout.cutoff))
    return TimeColumns(table.column(layout.time), series, cutoff)


def with_layout(measured: Measured, table: Table) -> Measured:
    """Fill in the roles that the config leaves open."""
    columns, stated = time_columns(table), measured.observations
    # A lone ds may be anything, such as a degree of substitution.
    if columns is None or not (columns.series or kind_of(columns.time) == "dates"):
        return measured
    series = labels(columns.series) if columns.series and not stated.series else stated.series
    times = order_feature(columns.time) if columns.cutoff or not stated.order else stated.order
    horizon = stated.horizon
    if columns.cutoff and not horizon:
        horizon = steps_ahead(times, order_feature(columns.cutoff).values, series)
    return measured.having(series=series, order=stated.order or times, horizon=horizon)


def horizon_of(table: Table) -> Feature | None:
    """For new forecasts in a known layout. Without a cutoff, each series starts at step 1."""
    if (columns := time_columns(table)) is None:
        return None
    time, series = order_feature(columns.time), labels(columns.series) if columns.series else None
    if columns.cutoff:
        return steps_ahead(time, order_feature(columns.cutoff).values, series)
    frame = pl.DataFrame({"time": time.values, "series": series.values if series else 0})
    steps = frame.select(pl.col("time").fill_nan(None).rank("dense").over("series"))
    return Feature("horizon", steps.to_series().cast(pl.Float64).to_numpy())


def steps_ahead(time: Feature, cutoff: Floats, series: Feature | None) -> Feature:
    """How many of the series' own steps each time lies after its cutoff."""
    times, leads = time.values, time.values - cutoff
    if not (leads > 0).any():
        return Feature("horizon", np.where(np.isnan(leads), np.nan, 0.0))
    step = usual_step(time, series) or leads[leads > 0].min()
    is_daily = time.is_date and step == DAY and not np.isnan(leads).any()
    # A weekend usually shows early.
    on_weekdays = (np.is_busday(_days(one)).all() for one in (times[:100], times, cutoff))
    if is_daily and all(on_weekdays) and np.ptp(times) > 7 * DAY:
        return Feature("horizon", np.busday_count(_days(cutoff), _days(times)).astype(float))
    steps = np.ceil(leads / step - _SLACK) + 0.0  # Adding 0 turns -0 into 0.
    return Feature("horizon", np.maximum(steps, 1, out=steps, where=leads > 0))


def _days(moments: Floats) -> np.ndarray:
    return np.floor(moments / DAY).astype("M8[D]")


def usual_step(time: Feature, series: Feature | None) -> float | None:
    """The spacing of the longest series' times, in which the longer gaps are taken as holes."""
    times = time.values
    if series is not None and (named := ~np.isnan(series.values)).any():
        times = times[series.values == np.bincount(series.values[named].astype(int)).argmax()]
    gaps = np.diff(np.unique(times[~np.isnan(times)]))
    if not len(gaps):
        return None
    step = float(np.quantile(gaps, 0.25, method="lower"))
    if time.is_date and step >= 27 * DAY and np.any(np.round(gaps / DAY) % 7):
        months = round(step / _MONTH)
        return months * _MONTH if abs(step - months * _MONTH) < 4 * DAY else step
    return step
