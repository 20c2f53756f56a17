"""Matching cells however each file spells them: for `where`, and to join forecasts to outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints, Mask
from reportgen.config.names import suggestion
from reportgen.errors import InputError
from reportgen.readers.cells.columns import (
    kind_of,
    label_text,
    order_feature,
    plain_label,
    refuse_lookalikes,
)
from reportgen.readers.cells.dates import datetimes, seconds
from reportgen.readers.table import Column, Table
from reportgen.words import listed

HORIZON_PREFIX = r"^(-?\d+) (?:wk|day)s? ahead "
"""Older hubs put the horizon in the target: "2 wk ahead inc death"."""
VERSION = "as_of"
"""The column that dates each version of an outcome that has been revised."""

_POSITION, _DATE = " position", " date"
# Every team of a hub is joined to the same columns.
_KEY_TEXTS: WeakKeyDictionary[Column, pl.Series] = WeakKeyDictionary()


def key_text(column: Column) -> pl.Series:
    """Cells in one spelling, so that dates and codes match however each file writes them."""
    if column not in _KEY_TEXTS:
        _KEY_TEXTS[column] = _key_text(column)
    return _KEY_TEXTS[column]


def _key_text(column: Column) -> pl.Series:
    text = label_text(column)
    compact = text.str.contains(r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]$").fill_null(False)
    if not compact.all() and kind_of(column) != "dates":
        return text
    stamps = datetimes(seconds(column.with_cells(text) if compact.all() else column))
    distinct = stamps.unique()
    text = distinct.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    return stamps.replace_strict(distinct, text, return_dtype=pl.String)


def comparable(text: pl.Series) -> pl.Series:
    return _unpadded(text).str.to_lowercase()


def _unpadded(text: pl.Series) -> pl.Series:
    """A spreadsheet turns the location 01 into 1, and pandas turns 1 into 1.0."""
    distinct = text.unique()
    plain = distinct.str.replace(r"^0*(\d+(\.\d*[1-9])?)(\.0*)?$|^0*(\d+\.\d*[1-9])0+$", "${1}${4}")
    return text if plain.equals(distinct) else text.replace_strict(distinct, plain)


def _in_one_spelling(first: pl.Series, second: pl.Series) -> list[pl.Series]:
    """a1 and A1 are two keys if either table has both, and 01 and 1 if each has."""
    keys = [first, second]
    unpadded = [_unpadded(text) for text in keys]
    keys = unpadded if any(map(_keeps_apart, keys, unpadded, strict=True)) else keys
    lower = [text.str.to_lowercase() for text in keys]
    return lower if all(map(_keeps_apart, keys, lower, strict=True)) else keys


def _keeps_apart(text: pl.Series, respelt: pl.Series) -> bool:
    return text.equals(respelt) or text.n_unique() == respelt.n_unique()


def holds(column: Column, values: Sequence[str]) -> pl.Series:
    """Whether each cell is one of these values."""
    stated = key_text(Column(column.name, pl.Series(values, dtype=pl.String), column.origin))
    cells, wanted = key_text(column), set(map(plain_label, _unpadded(stated).drop_nulls()))
    found = cells.drop_nulls().unique().sort()
    spellings = zip(found, _unpadded(found), found.str.replace(HORIZON_PREFIX, ""), strict=True)
    chosen = [
        label for label, *plain in spellings if not wanted.isdisjoint(map(plain_label, plain))
    ]
    if column.is_listed_as_labels and set(stated) <= set(chosen):
        chosen = stated.to_list()
    elif not set(chosen) <= set(stated):
        refuse_lookalikes(column, chosen)
    return cells.is_in(chosen).fill_null(False)


def rows_where(
    table: Table, where: Mapping[str, Sequence[str]], place: Callable[..., str]
) -> Table:
    """`place` gives the config's line for some keys."""
    for key, values in where.items():
        column = table.column(key, place("where", key))
        kept = holds(column, values)
        if not kept.any():
            hint = suggestion(values[0], key_text(column).drop_nulls().unique().sort().head(500))
            raise NoneLeftError(
                f"{place('where', key)}: no row of {table.origin.name} has {key} "
                f"{' or '.join(map(repr, values))}. {hint}"
            )
        table = table.take(kept.to_numpy())
    return table


class NoneLeftError(InputError):
    """`where` keeps no row."""


def outcome_positions(
    asked: pl.DataFrame,
    outcomes: Table,
    keys: Sequence[Column],
    values: Sequence[Floats],
    place: str,
    usable: Mask | None = None,
) -> tuple[Ints, list[str]]:
    """For each row of `asked`, the position of its one row of `outcomes` or else -1; and notes.

    `asked` has the `key_text` of its keys, in the order of `keys`.
    """
    on, name = asked.columns, outcomes.origin.name
    known = pl.DataFrame(dict(zip(on, map(key_text, keys), strict=True)))
    first = f"The first row to match has {asked.row(0)}, and the first there has {known.row(0)}."
    for key in on:
        own, other = _in_one_spelling(asked[key], known[key])
        asked, known = asked.with_columns(own), known.with_columns(other)
    measured = {f" value {at}": pl.Series(one, nan_to_null=True) for at, one in enumerate(values)}
    known = known.with_columns(**measured).with_row_index(_POSITION)
    known = known if usable is None else known.filter(usable)
    known = known.join(asked, on=on, how="semi", maintain_order="left")
    if known.is_empty():
        raise InputError(f"{place}: nothing matches a row of {name} on {listed(on)}. {first}")
    known, notes = known.filter(pl.any_horizontal(pl.col(*measured).is_not_null())), []
    if (version := outcomes.find(VERSION)) and version not in keys:
        latest = _latest(known, on, version)
        if latest.height < known.height:
            notes.append(f"{name} has several versions. The latest by {version.name} was used.")
        known = latest
    known = known.unique([*on, *measured], keep="first", maintain_order=True)
    clashes = known.filter(known.select(on).is_duplicated()).sort(on, maintain_order=True)
    if clashes.height:
        raise InputError(
            f"{place}: {outcomes.origin.place(clashes[_POSITION].head(2).to_numpy())} give "
            f"different values for {clashes.select(on).row(0)}, so the join would multiply rows. "
            "Add the column that tells them apart to `join`, or remove one."
        )
    joined = asked.join(known.select(*on, _POSITION), on=on, how="left", maintain_order="left")
    return joined[_POSITION].cast(pl.Int64).fill_null(-1).to_numpy(), notes


def _latest(known: pl.DataFrame, on: list[str], version: Column) -> pl.DataFrame:
    at = known[_POSITION].to_numpy()
    versions = replace(version, cells=version.cells.gather(at), origin=version.origin.take(at))
    dates = pl.lit(pl.Series(order_feature(versions).values).fill_nan(-np.inf))
    dated = known.with_columns(dates.alias(_DATE))
    return dated.filter(pl.col(_DATE) == pl.col(_DATE).max().over(on))
