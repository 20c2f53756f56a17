"""A config for a file that has none, for `check` and `init`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reportgen.config.fitted import MOST_PROCESS_ROWS
from reportgen.config.names import matches
from reportgen.config.values import constant
from reportgen.errors import InputError
from reportgen.readers.cells.columns import kind_of
from reportgen.readers.cells.numbers import rough_numbers
from reportgen.readers.features.choice import is_identifier
from reportgen.readers.hubs.hub_files import hub_columns
from reportgen.readers.row_choice import finished_trials, held_out_rows
from reportgen.readers.series import time_columns
from reportgen.readers.stacking import stacked_by
from reportgen.readers.table import Table
from reportgen.recognition import row_keys
from reportgen.recognition.behaviour import Values
from reportgen.recognition.conventions import Entry, columns_of, is_point, parsed
from reportgen.recognition.hub_suggestion import holds_its_truth, hub_config, own_truth_model
from reportgen.recognition.options import Keys, Options, name_of
from reportgen.recognition.predictions import MODEL_NAME, Recogniser
from reportgen.words import listed

_MOST_UNPENALISED = 150
"""With more columns, linear quantiles are slow and overfit."""
_MOST_WIDE_PROCESS_ROWS = 1000
"""On more rows of such a table, a Gaussian process takes minutes."""
_ERRORS = re.compile(r"(?i)err|resid")
_BARS_AS_TEXT = r"\d\s*(±|\+/-)\s*\d|^\w{0,2}[(\[][-\d.e+]+,\s*[-\d.e+]+[)\]]\d*$"


@dataclass(frozen=True)
class Suggestion:
    """For one target."""

    keys: Keys
    """Those of the dataset that the table implies."""
    models: Keys
    notes: list[str]


def suggest_config(file: Path, target: str | Sequence[str], **given: Any) -> Keys:
    """A config that judges the file's predictions or, if it has none, a model fitted to it.

    The options are those of the command line, and empty ones count as not given. For hub forecasts,
    `file` may be a team's folder or a whole hub, and `target` is a column of the `truth`.
    """
    options = Options.of(file, [target] if isinstance(target, str) else list(target), given)
    if hub := hub_config(options):
        return hub
    table = options.table()
    options = options.with_whole_names(table.names)
    found = {target: _suggest(table, target, options) for target in options.targets}
    first, name, stated = found[options.targets[0]], name_of(file), options.dataset()
    if all((one.keys, one.models) == (first.keys, first.models) for one in found.values()):
        config = {"datasets": {name: stated | first.keys}, "models": first.models}
    else:
        config = _keys_by_target(name, stated, found)
    notes = " ".join(dict.fromkeys([*one.notes for one in found.values()]))
    return {"notes": notes, **config} if notes else config


def _keys_by_target(name: str, stated: Keys, found: dict[str, Suggestion]) -> Keys:
    """One dataset if only its targets' noise or predictions differ, so that all share a report."""
    dataset, models = dict(stated), Keys()
    for target, one in found.items():
        dataset |= {key: value for key, value in one.keys.items() if key != "noise"}
        if "noise" in one.keys:
            dataset.setdefault("per_target", {})[target] = {"noise": one.keys["noise"]}
        for model, keys in one.models.items():
            if keys["kind"] in ("predictions", "hub"):
                models[f"{model} of {target}"] = keys | {"target": target}
            else:
                models[model] = keys
    return {"datasets": {name: dataset}, "models": models}


def _suggest(table: Table, target: str, options: Options) -> Suggestion:
    if holds_its_truth(table, target):
        return Suggestion({}, own_truth_model(table, target, options), [])
    if (layout := hub_columns(table)) and (layout.output_type.name or not table.find(target)):
        raise InputError(
            f"{table.origin.name} holds hub forecasts, whose observed values are in another file. "
            "Name that file with --truth, and its column of values with --target."
        )
    target = table.column(target).name
    stated = options.forecast()
    entries, notes = ({MODEL_NAME: stated}, []) if stated else _recognised(table, target, options)
    options.settle_levels(entries)
    chosen_by = [*options.get("where", ()), *options.only("by").values()]
    table = _measured_rows(finished_trials(table, target, chosen_by), target)
    if not entries:
        if "by" in options.given:
            raise InputError("--by tells models' predictions apart. Name them too, as with --mean.")
        models, note = _stand_in(table, target, options.get("features"))
        implied = row_keys.campaign_keys(table, target).items()
        keys = {key: value for key, value in implied if key not in options.given}
        return Suggestion(keys, models, [note, *notes])
    table = held_out_rows(table, target, chosen_by)
    taken = [*columns_of(list(entries.values())), *options.targets, target]
    roles = options.only("order", "horizon", "series", "group", "by")
    if "by" not in roles and (by := _model_column(table, target, taken, options)):
        roles["by"] = by
    by_key = {"by": roles["by"]} if "by" in roles else {}
    taken += options.get("categories", [])
    keys = {k: v for k, v in row_keys.time_keys(table, taken, roles).items() if k != "by"}
    models = {name: {"kind": "predictions", **entry, **by_key} for name, entry in entries.items()}
    return Suggestion(keys, models, notes)


def _measured_rows(table: Table, target: str) -> Table:
    """Only they show how rows hang together. A remark under the table has no date either."""
    has_value = ~np.isnan(rough_numbers(table.column(target)))
    return table.take(has_value) if has_value.any() and not has_value.all() else table


def _model_column(table: Table, target: str, taken: list[str], options: Options) -> str | None:
    ignore = [*taken, *options.only("order", "horizon", "series").values()]
    by = stacked_by(table, rough_numbers(table.column(target)), ignore)
    if by and matches(by.name, [options.get("group", "")]):
        raise InputError(
            f"The same outcomes recur for each {by.name}, so these are several models and no "
            f"groups of rows. Give --by {by.name} in place of --group."
        )
    return by.name if by else None


def _recognised(table: Table, target: str, options: Options) -> tuple[dict[str, Entry], list[str]]:
    """The models whose predictions the table holds, and what the reader must know about them."""
    inputs = [
        column.name
        for column in table.columns
        if column.name and kind_of(column) != "dates" and not is_identifier(column)
    ]
    mean = options.get("mean")
    mean = mean if mean is None or constant(mean) is not None else table.column(mean).name
    names = [name for name in inputs if name == mean or not options.names_column(name)]
    values = Values.of(table, target, [name for name in names if name not in table.variables])
    timed = time_columns(table)
    is_backtest = bool(timed and timed.series and timed.cutoff)
    headings = [parsed(name, target) for name in values.columns]
    order = {name: at for at, name in enumerate(table.names)}
    recogniser = Recogniser(target, headings, values, names, order, is_backtest)
    spread, doubtful = options.spread(), list[str]()
    has_bars = spread or any(heading.role in ("width", "std", "variance") for heading in headings)
    is_errors = _ERRORS.search(target) and 0 < np.sum(values.observed < 0) < len(values.observed)
    if is_errors and has_bars and not any(heading.role == "mean" for heading in headings):
        mean = mean or "0"
    if spread:
        column = table.find(columns_of(spread)[0])
        mean = mean or recogniser.mean_for(column.name if column else columns_of(spread)[0])
        entries = {MODEL_NAME: {"mean": mean, **spread}}
    elif mean:
        entries = recogniser.with_mean(mean)
    else:
        entries, doubtful = recogniser.models("features" in options.given or bool(table.variables))
    notes = [f"{listed(doubtful)} may be predictions, and were not judged."] if doubtful else []
    if all(map(is_point, entries.values())):
        suspects = [name for name in names if entries or parsed(name, target).says_predicted]
        _refuse_bars_as_text(table, suspects)
    if bare := [entry["mean"] for entry in entries.values() if is_point(entry)]:
        notes.append(
            f"No error bars were given for {listed(bare)}, so reportgen made intervals. To judge "
            "your own, name their columns, as with --std."
        )
    return entries, notes


def _refuse_bars_as_text(table: Table, names: list[str]) -> None:
    for column in table.columns:
        cells = column.cells.drop_nulls().head(100)
        is_text = column.name in names and cells.dtype == pl.String and cells.n_unique() > 20
        if is_text and cells.str.contains(_BARS_AS_TEXT).all():
            raise InputError(
                f"{table.origin.name}, column {column.name!r}: {cells[0]!r} looks like a "
                "prediction's error bar. Give each of its numbers a column of its own. If it is "
                f"none, add --categories {column.name}."
            )


def _stand_in(table: Table, target: str, features: list[str] | None) -> tuple[Keys, str]:
    measured = np.count_nonzero(~np.isnan(rough_numbers(table.column(target))))
    if len(features or table.names) > _MOST_UNPENALISED and measured > _MOST_WIDE_PROCESS_ROWS:
        name, fitted = "ridge", "a Bayesian ridge regression"
        keys = {"kind": "estimator", "class": "sklearn.linear_model.BayesianRidge"}
    elif measured > MOST_PROCESS_ROWS:
        name, keys, fitted = "linear", {"kind": "quantile"}, "linear quantiles"
    else:
        name, keys, fitted = "gp", {"kind": "gp"}, "a Gaussian process"
    return {name: keys}, (
        f"No predictions were found in {table.origin.name}, so reportgen fitted {fitted}. To judge "
        "your own, name their columns, as with --mean and --std."
    )
