"""The `hub` model for long-format forecasts, for `check` and `init`."""

from pathlib import Path
from typing import Any

import polars as pl

from reportgen.errors import InputError
from reportgen.readers.columns import kind_of, label_text
from reportgen.readers.files import PARQUET, read_table
from reportgen.readers.hub_files import (
    FORMS,
    HORIZON_PREFIX,
    MODEL_COLUMNS,
    TARGET_DATES,
    VALUE_NAMES,
    hub_columns,
    shares_truth,
    task_names,
)
from reportgen.readers.table import Table
from reportgen.words import listed

Where = dict[str, Any]


def hub_model(forecasts: Path, truth: Table, target: str, where: Where) -> dict[str, Any]:
    """`forecasts` is a file or a team's folder."""
    forecasts = forecasts.absolute()
    file, pattern, name = forecasts, forecasts, forecasts.stem
    if forecasts.is_dir():
        files = sorted(one for one in forecasts.iterdir() if one.suffix in (".csv", *PARQUET))
        if not files:
            raise InputError(f"{forecasts.name} holds no forecast files. Name one model's folder.")
        file, name = files[-1], forecasts.name
        mixed = len({one.suffix for one in files}) > 1
        pattern = forecasts / ("*.*" if mixed else f"*{file.suffix}")
    elif name.endswith(f"-{forecasts.parent.name}"):
        name = forecasts.parent.name
    reading = truth.origin.reading.model_copy(update={"sheet": None})
    table = read_table(file, reading, VALUE_NAMES)
    if hub_columns(table) is None:
        raise InputError(f"{file.name} is not in a forecast hub's layout, so leave out --truth.")
    where = _with_target(table, where)
    settled = {"target", *(key for key, value in where.items() if isinstance(value, str))}
    keys = [key for key in task_names(table, target) if key not in settled]
    join = {key: same.name for key in keys if (same := truth.find(key))}
    dates = [column.name for column in truth.columns if kind_of(column) == "dates"]
    if not set(dates) & set(join.values()):
        day = next(filter(None, map(table.find, TARGET_DATES)), None)
        date = truth.find("date") or (truth.column(dates[0]) if len(dates) == 1 else None)
        if day is None or date is None:
            raise InputError(
                f"Cannot tell which date columns match {file.name} to {truth.origin.name}. Write "
                "a config with `kind: hub`, and name them under `join`."
            )
        join = {day.name: date.name, **join}
    return _model(name, pattern, where, join)


def holds_its_truth(table: Table, target: str) -> bool:
    """Whether this is a row for each quantile or sample, beside the observed value."""
    layout, observed = hub_columns(table), table.find(target)
    if layout is None or observed is None or observed is layout[-1]:
        return False
    # A sample_id may just name the specimen of each point prediction.
    members = layout[1].cells.drop_nulls().n_unique()
    repeated = members > 1 and members * observed.cells.drop_nulls().n_unique() <= 1.5 * len(table)
    return repeated or bool((layout[0].cells == "quantile").any())


def own_truth_model(file: Path, table: Table, target: str, where: Where) -> dict[str, Any]:
    keys = [key for key in task_names(table, target) if key not in ("target", *MODEL_COLUMNS)]
    if any(map(table.find, TARGET_DATES)):
        keys = [key for key in keys if not shares_truth(key)]
    if not keys:
        raise InputError(
            f"{file.name} has a row for each quantile or sample, but no column that says which "
            "rows make one forecast. Add one, or give each quantile a column of its own."
        )
    join = dict(zip(keys, keys, strict=True))
    return _model(file.stem, file.absolute(), _with_target(table, where), join)


def _model(name: str, path: Path, where: Where, join: dict[str, str]) -> dict[str, Any]:
    keys = {"kind": "hub", "path": str(path), "where": where, "join": join}
    return {name: {key: value for key, value in keys.items() if value}}


def _with_target(table: Table, where: Where) -> Where:
    column, layout = table.find("target"), hub_columns(table)
    if where or column is None or layout is None:
        return where
    judged = label_text(layout[0].cells).is_in(FORMS)
    targets = column.cells.filter(judged).cast(pl.String).drop_nulls()
    kinds = targets.str.replace(HORIZON_PREFIX, "").unique().sort().to_list()
    if len(kinds) > 1:
        raise InputError(
            f"{table.origin.name} forecasts {listed([repr(kind) for kind in kinds])}. Choose the "
            f'one that the truth measures, as in --where "target={kinds[0]}".'
        )
    return {column.name: kinds[0]} if kinds else {}
