"""A hub model's forecasts, one for each task, joined to the truth."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.config.names import folded
from reportgen.config.schema import HubConfig
from reportgen.data.assembly import Measured, dropped_rows, with_series
from reportgen.data.columns import MOST_CATEGORIES, feature, kind_of, labels
from reportgen.data.dataset import Feature, Predictions
from reportgen.data.hub_files import (
    FILE,
    HORIZON_PREFIX,
    ID,
    ROW,
    TYPE,
    VALUE,
    comparable,
    forecast_rows,
    holds,
    key_text,
)
from reportgen.data.source import Log, Source
from reportgen.data.table import Column, Origin
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, QuantileForecast, SampleForecast
from reportgen.words import count, listed

_TASK, _TRUTH = " task", " truth"
_MODEL_COLUMNS = ("model_id", "model", "team", "team_abbr", "model_abbr")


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

    truth_at = _truth_positions(source, name, model, tasks)
    found = truth_at >= 0
    dropped = dropped_rows(
        f"the forecast (numbered as in its own file) has no match in {source.table.origin.name}",
        tasks[ROW].to_numpy(),
        ~found,
    )
    tasks = tasks.filter(found)
    measured = _measured(source, model, tasks.select(keys), truth_at[found])
    observations, keep, incomplete = measured.complete([gaps.take(found)])
    forecasts = count(len(observations), f"{rows[TYPE][0]} forecast")
    notes.append(
        f"Joined {forecasts} from {count(rows[FILE].n_unique(), 'file')} to {measured.source}. "
        "Forecasts close together in time are not taken as independent."
    )
    shared = _shared_keys(tasks.select(keys))[keep]
    return Predictions(
        observations, forecast.take(found).take(keep), shared, (*dropped, *incomplete), tuple(notes)
    )


def _check_one_model_and_target(rows: pl.DataFrame, model: HubConfig, place: str) -> None:
    for key in ("target", *_MODEL_COLUMNS):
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


def _truth_positions(source: Source, name: str, model: HubConfig, tasks: pl.DataFrame) -> Ints:
    """For each task, the position of its row in the truth, or -1."""
    columns = {
        key: source.model_column(named, name, "join", key) for key, named in model.join.items()
    }
    on, truth_name = list(columns), source.table.origin.name
    truth = pl.DataFrame({key: key_text(column) for key, column in columns.items()})
    truth = truth.with_columns(pl.Series(VALUE, source.observed.values))
    wanted = np.ones(truth.height, dtype=bool)
    for key, value in {**model.where, "output_type": tasks[TYPE][0]}.items():
        # The truth may hold several targets and output types too, or call them something else.
        if (column := source.table.find(key)) and (same := holds(column, value)).any():
            wanted &= same.to_numpy()
    spelt = [comparable(pl.col(key)) for key in on]
    asked = tasks.select(spelt)
    usable = truth.with_row_index(_TRUTH).filter(wanted).with_columns(spelt)
    usable = usable.join(asked, on=on, how="semi", maintain_order="left")
    usable = usable.unique([*on, VALUE], keep="first", maintain_order=True)
    place = source.config_file.place("models", name, "join")
    if usable.is_empty():
        raise InputError(
            f"{place}: no forecast matches a row of {truth_name}. The first forecast has "
            f"{tasks.select(on).row(0)}, and the first row has {truth.select(on).row(0)}."
        )
    clashes = usable.filter(pl.struct(on).is_duplicated()).sort(on, maintain_order=True)
    if clashes.height:
        first, second = source.table.origin.rows[clashes[_TRUTH].head(2).to_numpy()]
        raise InputError(
            f"{place}: rows {first} and {second} of {truth_name} give different values for the "
            "same forecast. Add the column that tells them apart to `join`, or remove one."
        )
    joined = asked.join(usable, on=on, how="left", maintain_order="left")
    return joined[_TRUTH].cast(pl.Int64).fill_null(-1).to_numpy()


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
    tasks = tasks.drop(_MODEL_COLUMNS, strict=False).select(comparable(pl.all()))
    # In older hubs, teams sent the same week's forecasts on different days.
    undated = tasks.drop("forecast_date", strict=False)
    if undated.width and not undated.is_duplicated().any():
        tasks = undated
    spelt = pl.concat_str(pl.all().fill_null(""), separator="\x1f")
    return tasks.select(spelt.hash().reinterpret(signed=True)).to_series().to_numpy()
