"""Finding each team's forecast files, and reading them into one long frame."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from reportgen.config.given import HubConfig
from reportgen.config.names import folded
from reportgen.config.paths import folders_between, resolved, root_of, table_files
from reportgen.config.values import LEVEL_DECIMALS
from reportgen.errors import InputError
from reportgen.readers.cells.columns import label_text
from reportgen.readers.cells.numbers import numbers
from reportgen.readers.formats.collection import read_files
from reportgen.readers.headings import MODEL_COLUMNS, ROW_INDEX
from reportgen.readers.joins import NoneLeftError, key_text, rows_where
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Column, Request, Table
from reportgen.words import listed

# Columns of the long frame beside the task's. A column's name never starts with a space.
TYPE, ID, VALUE, ROW = " type", " id", " value", " row"

TYPED_LAYOUTS = (("output_type", "output_type_id", "value"), ("type", "quantile", "value"))
ONE_TYPE_LAYOUTS = {
    "quantile": ("quantile_level", "predicted"),
    "sample": ("sample_id", "predicted"),
}
"""Those of scoringutils."""
VALUE_NAMES = ("value", "predicted")
TEAMS_FOLDERS = ("model-output", "data-processed")
FORMS = ("quantile", "sample")
"""The output types that can be judged, the preferred one first."""


class HubColumns(NamedTuple):
    output_type: Column
    """Without a name in a layout that has only one type."""
    member: Column
    """The level of a quantile, or the name of a sample."""
    value: Column


def hub_columns(table: Table) -> HubColumns | None:
    for layout in TYPED_LAYOUTS:
        output_type, member, value = map(table.find, layout)
        if output_type and member and value:
            return HubColumns(output_type, member, value)
    for form, names in ONE_TYPE_LAYOUTS.items():
        member, value = map(table.find, names)
        if member and value:
            types = pl.select(pl.when(label_text(member) != "NA").then(pl.lit(form)))
            return HubColumns(Column("", types.to_series(), table.origin), member, value)
    return None


def task_names(table: Table, target: str) -> list[str]:
    """The columns that say what is forecast."""
    own = {column.name for column in [*(hub_columns(table) or []), table.find(target)] if column}
    return [key for key in table.names if key not in own and not ROW_INDEX.fullmatch(folded(key))]


def team_files(source: Source, name: str, entry: HubConfig) -> dict[str | None, list[Path]]:
    """The files by team. Those of a single team, or of no known team, are under None."""
    config_file = source.config_file
    paths = table_files(config_file.folder, entry.path)
    # A whole hub has its truth and other tables beside the forecasts.
    root = root_of(resolved(config_file.folder, entry.path))
    paths = [path for path in paths if path.is_relative_to(root / TEAMS_FOLDERS[0])] or paths
    if not paths:
        path = Path(entry.path)
        shown = Path("…", *path.parts[-2:]).as_posix() if path.is_absolute() else entry.path
        raise InputError(
            f"{config_file.place('models', name, 'path')}: no file matches {shown!r}. Paths are "
            "relative to the config."
        )
    teams: dict[str | None, list[Path]] = defaultdict(list)
    for path in paths:
        teams[_team(path, root, by_folder=entry.by is not None)].append(path)
    if len(teams) == 1:
        return {None: paths}
    return {team: own for team, own in teams.items() if team}


def _team(path: Path, root: Path, by_folder: bool) -> str | None:
    for folder in folders_between(root, path):
        key, is_pair, value = folder.name.partition("=")
        if is_pair and key in MODEL_COLUMNS:
            return value
        named_so = f"-{folder.name}." in path.name or (by_folder and folder.parent == root)
        if not is_pair and (folder.parent.name in TEAMS_FOLDERS or named_so):
            return folder.name
    return None


def team_table(source: Source, name: str, entry: HubConfig, paths: list[Path], log: Log) -> Table:
    """The rows that `where` keeps."""
    place = partial(source.config_file.place, "models", name)
    root = root_of(resolved(source.config_file.folder, entry.path))
    root = root.parent if root in paths else root
    reading = source.config.model_copy(update={"sheet": None})
    table = read_files(paths[0].parent.name, root, paths, Request(reading, VALUE_NAMES))
    log.add(table)
    for key in entry.join:
        table.column(key, place("join", key))
    return rows_where(table, entry.where, place)


def forecast_rows(table: Table, entry: HubConfig, target: str, place: str) -> pl.DataFrame:
    """The rows of the one output type that is judged."""
    rows = _long_frame(table, entry, target)
    types = rows[TYPE].drop_nulls().unique().sort().to_list()
    for form in FORMS:
        if form in types:
            return rows.filter(pl.col(TYPE) == form)
    raise NoneLeftError(
        f"{place}: these forecasts have no quantile or sample rows to judge, only "
        f"{listed(types) or 'empty ones'}. Check `path` and `where`."
    )


def _long_frame(table: Table, entry: HubConfig, target: str) -> pl.DataFrame:
    found = hub_columns(table)
    if found is None:
        raise InputError(
            f"{next(iter(table.origin.offsets))} is not a hub file, which has the columns "
            f"{' or '.join(map(listed, TYPED_LAYOUTS))}. For a column to each quantile, use "
            "`kind: predictions`."
        )
    output_type, member, value = found
    types = label_text(output_type).str.to_lowercase()
    # Other output types may hold text as their value.
    judged = types.is_in(FORMS).fill_null(False)
    values = numbers(value.with_cells(value.cells.set(~judged, None)))
    quantiles = (types == "quantile").fill_null(False)
    levels = numbers(member.with_cells(member.cells.set(~quantiles, None)))
    if (outside := quantiles.to_numpy() & ~((levels >= 0) & (levels <= 1))).any():
        raise member.refusal(outside, "is not a level from 0 to 1. For 90%, write 0.9.")
    level_text = pl.Series(levels).round(LEVEL_DECIMALS).cast(pl.String)
    spelling = {key: key.lower().replace(" ", "_") for key in task_names(table, target)}
    spelling |= {table.column(key).name: key for key in entry.join}
    return pl.DataFrame(
        {
            **{spelt: key_text(table.column(key)) for key, spelt in spelling.items()},
            TYPE: types,
            ID: level_text.zip_with(quantiles, label_text(member)),
            VALUE: values,
            ROW: table.origin.rows,
        }
    )
