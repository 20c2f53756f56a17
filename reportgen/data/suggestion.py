"""A config for a file that has none, for `check` and `init`."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import ValidationError

from reportgen.config.names import folded
from reportgen.config.schema import GaussianProcessConfig, Reading
from reportgen.config.values import checked_level
from reportgen.data import conventions
from reportgen.data.columns import kind_of, label_text
from reportgen.data.files import read_table
from reportgen.data.hub_files import FORMS, HORIZON_PREFIX, hub_columns
from reportgen.data.numbers import numbers
from reportgen.data.table import Table
from reportgen.errors import InputError
from reportgen.words import listed

Keys = dict[str, Any]

_FORECAST_OPTIONS = ("mean", "std", "variance", "quantiles", "samples")
_DATASET_OPTIONS = ("features", "categories", "group", "order", *Reading.model_fields)
_OTHER_OPTIONS = ("lower", "upper", "level", "truth", "where")


def suggest_config(file: Path, target: str, **options: Any) -> Keys:
    """A config that judges the file's predictions or, if it has none, a model fitted to it.

    The options are those of the command line, and empty ones count as not given. For hub forecasts,
    `file` may be a model's folder, and `target` is a column of the `truth` option's file.
    """
    if unknown := set(options) - {*_FORECAST_OPTIONS, *_DATASET_OPTIONS, *_OTHER_OPTIONS}:
        raise TypeError(f"unknown options: {listed(sorted(unknown))}")
    options = {key: value for key, value in options.items() if value not in (None, [], {}, ())}
    path = Path(options.get("truth", file))
    dataset = {"path": str(path.absolute()), "target": target, **_only(options, _DATASET_OPTIONS)}
    reading = _reading(options)
    if "truth" in options:
        models = _hub_model(file, read_table(path, reading, [target]), target, options)
    elif entry := _stated_forecast(options):
        models = {conventions.MODEL_NAME: {"kind": "predictions", **entry}}
    else:
        table = read_table(file, reading, [target], as_text=[])
        if hub_columns(table):
            raise InputError(
                f"{file.name} holds hub forecasts, whose observed values are in another file. "
                "Name that file with --truth, and its column of values with --target."
            )
        target = table.column(target).name
        models = _given_models(table, target, options)
        if not models:
            models = _fitted_model(table, target)
            dataset |= {k: v for k, v in _design(table, target).items() if k not in dataset}
    return {"datasets": {path.stem: dataset}, "models": models}


def _only(options: Keys, keys: Any) -> Keys:
    return {key: options[key] for key in keys if key in options}


def _reading(options: Keys) -> Reading:
    try:
        return Reading(**_only(options, Reading.model_fields))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"--{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}"
        ) from None


def _stated_forecast(options: Keys) -> Keys | None:
    """The forecast's columns, if the options name all of them."""
    entry = _only(options, _FORECAST_OPTIONS)
    if "level" in options:
        checked_level(options["level"])
    if ends := _only(options, ("lower", "upper")):
        if len(ends) < 2:
            raise InputError("An interval needs both --lower and --upper.")
        return entry | conventions.interval_entry(
            ends["lower"], ends["upper"], options.get("level")
        )
    complete = "quantiles" in entry or "samples" in entry or len(entry) > 1
    return entry if complete else None


def _given_models(table: Table, target: str, options: Keys) -> Keys:
    if spread := _only(options, ("std", "variance")):
        column = table.column(*spread.values()).name
        mean = conventions.mean_column(table.names, target, column)
        if mean is None:
            raise InputError(f"Name the predicted values that go with {column}, using --mean.")
        entries = {conventions.MODEL_NAME: {"mean": mean, **spread}}
    else:
        inputs = {folded(name) for name in options.get("features") or table.variables or ()}
        names = [name for name in table.names if folded(name) not in inputs]
        entries = conventions.recognise(names, target, options.get("mean"), options.get("level"))
    return {name: {"kind": "predictions", **entry} for name, entry in entries.items()}


def _fitted_model(table: Table, target: str) -> Keys:
    measured = np.count_nonzero(~np.isnan(numbers(table.column(target))))
    if measured > GaussianProcessConfig.model_fields["max_rows"].default:
        return {"linear": {"kind": "quantile"}}
    return {"gp": {"kind": "gp"}}


def _design(table: Table, target: str) -> Keys:
    """The keys that a table of experiments implies. ALchemist's Noise needs none."""
    keys: Keys = {}
    if noise := conventions.stated_noise(table.names, target):
        keys["noise"] = {"std": noise}
    for key, name in (("order", "Iteration"), ("group", "WholePlot")):
        column = table.find(name)
        if column and column.name != target and kind_of(column) == "numbers":
            values = label_text(column.cells)
            if not values.has_nulls() and values.n_unique() > 1:
                keys[key] = column.name
    return keys


def _hub_model(forecasts: Path, truth: Table, target: str, options: Keys) -> Keys:
    forecasts = forecasts.absolute()
    file, pattern, name = forecasts, forecasts, forecasts.stem
    if forecasts.is_dir():
        files = sorted([*forecasts.glob("*.csv"), *forecasts.glob("*.parquet")])
        if not files:
            raise InputError(f"{forecasts.name} holds no forecast files. Name one model's folder.")
        file, name = files[-1], forecasts.name
        pattern = forecasts / (f"*{file.suffix}" if files[0].suffix == file.suffix else "*.*")
    elif name.endswith(f"-{forecasts.parent.name}"):
        name = forecasts.parent.name
    table = read_table(file, _reading({**options, "sheet": None}), ["value"])
    layout = hub_columns(table)
    if layout is None:
        raise InputError(f"{file.name} is not in a forecast hub's layout, so leave out --truth.")
    where = options.get("where") or _hub_target(table, label_text(layout[0].cells))
    own = {truth.column(target).name, *(column.name for column in layout), "target", *where}
    join = {key: same.name for key in table.names if key not in own and (same := truth.find(key))}
    dates = [column.name for column in truth.columns if kind_of(column) == "dates"]
    if not set(dates) & set(join.values()):
        day = table.find("target_end_date") or table.find("target_date")
        date = truth.find("date") or (truth.column(dates[0]) if len(dates) == 1 else None)
        if day is None or date is None:
            raise InputError(
                f"Cannot tell which date columns match {file.name} to {truth.origin.name}. Write "
                "a config with `kind: hub`, and name them under `join`."
            )
        join = {day.name: date.name, **join}
    keys = {"kind": "hub", "path": str(pattern), "where": where, "join": join}
    return {name: {key: value for key, value in keys.items() if value}}


def _hub_target(table: Table, output_types: pl.Series) -> dict[str, str]:
    column = table.find("target")
    if column is None:
        return {}
    targets = column.cells.filter(output_types.is_in(FORMS)).cast(pl.String).drop_nulls()
    kinds = targets.str.replace(HORIZON_PREFIX, "").unique().sort().to_list()
    if len(kinds) > 1:
        raise InputError(
            f"{table.origin.name} forecasts {listed([repr(kind) for kind in kinds])}. Choose the "
            f'one that the truth measures, as in --where "target={kinds[0]}".'
        )
    return {column.name: kinds[0]} if kinds else {}
