"""What a column holds, and its values as a feature."""

from typing import Literal

import numpy as np
import polars as pl

from reportgen.data.dataset import Feature
from reportgen.data.dates import DATE_LIKE, seconds
from reportgen.data.numbers import NO_VALUE, NUMBER_LIKE, filled, numbers
from reportgen.data.table import Column

MOST_CATEGORIES = 200

Kind = Literal["numbers", "dates", "labels"]

_CELLS_TO_JUDGE = 5000


def kind_of(column: Column) -> Kind:
    """Judged by most of its cells, so that a mistyped number is an error and not a category."""
    cells = column.cells
    if cells.dtype != pl.String:
        return "dates" if cells.dtype.is_temporal() else "numbers"
    cells = cells.drop_nulls()
    sample = cells.gather_every(len(cells) // _CELLS_TO_JUDGE + 1)
    text = filled(sample).drop_nulls()
    if text.is_empty():
        return "numbers"
    if 2 * text.str.contains(DATE_LIKE).sum() > len(text):
        return "dates"
    # Distinct values count too, for a column in which one remark such as "<0.1" is common.
    for view in (text, text.unique()):
        if 2 * view.str.contains(NUMBER_LIKE).sum() >= len(view):
            return "numbers"
    return "labels"


def label_text(cells: pl.Series) -> pl.Series:
    """Cells as trimmed text, with null where there is none."""
    text = cells.cast(pl.String).str.strip_chars()
    if cells.dtype.is_float():
        text = text.str.strip_suffix(".0")
    return text.set(text.str.contains(NO_VALUE).fill_null(False), None)


def labels(column: Column, known: tuple[str, ...] = ()) -> Feature:
    """The column as categories. Those in `known` keep their codes, and the rest follow, sorted."""
    distinct = column.cells.drop_nulls().unique().sort()
    names = label_text(distinct).to_list()
    categories = (*known, *sorted({name for name in names if name is not None} - set(known)))
    code_of = {name: code for code, name in enumerate(categories)}
    codes = np.array([*(code_of.get(name, np.nan) for name in names), np.nan], dtype=float)
    if column.cells.dtype == pl.String:
        places = column.cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64)
    else:
        places = column.cells.rank("dense").cast(pl.Int64) - 1
    return Feature(column.name, codes[places.fill_null(-1).to_numpy()], categories)


def feature(column: Column, as_labels: bool = False) -> Feature:
    """The column's values, with NaN where one is missing."""
    kind = "labels" if as_labels else kind_of(column)
    if kind == "labels":
        return labels(column)
    if kind == "dates":
        return Feature(column.name, seconds(column), is_date=True)
    remedy = " If the column holds labels, list it under `categories`."
    return Feature(column.name, numbers(column, remedy))


def number_feature(column: Column) -> Feature:
    return Feature(column.name, numbers(column))


def order_feature(column: Column) -> Feature:
    if kind_of(column) == "dates":
        return Feature(column.name, seconds(column), is_date=True)
    return Feature(column.name, numbers(column, " An order is made of numbers or dates."))
