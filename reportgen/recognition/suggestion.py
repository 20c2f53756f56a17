"""A config for a file that has none, for `check` and `init`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from reportgen.config.datasets import Reading
from reportgen.config.fitted import GaussianProcessConfig
from reportgen.config.names import folded
from reportgen.config.values import checked_level
from reportgen.errors import InputError
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.columns import kind_of, label_text
from reportgen.readers.files import column_names, read_table
from reportgen.readers.hub_files import MODEL_COLUMNS, hub_columns
from reportgen.readers.numbers import numbers
from reportgen.readers.table import Table
from reportgen.recognition import conventions
from reportgen.recognition.hub_suggestion import holds_its_truth, hub_model, own_truth_model
from reportgen.recognition.predictions import MODEL_NAME, Recogniser
from reportgen.words import listed

Keys = dict[str, Any]

_FORECAST_OPTIONS = ("mean", "std", "variance", "quantiles", "samples")
_DATASET_OPTIONS = ("features", "categories", "group", "order", *Reading.model_fields)
_LIST_OPTIONS = ("features", "categories", "samples")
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
    reading = _reading(options)
    if file.is_dir() and "truth" not in options:
        raise InputError(
            f"{file.name} is a folder. Name one file in it or, if it holds a team's hub forecasts, "
            "name the file of observed values with --truth."
        )
    options |= _whole_names(path, reading, target, _only(options, _LIST_OPTIONS))
    dataset = {"path": str(path.absolute()), "target": target, **_only(options, _DATASET_OPTIONS)}
    notes: list[str] = []
    if "truth" in options:
        truth = read_table(path, reading, [target])
        models = hub_model(file, truth, truth.column(target).name, options.get("where", {}))
    elif entry := _stated_forecast(options):
        models = {MODEL_NAME: {"kind": "predictions", **entry}}
    else:
        table = read_table(file, reading, [target], as_text=[])
        models, notes = _models_in(file, table, target, options)
        if not models:
            target = table.column(target).name
            models, fitted = _fitted_model(table, target)
            notes = [fitted, *notes]
            dataset |= {k: v for k, v in _design(table, target).items() if k not in dataset}
    _settle_levels(models, options.get("level"))
    _check_options_apply(models, options)
    config = {"datasets": {path.stem: dataset}, "models": models}
    return {"notes": " ".join(notes), **config} if notes else config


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
    if ends := _only(options, ("lower", "upper")):
        if len(ends) < 2:
            raise InputError("An interval needs both --lower and --upper.")
        return entry | {"interval": {**ends, "level": None}}
    complete = "quantiles" in entry or "samples" in entry or len(entry) > 1
    return entry if complete else None


def _whole_names(path: Path, reading: Reading, target: str, lists: Keys) -> Keys:
    """Put back together the names, such as 2,6-lutidine, that were split at their own commas."""
    if all(len(pieces) < 2 for pieces in lists.values()):
        return {}
    names = {folded(name): name for name in column_names(path, reading, [target])}
    longest = 1 + max((name.count(",") for name in names), default=0)
    whole: Keys = {}
    for key, pieces in lists.items():
        whole[key], at = [], 0
        while at < len(pieces):
            joined = (pieces[at : at + size] for size in range(longest, 1, -1))
            parts = next((one for one in joined if folded(",".join(one)) in names), [pieces[at]])
            whole[key].append(names[folded(",".join(parts))] if parts[1:] else parts[0])
            at += len(parts)
    return whole


def _models_in(file: Path, table: Table, target: str, options: Keys) -> tuple[Keys, list[str]]:
    """The models whose predictions the table holds, and what the reader must know about them."""
    if holds_its_truth(table, target):
        return own_truth_model(file, table, target, options.get("where", {})), []
    if (layout := hub_columns(table)) and (layout[0].name or not table.find(target)):
        raise InputError(
            f"{file.name} holds hub forecasts, whose observed values are in another file. "
            "Name that file with --truth, and its column of values with --target."
        )
    target = table.column(target).name
    inputs = {folded(name) for name in options.get("features") or table.variables or ()}
    names = [name for name in table.names if name != target and folded(name) not in inputs]
    recogniser, doubtful = Recogniser(table, target, names), list[str]()
    if spread := _only(options, ("std", "variance")):
        column = table.column(*spread.values()).name
        mean = replace(recogniser, names=[n for n in table.names if n != target]).mean_for(column)
        if mean is None:
            raise InputError(f"Name the predicted values that go with {column}, using --mean.")
        entries = {MODEL_NAME: {"mean": mean, **spread}}
    else:
        entries, doubtful = recogniser.models(options.get("mean"))
    if doubtful and not entries and "features" not in options:
        raise InputError(
            f"{listed(doubtful)} may be predictions of {target}, or inputs. To judge them, name "
            "them with --mean and --std, --lower and --upper, or --quantiles. To fit a model "
            "instead, list its inputs with --features."
        )
    if entries:
        _check_one_model_in_each_column(table, target, inputs)
    notes = []
    if bare := [entry["mean"] for entry in entries.values() if "recalibrate" in entry]:
        notes.append(
            f"No error bars were given for {listed(bare)}, so intervals were made from the errors. "
            "The verdict is on those intervals."
        )
    if doubtful:
        notes.append(f"{listed(doubtful)} may be predictions, and were not judged.")
    return {name: {"kind": "predictions", **entry} for name, entry in entries.items()}, notes


def _check_one_model_in_each_column(table: Table, target: str, inputs: set[str]) -> None:
    """Several models' rows, one under another, would be pooled into a verdict on none of them."""
    for column in filter(None, map(table.find, MODEL_COLUMNS)):
        models = label_text(column.cells).drop_nulls().unique(maintain_order=True).to_list()
        repeats = table.column(target).cells.is_duplicated().all()
        if len(models) > 1 and repeats and folded(column.name) not in inputs:
            raise InputError(
                f"{table.origin.name} stacks the predictions of {listed(models, 4)}, as its column "
                f"{column.name} shows. Give each model its own file or columns. If these are no "
                f"models, list {column.name} with --features."
            )


def _settle_levels(models: Keys, level: float | None) -> None:
    """Give --level to each interval, and refuse it where it would change nothing."""
    intervals = [model["interval"] for model in models.values() if "interval" in model]
    if level is None:
        if intervals:
            raise InputError(
                f"{intervals[0]['lower']} and {intervals[0]['upper']} are an interval, but a file "
                "cannot tell its level. Give it with --level, such as --level 0.9. Prophet's "
                "default is 0.8; that of statsmodels and tidymodels is 0.95."
            )
        return
    lower = LevelPair.central(checked_level(level)).lower
    for interval in intervals:
        interval["level"] = level
    if not intervals and not any(lower in model.get("quantiles", ()) for model in models.values()):
        raise InputError(
            f"--level {level:g} is the level of an interval, but no interval of that level was "
            "found. Name its ends with --lower and --upper, or leave out --level."
        )


def _check_options_apply(models: Keys, options: Keys) -> None:
    is_hub = any(model["kind"] == "hub" for model in models.values())
    if "where" in options and not is_hub:
        raise InputError("--where chooses among hub forecasts. Give --truth too, or leave it out.")
    if is_hub and (named := _only(options, (*_FORECAST_OPTIONS, "lower", "upper"))):
        raise InputError(
            f"These forecasts have a row for each quantile or sample, so leave out --{min(named)}."
        )


def _fitted_model(table: Table, target: str) -> tuple[Keys, str]:
    measured = np.count_nonzero(~np.isnan(numbers(table.column(target))))
    models, fitted = {"gp": {"kind": "gp"}}, "a Gaussian process was"
    if measured > GaussianProcessConfig.model_fields["max_rows"].default:
        models, fitted = {"linear": {"kind": "quantile"}}, "linear quantiles were"
    return models, (
        f"No predictions were found in {table.origin.name}, so {fitted} fitted to it, and the "
        "verdict is on that model. To judge your own, name their columns, as with --mean and --std."
    )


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
