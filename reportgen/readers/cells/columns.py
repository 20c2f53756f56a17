"""What a column holds, and its values as a feature."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from reportgen.errors import InputError
from reportgen.readers.cells.dates import DATE_LIKE, dotted_months, seconds
from reportgen.readers.cells.numbers import (
    NO_NUMBER,
    NO_VALUE,
    UNCALCULATED,
    UNIT,
    is_number,
    numbers,
)
from reportgen.readers.table import Column
from reportgen.rows.observations import Feature
from reportgen.rows.regions import DAY

MOST_CATEGORIES = 200

Kind = Literal["numbers", "dates", "labels"]

_CELLS_TO_JUDGE = 1000
_SMILES_WITH_RING = re.compile(r"(?=\D*(\d).*\1)(Cl|Br|[BCNOPSFIcnosp]|\[[^]]+]|[-=#()/\\.%\d])+")


def kind_of(column: Column) -> Kind:
    """Judged by most of its cells, so that a mistyped number is an error and not a category."""
    cells = column.cells
    if cells.dtype != pl.String:
        return "dates" if cells.dtype.is_temporal() and cells.dtype != pl.Duration else "numbers"
    cells = cells.drop_nulls() if cells.has_nulls() else cells
    step = len(cells) // _CELLS_TO_JUDGE + 1
    sample = Counter(cell.strip() for cell in cells[::step].to_list())
    times = {cell: amount for cell, amount in sample.items() if not re.match(NO_NUMBER, cell)}
    half = sum(times.values()) / 2
    if sum(amount for cell, amount in times.items() if re.match(DATE_LIKE, cell)) > half:
        return "dates"
    numeric = [
        amount
        for cell, amount in times.items()
        if cell == UNCALCULATED or is_number(re.sub(UNIT, "", cell))
    ]
    # Distinct values count too, for a column in which one remark such as "<0.1" is common.
    return "numbers" if sum(numeric) >= half or 2 * len(numeric) > len(times) else "labels"


def as_written(cells: pl.Expr, kind: pl.DataType) -> pl.Expr:
    text = cells.dt.to_string("polars") if kind == pl.Duration else cells.cast(pl.String)
    return text.str.strip_chars(" \t\r\n\xa0\0")


def _distinct_labels(column: Column) -> tuple[pl.Series, pl.Series | None]:
    """The label of each distinct cell, empty for no value; and each row's position among them.

    Looking up saves nothing in a short column, which gets a label for each row.
    """
    cells = column.cells
    if len(cells) <= _CELLS_TO_JUDGE:
        return _as_labels(cells), None
    distinct = column.distinct
    if cells.dtype == pl.String:
        distinct = distinct.slice(distinct.null_count())
        return _as_labels(distinct), cells.cast(pl.Enum(distinct)).to_physical()
    return _as_labels(distinct), distinct.search_sorted(cells, "left")


def _by_row(values: pl.Series, positions: pl.Series | None) -> pl.Series:
    return values if positions is None else values.gather(positions)


def _as_labels(cells: pl.Series) -> pl.Series:
    # The label 1 must not change when a program saves it as a float.
    text = as_written(pl.first(), cells.dtype).str.normalize("NFC")
    text = text.str.replace(r"^(-?\d+)\.0$", "${1}").str.replace(NO_VALUE, "")
    return cells.to_frame().select_seq(text).to_series()


def label_text(column: Column) -> pl.Series:
    """Cells as trimmed text, with null where there is none."""
    if 4 * len(column.distinct) > len(column.cells):  # Such as IDs, where looking up saves nothing.
        return _as_labels(column.cells).replace("", None)
    names, positions = _distinct_labels(column)
    return _by_row(names.replace("", None), positions)


def labels(column: Column, known: tuple[str, ...] = ()) -> Feature:
    """The column as categories. Those in `known` keep their codes, and the rest follow, sorted."""
    distinct, positions = _distinct_labels(column)
    names = distinct.to_list()
    categories = tuple(dict.fromkeys([*known, *sorted(filter(None, names))]))
    code_of = dict(zip(categories, range(len(categories)), strict=True))
    codes = pl.Series(list(map(code_of.get, names)), dtype=pl.Float64)
    return Feature(column.name, _by_row(codes, positions).to_numpy(), categories)


def label_names(column: Column) -> list[str]:
    return list(labels(column.without_repeats()).categories or ())


def plain_label(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def refuse_lookalikes(column: Column, names: Iterable[str]) -> None:
    """THF and thf are one solvent, but CO and Co are two things. Only the user can tell."""
    if column.is_listed_as_labels:
        return
    seen: dict[str, str] = {}
    for label in names:
        first = seen.setdefault(plain_label(label), label)
        # In SMILES, letter case tells an aromatic ring from a saturated one.
        if first != label and not all(map(_SMILES_WITH_RING.fullmatch, (first, label))):
            raise InputError(
                f"{column.origin.name}, column {column.name!r}: the labels {first!r} and {label!r} "
                "differ only in letter case, spacing or a full stop. If they are the same, spell "
                "them alike. If not, list the column under `categories`."
            )


def feature(column: Column, as_labels: bool = False) -> Feature:
    """The column's values, with NaN where one is missing."""
    kind = "labels" if as_labels or column.is_category else kind_of(column)
    if kind == "labels":
        return labels(column)
    if kind == "dates":
        return Feature(column.name, seconds(column), is_date=True)
    remedy = " If the column holds labels, list it under `categories`."
    return Feature(column.name, numbers(column, remedy))


def number_feature(column: Column) -> Feature:
    return Feature(column.name, numbers(column))


def horizon_feature(column: Column) -> Feature:
    """Numbers of steps. A duration is in days, and a label such as h3 gives its number."""
    cells = column.cells
    if cells.dtype == pl.Duration:
        return Feature(column.name, seconds(column) / DAY)
    if column.is_text:
        parts = cells.str.extract_groups(r"(?i)^\s*[a-z_ ]*([-+]?\d+)\s*([a-z ]*?)s?$")
        steps, units = parts.struct.unnest()
        if steps.null_count() == cells.null_count() and units.drop_nulls().n_unique() == 1:
            column = column.with_cells(steps)
    return Feature(column.name, numbers(column, " A horizon is a number of steps."))


def id_feature(column: Column) -> Feature:
    """A row without a name is a row all the same."""
    named = labels(column, known=("",))
    return replace(named, values=np.nan_to_num(named.values))


def order_feature(column: Column) -> Feature:
    if kind_of(column) == "dates":
        return Feature(column.name, seconds(column), is_date=True)
    values = numbers(column, " An order is made of numbers or dates.")
    if (months := dotted_months(values)) is not None:
        return Feature(column.name, seconds(column.with_cells(months)), is_date=True)
    return Feature(column.name, values)
