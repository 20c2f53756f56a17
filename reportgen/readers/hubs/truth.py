"""Matching each of a hub model's forecasts to its row of the truth."""

import re

import numpy as np
import polars as pl

from reportgen.arrays import Ints, Mask
from reportgen.config.given import HubConfig
from reportgen.errors import InputError
from reportgen.readers.cells.columns import kind_of, label_names, order_feature
from reportgen.readers.cells.dates import datetimes
from reportgen.readers.headings import TARGET_DATES, is_origin, shares_truth
from reportgen.readers.joins import HORIZON_PREFIX, holds, key_text, outcome_positions
from reportgen.readers.series import usual_step
from reportgen.readers.source import Source
from reportgen.readers.table import Column
from reportgen.rows.regions import DAY
from reportgen.words import count, listed

# Words of a target's name, cut to four letters.
_PERIODS = {"wk", "week", "day", "dail", "inc", "inci"}
_MEASURES = {"cum", "cumu", "rate", "prop", "perc", "peak", "chan", "log"}


def with_target_dates(
    tasks: pl.DataFrame, source: Source, entry: HubConfig
) -> tuple[pl.DataFrame, list[str]]:
    """If the join is on the date that a forecast was made, put the date it is for in its place."""
    mismatched = (key for key, own in entry.join.items() if is_origin(key) and not is_origin(own))
    key = next(mismatched, "")
    truth = source.table.find(entry.join[key]) if key else None
    if truth is None or kind_of(truth) != "dates" or not set(TARGET_DATES).isdisjoint(entry.join):
        return tasks, []
    if stated := next((name for name in TARGET_DATES if name in tasks and tasks[name].count()), ""):
        dated = tasks.with_columns(pl.col(stated).alias(key), pl.col(key).alias("origin"))
        return dated.drop(stated), [f"The forecasts were joined on {stated}, not on {key}."]
    steps = tasks.get_column("horizon", default=pl.Series([0])).cast(pl.Int64, strict=False)
    if "horizon" in entry.join or not steps.fill_null(0).abs().sum():
        return tasks, []
    weekly = "target" in tasks and tasks["target"].str.contains(r"(?i)\bwk\b|week").all()
    days = 7 if weekly else round((usual_step(order_feature(truth), None) or 0) / DAY)
    if not days:
        raise InputError(
            f"The forecasts have {key} and horizon, and the truth does not show how long a step "
            "is. Add the column target_end_date to them, and name it under `join`."
        )
    amount, unit = (round(days / 30.4), "mo") if days > 28 and days % 7 else (days, "d")
    made = Column(key, tasks[key], source.table.origin)
    offsets = (steps * amount).cast(pl.String) + unit
    dates = key_text(made.with_cells(datetimes(order_feature(made).values).dt.offset_by(offsets)))
    step = count(amount, "month" if unit == "mo" else "day")
    note = f"Each forecast was taken to be for {key} + horizon × {step}."
    return tasks.with_columns(dates.alias(key)), [note]


def truth_positions(
    source: Source, name: str, entry: HubConfig, tasks: pl.DataFrame, output_type: str
) -> tuple[Ints, list[str]]:
    """For each task, the position of its row in the truth or else -1; and notes."""
    place, on = source.config_file.place("models", name, "join"), list(entry.join)
    keys = [source.other_than_target(named, place) for named in entry.join.values()]
    _check_join_is_complete(source, tasks, on, place)
    wanted = _wanted_rows(source, name, entry, tasks, output_type)
    values = [source.observed]
    return outcome_positions(tasks.select(on), source.table, keys, values, place, wanted)


def _check_join_is_complete(source: Source, tasks: pl.DataFrame, on: list[str], place: str) -> None:
    """Forecasts that share a truth may differ in when or how they were made, and no more."""
    others = [key for key in tasks.columns if key not in on]
    shared = [
        key
        for key in others
        if key not in TARGET_DATES
        if shares_truth(key) or kind_of(Column(key, tasks[key], source.table.origin)) == "dates"
    ]
    for key in (key for key in others if key not in shared):
        within = on if key in TARGET_DATES else [*on, *shared]
        if tasks.select(*within, key).n_unique() > tasks.select(within).n_unique():
            values = tasks[key].drop_nulls().unique().sort()
            raise InputError(
                f"{place}: forecasts that differ in {key} ({listed(values.to_list(), 4)}) would be "
                f"scored against the same row of {source.table.origin.name}. Keep those that it "
                f"measures, as in `where: {{{key}: {values[0]}}}` (--where on the command line), "
                f"or name its column for {key} under `join`. If they do forecast the same value, "
                "call the column horizon or scenario."
            )


def _wanted_rows(
    source: Source, name: str, entry: HubConfig, tasks: pl.DataFrame, output_type: str
) -> Mask:
    """The truth may hold several targets, places and output types too."""
    chosen = {**entry.where, "output_type": [output_type]}
    if "target" in tasks.columns and "target" not in entry.join and tasks["target"][0]:
        chosen.setdefault("target", [re.sub(HORIZON_PREFIX, "", tasks["target"][0])])
    wanted = np.ones(len(source.table), dtype=bool)
    for key, values in chosen.items():
        column = source.table.find(key)
        if column is None or column is source.target:
            continue
        same, is_target = holds(column, values), key.lower() == "target"
        if not same.any() and (is_target or not (key == "output_type" or shares_truth(key))):
            found = label_names(column)
            alike = [one for one in found if is_target and _same_target(values[0], one)]
            if found and len(alike) != 1:
                raise InputError(
                    f"{source.config_file.place('models', name)}: the forecasts have {key} "
                    f"{listed([repr(one) for one in values])}, but {source.table.origin.name} has "
                    f"only {listed([repr(one) for one in found])}. Use the truth that goes with "
                    f"them. If this is it, spell its {column.name} as the forecasts do."
                )
            same = holds(column, alike)
        if same.any():
            wanted &= same.to_numpy()
    return wanted


def _same_target(forecast: str, truth: str) -> bool:
    """Whether the truth has a plainer name, as "flu hospitalizations" for "wk inc flu hosp"."""
    full, short = (
        {word[:4] for word in re.findall(r"[^\W\d_]+", re.sub(HORIZON_PREFIX, "", name).lower())}
        - _PERIODS
        for name in (forecast, truth)
    )
    return bool(short) and short <= full and not (full - short) & _MEASURES
