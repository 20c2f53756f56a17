"""Reading forecast-hub files into one long frame."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from reportgen.config.given import HubConfig
from reportgen.config.names import folded, suggestion
from reportgen.config.values import LEVEL_DECIMALS
from reportgen.errors import InputError
from reportgen.readers.columns import kind_of, label_text
from reportgen.readers.dates import seconds
from reportgen.readers.files import read_table
from reportgen.readers.headings import ROW_INDEX
from reportgen.readers.numbers import numbers
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Column, Table
from reportgen.words import listed

# Columns of the long frame beside the task's. A column's name never starts with a space.
TYPE, ID, VALUE, FILE, ROW = " type", " id", " value", " file", " row"

LAYOUTS = (("output_type", "output_type_id", "value"), ("type", "quantile", "value"))
ONE_TYPE_LAYOUTS = {
    "quantile": ("quantile_level", "predicted"),
    "sample": ("sample_id", "predicted"),
}
"""Those of scoringutils."""
VALUE_NAMES = ("value", "predicted")
TARGET_DATES = ("target_end_date", "target_date")
MODEL_COLUMNS = ("model_id", "model", "team", "team_abbr", "model_abbr")
HORIZON_PREFIX = r"^-?\d+ (wk|day)s? ahead "
"""Older hubs put the horizon in the target: "2 wk ahead inc death"."""
FORMS = ("quantile", "sample")
"""The output types that can be judged, the preferred one first."""


def hub_columns(table: Table) -> list[Column] | None:
    """The columns of output type, level or member, and value, if the table has a hub's layout."""
    for layout in LAYOUTS:
        found = [column for name in layout if (column := table.find(name))]
        if len(found) == len(layout):
            return found
    for form, names in ONE_TYPE_LAYOUTS.items():
        member, value = map(table.find, names)
        if member and value:
            types = pl.select(pl.when(label_text(member.cells) != "NA").then(pl.lit(form)))
            return [Column("", types.to_series(), table.origin), member, value]
    return None


def task_names(table: Table, target: str) -> list[str]:
    """The columns that say what is forecast."""
    own = {column.name for column in [*(hub_columns(table) or []), table.find(target)] if column}
    return [key for key in table.names if key not in own and not ROW_INDEX.fullmatch(folded(key))]


def shares_truth(key: str) -> bool:
    """Whether forecasts that differ only in this column are of the same observed value."""
    made = r"(forecast|reference|origin|issue)(date|time|week)|^(origin|cutoff|asof|target|h)$"
    return bool(re.search(rf"horizon|ahead|^lead|^step|scenario|^round|^model|{made}", folded(key)))


def key_text(column: Column) -> pl.Series:
    """Cells in one spelling, so that dates and codes match however each file writes them."""
    text = label_text(column.cells)
    compact = (
        not text.has_nulls()
        and text.str.contains(r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]$").all()
    )
    if compact or kind_of(column) == "dates":
        moments = (
            pl.Series(seconds(replace(column, cells=text)) * 1e3)
            .fill_nan(None)
            .round()
            .cast(pl.Int64)
        )
        stamps = moments.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%d %H:%M:%S")
        return stamps.str.strip_suffix(" 00:00:00")
    return text


def comparable(text: pl.Expr) -> pl.Expr:
    """A spreadsheet turns the location 01 into 1, and pandas turns 1 into 1.0."""
    return text.str.to_lowercase().str.replace(r"^0*(\d+)(\.0+)?$", "${1}")


def holds(column: Column, values: Sequence[str]) -> pl.Series:
    """Whether each cell is one of these values."""
    text = key_text(Column(column.name, pl.Series(values, dtype=pl.String), column.origin))
    wanted, cells = comparable(pl.lit(text)).implode(), comparable(pl.lit(key_text(column)))
    same = cells.is_in(wanted) | cells.str.replace(HORIZON_PREFIX, "").is_in(wanted)
    return pl.select(same.fill_null(False)).to_series()


def forecast_rows(source: Source, name: str, model: HubConfig, log: Log) -> pl.DataFrame:
    """The rows of one output type that `where` keeps, from all of a model's files."""
    place = source.config_file.place
    paths = source.config_file.expand(model.path)
    if not paths:
        path = Path(model.path)
        shown = Path("…", *path.parts[-2:]).as_posix() if path.is_absolute() else model.path
        raise InputError(
            f"{place('models', name, 'path')}: no file matches {shown!r}. Paths are relative to "
            "the config."
        )
    reading = source.config.model_copy(update={"sheet": None})
    frames, faults = [], []
    for path in paths:
        table = read_table(path, reading, VALUE_NAMES)
        log.add(table, f"{path.name}: ")
        for key in model.join:
            table.column(key, place("models", name, "join", key))
        for key, values in model.where.items():
            column = table.column(key, place("models", name, "where", key))
            table = table.take(holds(column, values).to_numpy())
            if not len(table):
                value = values[0]
                hint = suggestion(value, key_text(column).drop_nulls().unique().sort().head(500))
                at = place("models", name, "where", key)
                faults.append(f"{at}: no forecast has {key} {value!r}. {hint}")
                break
        else:
            frames.append(_long_frame(table, model, source.config.targets[0]))
    if not frames:
        raise InputError(faults[0])
    rows = pl.concat(frames, how="diagonal")
    types = rows[TYPE].drop_nulls().unique().sort().to_list()
    for form in FORMS:
        if form in types:
            return rows.filter(pl.col(TYPE) == form)
    raise InputError(
        f"{place('models', name, 'path')}: these forecasts have no quantile or sample rows to "
        f"judge, only {listed(types) or 'empty ones'}. Check `path` and `where`."
    )


def _long_frame(table: Table, model: HubConfig, target: str) -> pl.DataFrame:
    found = hub_columns(table)
    if found is None:
        raise InputError(
            f"{table.origin.name} is not a hub file, which has the columns "
            f"{' or '.join(map(listed, LAYOUTS))}. For a column to each quantile, use "
            "`kind: predictions`."
        )
    output_type, member, value = found
    types = label_text(output_type.cells).str.to_lowercase()
    # Other output types may hold text as their value.
    judged = types.is_in(FORMS).fill_null(False)
    values = numbers(Column(value.name, value.cells.set(~judged, None), value.origin))
    quantiles = (types == "quantile").fill_null(False)
    levels = numbers(Column(member.name, member.cells.set(~quantiles, None), member.origin))
    if (outside := quantiles.to_numpy() & ~((levels >= 0) & (levels <= 1))).any():
        raise member.refusal(outside, "is not a level from 0 to 1. For 90%, write 0.9.")
    level_text = pl.Series(levels).round(LEVEL_DECIMALS).cast(pl.String)
    spelling = {key: key.lower().replace(" ", "_") for key in task_names(table, target)}
    spelling |= {table.column(key).name: key for key in model.join}
    return pl.DataFrame(
        {
            **{spelt: key_text(table.column(key)) for key, spelt in spelling.items()},
            TYPE: types,
            ID: level_text.zip_with(quantiles, label_text(member.cells)),
            VALUE: values,
            ROW: table.origin.rows,
        }
    ).with_columns(pl.lit(table.origin.name).alias(FILE))
