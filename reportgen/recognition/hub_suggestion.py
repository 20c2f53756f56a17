"""The `hub` model for long-format forecasts, for `check` and `init`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.config.names import matches
from reportgen.config.paths import table_files
from reportgen.errors import InputError
from reportgen.readers.cells.columns import kind_of, label_text
from reportgen.readers.cells.numbers import NO_NUMBER, rough_numbers
from reportgen.readers.formats.files import column_names, read_table
from reportgen.readers.headings import MODEL_COLUMNS, TARGET_DATES, shares_truth
from reportgen.readers.hubs import hub_files
from reportgen.readers.hubs.hub_files import hub_columns, task_names
from reportgen.readers.joins import HORIZON_PREFIX, VERSION
from reportgen.readers.table import Request, Table
from reportgen.recognition.options import FORECAST_OPTIONS, Keys, Options, name_of
from reportgen.words import listed


def hub_config(options: Options) -> Keys | None:
    """For forecasts whose truth is in another file: one file, a team's folder, or a whole hub."""
    forecasts, truth_file = options.file.absolute(), options.get("truth")
    if is_whole_hub := (forecasts / "model-output").is_dir():
        forecasts, truth_file = forecasts / "model-output", truth_file or _truth_in(options)
    if truth_file is None:
        return None
    kept = {key: value for key, value in options.given.items() if key != "where"}
    of_truth = replace(options, file=Path(truth_file), given=kept)
    truth = of_truth.table()
    target = truth.column(options.targets[0]).name
    files = table_files(Path(), str(forecasts))
    file = max(files, key=_size, default=forecasts)  # The most likely to have every target.
    reading = options.reading().model_copy(update={"sheet": None})
    table = read_table(file, Request(reading, hub_files.VALUE_NAMES))
    if hub_columns(table) is None:
        raise InputError(f"{file.name} is not in a forecast hub's layout, so leave out --truth.")
    where = _with_target(table, options.get("where", {}), truth, target)
    settled = {"target", *(key for key, value in where.items() if isinstance(value, str))}
    keys = [key for key in task_names(table, target) if key not in settled]
    join = _join(table, truth, keys)
    # A team's files are named after its folder. With several teams, each gets its own name.
    teams = {one.parent.name for one in files if name_of(one).endswith(f"-{one.parent.name}")}
    name = teams.pop() if len(teams) == 1 else name_of(forecasts)
    models = _model(name, forecasts, where, join, options)
    dataset = name_of(options.file if is_whole_hub else of_truth.file)
    return {"datasets": {dataset: of_truth.dataset()}, "models": models}


def _join(table: Table, truth: Table, keys: list[str]) -> dict[str, str]:
    """The keys that both tables have, and their dates under whatever names."""
    join = {key: same.name for key in keys if (same := truth.find(key))}
    dates = [one.name for one in truth.columns if kind_of(one) == "dates" and one.name != VERSION]
    if set(dates) & set(join.values()):
        return join
    made = [key for key in keys if shares_truth(key) and kind_of(table.column(key)) == "dates"]
    day = next(filter(None, map(table.find, [*TARGET_DATES, *made])), None)
    date = truth.find("date") or (truth.column(dates[0]) if len(dates) == 1 else None)
    if day is None or date is None:
        raise InputError(
            f"Cannot tell which date columns match {table.origin.name} to {truth.origin.name}. "
            "Write a config with `kind: hub`, and name them under `join`."
        )
    return {day.name: date.name, **join}


def holds_its_truth(table: Table, target: str) -> bool:
    """Whether this is a row for each quantile or sample, beside the observed value."""
    layout, observed = hub_columns(table), table.find(target)
    if layout is None or observed is None or observed is layout.value:
        return False
    # A sample_id may just name the specimen of each point prediction.
    members = layout.member.cells.drop_nulls().n_unique()
    repeated = members > 1 and members * observed.cells.drop_nulls().n_unique() <= 1.5 * len(table)
    return repeated or bool((layout.output_type.cells == "quantile").any())


def own_truth_model(table: Table, target: str, options: Options) -> Keys:
    others = ("target", *MODEL_COLUMNS, options.get("by"))
    keys = [key for key in task_names(table, target) if key not in others]
    if any(map(table.find, TARGET_DATES)):
        keys = [key for key in keys if not shares_truth(key)]
    if not keys:
        raise InputError(
            f"{table.origin.name} has a row for each quantile or sample, but no column that says "
            "which rows make one forecast. Add one, or give each quantile a column of its own."
        )
    where = _with_target(table, options.get("where", {}), table, target)
    join = dict(zip(keys, keys, strict=True))
    for column in filter(None, map(table.find, MODEL_COLUMNS)):
        if column.cells.n_unique() > 1:
            options = replace(options, given={"by": column.name} | options.given)
    return _model(name_of(options.file), options.file.absolute(), where, join, options)


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0


def _truth_in(options: Options) -> Path:
    hub, target = options.file, options.targets[0]
    files = [*hub.glob("*.csv"), *hub.glob("target-data/*.csv"), *hub.glob("target-data/*.parquet")]
    found = [
        one for one in files if matches(target, column_names(one, Request(options.reading(), [])))
    ]
    if len(found) != 1:
        raise InputError(
            f"Name the file of the hub whose column {target!r} holds the observed values, as in "
            f"--truth {min(found or files, default=hub / 'FILE')}."
        )
    return found[0]


def _model(name: str, path: Path, where: Keys, join: dict[str, str], options: Options) -> Keys:
    if named := options.only(*FORECAST_OPTIONS, "level"):
        raise InputError(
            f"These forecasts have a row for each quantile or sample, so leave out --{min(named)}."
        )
    keys = {"kind": "hub", "path": str(path), "where": where, "join": join, **options.only("by")}
    return {name: {key: value for key, value in keys.items() if value}}


def _with_target(table: Table, where: Keys, truth: Table, observed: str) -> Keys:
    """Choose among the targets that can be judged: a season's peak has no date to join on."""
    column, layout = table.find("target"), hub_columns(table)
    if column is None or layout is None or matches("target", where):
        return where
    judged = label_text(layout.output_type).is_in(hub_files.FORMS).fill_null(False)
    for date in filter(None, map(table.find, (*TARGET_DATES, "horizon"))):
        judged &= ~label_text(date).fill_null("").str.contains(NO_NUMBER)
    targets = label_text(column).str.replace(HORIZON_PREFIX, "")
    rows = pl.DataFrame({"kind": targets, "value": rough_numbers(layout.value)}).filter(judged)
    sizes = dict(rows.drop_nulls().group_by("kind").agg(pl.col("value").abs().mean()).rows())
    size = np.nanmean(np.abs(rough_numbers(truth.column(observed))))
    kinds = sorted(sizes, key=lambda kind: (abs(np.log1p(sizes[kind]) - np.log1p(size)), kind))
    if own := truth.find("target"):
        kinds = [kind for kind in kinds if kind in set(own.cells.unique())] or kinds
    if len(kinds) > 1:
        raise InputError(
            f"{table.origin.name} forecasts {listed([repr(kind) for kind in kinds])}. Choose the "
            f'one that the truth measures, as in --where "target={kinds[0]}".'
        )
    return where | {column.name: kinds[0]} if kinds else where
