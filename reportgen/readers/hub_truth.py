"""Matching each of a hub model's forecasts to its row of the truth."""

import re

import numpy as np
import polars as pl

from reportgen.arrays import Ints, Mask
from reportgen.config.given import HubConfig
from reportgen.errors import InputError
from reportgen.readers.columns import kind_of, label_text
from reportgen.readers.hub_files import (
    HORIZON_PREFIX,
    TARGET_DATES,
    VALUE,
    comparable,
    holds,
    key_text,
    shares_truth,
)
from reportgen.readers.source import Source
from reportgen.readers.table import Column
from reportgen.words import listed

_TRUTH = " truth"
# Words of a target's name, cut to four letters.
_PERIODS = {"wk", "week", "day", "dail", "inc", "inci"}
_MEASURES = {"cum", "cumu", "rate", "prop", "perc", "peak", "chan", "log"}


def truth_positions(
    source: Source, name: str, model: HubConfig, tasks: pl.DataFrame, output_type: str
) -> Ints:
    """For each task, the position of its row in the truth, or -1."""
    columns = {
        key: source.model_column(named, name, "join", key) for key, named in model.join.items()
    }
    on, truth_name = list(columns), source.table.origin.name
    place = source.config_file.place("models", name, "join")
    _check_join_is_complete(source, tasks, on, place)
    truth = pl.DataFrame({key: key_text(column) for key, column in columns.items()})
    truth = truth.with_columns(pl.Series(VALUE, source.observed.values))
    wanted = _wanted_rows(source, name, model, tasks, output_type)
    spelt = [comparable(pl.col(key)) for key in on]
    asked = tasks.select(spelt)
    usable = truth.with_row_index(_TRUTH).filter(wanted).with_columns(spelt)
    usable = usable.join(asked, on=on, how="semi", maintain_order="left")
    usable = usable.unique([*on, VALUE], keep="first", maintain_order=True)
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
    source: Source, name: str, model: HubConfig, tasks: pl.DataFrame, output_type: str
) -> Mask:
    """The truth may hold several targets, places and output types too."""
    chosen = {**model.where, "output_type": [output_type]}
    if "target" in tasks.columns and "target" not in model.join and tasks["target"][0]:
        chosen.setdefault("target", [re.sub(HORIZON_PREFIX, "", tasks["target"][0])])
    wanted = np.ones(len(source.table), dtype=bool)
    for key, values in chosen.items():
        column = source.table.find(key)
        if column is None or column is source.target:
            continue
        same, is_target = holds(column, values), key.lower() == "target"
        if not same.any() and (is_target or not (key == "output_type" or shares_truth(key))):
            found = label_text(column.cells).drop_nulls().unique().sort().to_list()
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
