"""A hub's forecasts, one for each model and task, joined to the truth."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.config.given import HubConfig
from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, QuantileForecast, SampleForecast
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import MOST_CATEGORIES, feature, kind_of, labels
from reportgen.readers.column_models import ByLabel, model_labels
from reportgen.readers.headings import MODEL_COLUMNS, is_origin
from reportgen.readers.hubs import hub_files
from reportgen.readers.hubs.hub_files import ID, ROW, TYPE, VALUE
from reportgen.readers.hubs.truth import truth_positions, with_target_dates
from reportgen.readers.joins import HORIZON_PREFIX, NoneLeftError, comparable
from reportgen.readers.series import steps_ahead
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Column, Origin, Table, or_error
from reportgen.rows.observations import Feature, Predictions
from reportgen.words import count, listed

_TASK = " task"


def hub_models(source: Source, name: str, entry: HubConfig, log: Log) -> ByLabel:
    """One for each team's folder, or for each label of `by`."""
    models: ByLabel = {}
    place = source.config_file.place("models", name, "by")
    for team, paths in hub_files.team_files(source, name, entry).items():
        table = or_error(hub_files.team_table, source, name, entry, paths, log)
        if isinstance(table, InputError):
            models[team] = table
            continue
        for label, part in _split(table, team, entry, place):
            models[label] = or_error(_predictions, source, name, entry, part)
    # Not every team forecasts every target.
    absent = [team for team, model in models.items() if isinstance(model, NoneLeftError)]
    if absent and len(absent) < len(models):
        log.notes.append(f"There are no such forecasts to judge from {listed(absent, 20)}.")
        return {team: model for team, model in models.items() if team not in absent}
    return {None: models[absent[0]]} if absent else models


def _split(
    table: Table, team: str | None, entry: HubConfig, place: str
) -> list[tuple[str | None, Table]]:
    if entry.by is None or (team and not table.find(entry.by)):
        return [(team, table)]
    models = model_labels(table.column(entry.by, place), place)
    return [
        (label, table.take(models.values == at)) for at, label in enumerate(models.categories or ())
    ]


def _predictions(source: Source, name: str, entry: HubConfig, table: Table) -> Predictions:
    place, origin = source.config_file.place("models", name), table.origin
    rows = hub_files.forecast_rows(table, entry, source.target.name, place)
    form = rows[TYPE][0]
    keys = sorted((key for key in rows.columns if key not in (TYPE, ID, VALUE, ROW)), key=folded)
    _check_one_model_and_target(rows, entry, place)
    rows = rows.with_columns(pl.struct(keys).rank("dense").alias(_TASK) - 1)
    _check_no_repeats(rows, origin, place)
    firsts = rows.unique(_TASK, keep="first").sort(_TASK)
    tasks, origin = firsts.select(keys), replace(origin, rows=firsts[ROW].to_numpy())
    forecast, gaps, notes = _forecast(rows, tasks.height, origin.name)

    dated, date_notes = with_target_dates(tasks, source, entry)
    truth_at, join_notes = truth_positions(source, name, entry, dated, form)
    measured = _measured(source, entry, dated, truth_at, origin).with_gaps_filled()
    observations, keep, dropped = measured.complete([gaps])
    forecasts = count(len(observations), f"{form} forecast")
    files = len(origin.by_file(origin.rows))
    notes.append(f"Joined {forecasts} from {count(files, 'file')} to {measured.outcomes}.")
    return Predictions(
        observations,
        forecast.take(keep),
        _shared_keys(tasks)[keep],
        dropped,
        (*notes, *date_notes, *join_notes, *measured.notes),
    )


def _check_one_model_and_target(rows: pl.DataFrame, entry: HubConfig, place: str) -> None:
    for key in ("target", *MODEL_COLUMNS):
        if key in rows.columns and key not in entry.join:
            values = rows[key].drop_nulls().unique().str.replace(HORIZON_PREFIX, "").unique().sort()
            if len(values) > 1:
                each = "" if key == "target" else f", or judge each with `by: {key}`"
                raise InputError(
                    f"{place}: the forecasts mix {listed([repr(value) for value in values])}. "
                    f"Choose one, as in `where: {{{key}: {values[0]}}}`{each}."
                )


def _check_no_repeats(rows: pl.DataFrame, origin: Origin, place: str) -> None:
    repeats = rows.filter(pl.struct(_TASK, ID).is_duplicated()).sort(_TASK, ID, maintain_order=True)
    if repeats.height:
        files = origin.by_file(repeats[ROW].head(2).to_numpy())
        both = [f"{file}, row {row}" for file, own in files for row in own]
        raise InputError(
            f"{place}: {both[0]} and {both[1]} forecast the same thing. `path` must match one "
            "model's files, each forecast once. If each folder is a model, add `by: model_id`."
        )


def _forecast(rows: pl.DataFrame, tasks: int, name: str) -> tuple[Forecast, Feature, list[str]]:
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
        raise InputError(f"{name} has one sample for each forecast. At least 2 are needed.")
    return SampleForecast(values), gaps, notes


def _measured(
    source: Source, entry: HubConfig, tasks: pl.DataFrame, truth_at: Ints, origin: Origin
) -> Measured:
    """The truth of each task. The joined date is its order, and the other keys its series."""
    measured = source.measured(source.named_features).take(truth_at)
    truth = measured.observations
    columns = {cells.name: Column(cells.name, cells, origin) for cells in tasks.iter_columns()}
    dates = {key: feature(one) for key, one in columns.items() if kind_of(one) == "dates"}
    time = truth.order or next((dates[key] for key in entry.join if key in dates), None)
    series = truth.series
    places = [key for key in entry.join if key not in dates and key != "horizon"]
    if series is None and places:
        names = tasks.select(pl.concat_str(places, separator=", ")).to_series()
        series = labels(Column(" and ".join(places), names, origin))
    named = {folded(one.name) for one in truth.features}
    varying = [
        feature(column, as_labels=key in entry.join or not _is_numeric(column.cells))
        for key, column in columns.items()
        if key not in dates and folded(key) not in named
        if column.cells.n_unique() > 1 and not column.cells.has_nulls()
    ]
    features = [one for one in varying if len(one.categories or ()) <= MOST_CATEGORIES]
    return replace(measured, origin=origin, outcomes=source.target.origin.name).having(
        observed=np.where(truth_at < 0, np.nan, truth.observed),
        features=(*truth.features, *features),
        order=time,
        series=series,
        horizon=truth.horizon or _horizon(tasks, dates, time, series),
    )


def _horizon(
    tasks: pl.DataFrame, dates: dict[str, Feature], time: Feature | None, series: Feature | None
) -> Feature | None:
    """As stated, as older hubs put it in the target, or from the date that a forecast was made."""
    if "horizon" in tasks and _is_numeric(tasks["horizon"]):
        return Feature("horizon", tasks["horizon"].cast(pl.Float64).to_numpy())
    if "target" in tasks and _is_numeric(steps := tasks["target"].str.extract(HORIZON_PREFIX)):
        return Feature("horizon", steps.cast(pl.Float64).to_numpy())
    made = next((one for key, one in dates.items() if is_origin(key) and one is not time), None)
    if made is None or time is None or not time.is_date or np.isnan(made.values).any():
        return None
    return steps_ahead(time, made.values, series)


def _is_numeric(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).has_nulls()


def _shared_keys(tasks: pl.DataFrame) -> Ints:
    """The same number for the same task in any model's files."""
    filled = [cells for cells in tasks.drop(MODEL_COLUMNS, strict=False) if cells.count()]
    tasks = pl.DataFrame(list(map(comparable, filled)))
    # In older hubs, teams sent the same week's forecasts on different days.
    undated = tasks.drop("forecast_date", strict=False)
    if undated.width and not undated.is_duplicated().any():
        tasks = undated
    spelt = pl.concat_str(pl.all().fill_null(""), separator="\x1f")
    return tasks.select(spelt.hash().reinterpret(signed=True)).to_series().to_numpy()
