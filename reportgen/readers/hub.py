"""A hub model's forecasts, one for each task, joined to the truth."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints, Mask
from reportgen.config.given import HubConfig
from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, QuantileForecast, SampleForecast
from reportgen.readers.assembly import Measured, dropped_rows, with_series
from reportgen.readers.columns import MOST_CATEGORIES, feature, kind_of, labels
from reportgen.readers.hub_files import (
    FILE,
    HORIZON_PREFIX,
    ID,
    MODEL_COLUMNS,
    ROW,
    TYPE,
    VALUE,
    comparable,
    forecast_rows,
)
from reportgen.readers.hub_truth import truth_positions
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Column, Origin
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Feature, Predictions
from reportgen.words import count, listed

_TASK = " task"
_MOST_FILES_NAMED = 5


def hub_predictions(source: Source, name: str, model: HubConfig, log: Log) -> Predictions:
    rows = forecast_rows(source, name, model, log)
    keys = sorted(
        (key for key in rows.columns if key not in (TYPE, ID, VALUE, FILE, ROW)), key=folded
    )
    place = source.config_file.place("models", name)
    _check_one_model_and_target(rows, model, place)
    rows = rows.with_columns(pl.struct(keys).rank("dense").alias(_TASK) - 1)
    _check_no_repeats(rows, place)
    tasks = rows.unique(_TASK, keep="first").sort(_TASK)
    forecast, gaps, notes = _forecast(rows, tasks.height)

    truth_at = truth_positions(source, name, model, tasks.select(keys), rows[TYPE][0])
    found, truth_name = truth_at >= 0, source.table.origin.name
    dropped = _dropped(tasks, ~found, f"has no match in {truth_name}")
    tasks, gaps = tasks.filter(found), gaps.take(found)
    measured = _measured(source, model, tasks.select(keys), truth_at[found])
    observations, keep, _ = measured.complete([gaps])
    lacking = np.zeros(tasks.height, dtype=bool)
    for column in measured.columns([gaps]):
        fault = f"lacks {gaps.name}" if column is gaps else f"has no {column.name} in {truth_name}"
        dropped += _dropped(tasks, np.isnan(column.values) & ~lacking, fault)
        lacking |= np.isnan(column.values)
    forecasts = count(len(observations), f"{rows[TYPE][0]} forecast")
    notes.append(
        f"Joined {forecasts} from {count(rows[FILE].n_unique(), 'file')} to {measured.source}. "
        "Forecasts close together in time are not taken as independent."
    )
    shared = _shared_keys(tasks.select(keys))[keep]
    return Predictions(
        observations, forecast.take(found).take(keep), shared, tuple(dropped), tuple(notes)
    )


def _check_one_model_and_target(rows: pl.DataFrame, model: HubConfig, place: str) -> None:
    for key in ("target", *MODEL_COLUMNS):
        if key in rows.columns and key not in model.join:
            values = rows[key].drop_nulls().str.replace(HORIZON_PREFIX, "").unique().sort()
            if len(values) > 1:
                raise InputError(
                    f"{place}: the forecasts mix {listed([repr(value) for value in values])}. "
                    f"Choose one, as in `where: {{{key}: {values[0]}}}`."
                )


def _check_no_repeats(rows: pl.DataFrame, place: str) -> None:
    repeats = rows.filter(pl.struct(_TASK, ID).is_duplicated()).sort(_TASK, ID, maintain_order=True)
    if repeats.height:
        both = [f"{file}, row {row}" for file, row in repeats.head(2).select(FILE, ROW).rows()]
        raise InputError(
            f"{place}: {both[0]} and {both[1]} forecast the same thing. `path` must match one "
            "model's files, each forecast once."
        )


def _forecast(rows: pl.DataFrame, tasks: int) -> tuple[Forecast, Feature, list[str]]:
    """A row for each task, a column that is missing where a task lacks a value, and notes."""
    quantiles = rows[TYPE][0] == "quantile"
    # Members need not have the same names in every task.
    position = pl.col(ID).cast(pl.Float64) if quantiles else pl.int_range(pl.len()).over(_TASK)
    slots, slot_of, times = np.unique(
        rows.select(position).to_series().to_numpy(), return_inverse=True, return_counts=True
    )
    values: Floats = np.full((tasks, len(slots)), np.nan)
    values[rows[_TASK].to_numpy(), slot_of] = rows[VALUE].to_numpy()
    usual = 2 * times > times.max()
    values = values[:, usual]
    gaps = Feature(f"a {rows[TYPE][0]}", values.sum(axis=1))
    unused = f"the levels {listed(slots[~usual].tolist())}" if quantiles else "the extra samples"
    notes = [] if usual.all() else [f"Most forecasts lack {unused}, so these were not used."]
    if quantiles:
        return QuantileForecast(slots[usual], values), gaps, notes
    if values.shape[1] < 2:
        raise InputError(
            f"{rows[FILE][0]} has one sample for each forecast. At least 2 are needed."
        )
    return SampleForecast(values), gaps, notes


def _dropped(tasks: pl.DataFrame, which: Mask, fault: str) -> list[DroppedRows]:
    """Forecasts are named by their first row in their own file."""
    files = tasks.filter(which).sort(FILE, ROW).partition_by(FILE)
    dropped = []
    for file in files[:_MOST_FILES_NAMED]:
        reason = f"the forecast in {file[FILE][0]} {fault}"
        dropped += dropped_rows(reason, file[ROW].to_numpy(), np.ones(file.height, dtype=bool))
    if rest := files[_MOST_FILES_NAMED:]:
        last = files[_MOST_FILES_NAMED - 1][FILE][0]
        reason = f"the forecast in {last} or {count(len(rest), 'later file')} {fault}"
        total = dropped[-1].count + sum(file.height for file in rest)
        dropped[-1] = dropped[-1].model_copy(update={"reason": reason, "count": total})
    return dropped


def _measured(source: Source, model: HubConfig, tasks: pl.DataFrame, truth_at: Ints) -> Measured:
    """The truth of each task, with the joined date as its order and the rest as its place."""
    truth = source.measured(source.named_features()).take(truth_at)
    origin = Origin(truth.source, truth.rows, source.config)
    columns = [Column(cells.name, cells, origin) for cells in tasks.iter_columns()]
    dates = {column.name: column for column in columns if kind_of(column) == "dates"}
    named = {folded(one.name) for one in truth.features}
    varying = [
        feature(column, as_labels=column.name in model.join or not _is_numeric(column.cells))
        for column in columns
        if column.name not in dates and folded(column.name) not in named
        if column.cells.n_unique() > 1 and not column.cells.has_nulls()
    ]
    features = [one for one in varying if len(one.categories or ()) <= MOST_CATEGORIES]
    time = next((feature(dates[key]) for key in model.join if key in dates), None)
    place = None
    if places := [key for key in model.join if key not in dates]:
        names = tasks.select(pl.concat_str(places, separator=", ")).to_series()
        place = labels(Column("the place", names, origin))
    return with_series(replace(truth, features=(*truth.features, *features)), place, time)


def _is_numeric(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).has_nulls()


def _shared_keys(tasks: pl.DataFrame) -> Ints:
    """The same number for the same task in any model's files."""
    tasks = tasks.drop(MODEL_COLUMNS, strict=False).select(comparable(pl.all()))
    # In older hubs, teams sent the same week's forecasts on different days.
    undated = tasks.drop("forecast_date", strict=False)
    if undated.width and not undated.is_duplicated().any():
        tasks = undated
    spelt = pl.concat_str(pl.all().fill_null(""), separator="\x1f")
    return tasks.select(spelt.hash().reinterpret(signed=True)).to_series().to_numpy()
