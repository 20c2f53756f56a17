"""The dataset keys that a table implies: how its rows hang together."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from reportgen.config.names import folded
from reportgen.readers.cells.columns import kind_of, label_text, order_feature
from reportgen.readers.cells.numbers import is_whole, rough_numbers
from reportgen.readers.headings import shares_truth
from reportgen.readers.layouts import ALCHEMIST, layout_of
from reportgen.readers.series import time_columns
from reportgen.readers.table import Column, Table
from reportgen.recognition.options import Keys

_HORIZON = re.compile(r"(forecast)?horizon|h|lead(time|days)?|(steps?|days|weeks)ahead")
_CALENDAR = re.compile(r"(forecast|target|targetend)?date|datetime|timestamp|day|week|month")
_LEAST_SERIAL = 30_000
"""A spreadsheet's number for a day in 1982. Week 1 to 52 may start again each year."""


def campaign_keys(table: Table, target: str) -> Keys:
    """What a table of experiments implies. ALchemist's Noise needs no key."""
    keys: Keys = {}
    spreads = [f"{stem} {sd}" for stem in (target, "y") for sd in ("std", "sd", "stdev")]
    if noise := next(filter(None, map(table.find, spreads)), None):
        keys["noise"] = {"std": noise.name}
    layout = layout_of(table) or ALCHEMIST
    for key, name in (("order", layout.order or ALCHEMIST.order), ("group", ALCHEMIST.group)):
        column = table.find(name or "")
        if column and column.name != target and kind_of(column) == "numbers" and _varies(column):
            keys[key] = column.name
    return keys


def time_keys(table: Table, taken: Collection[str], given: Keys) -> Keys:
    """The order, horizon and series of given predictions. `taken` are the columns in use."""
    if time_columns(table):
        return {}
    free = [one for one in table.columns if one.name and one.name not in taken]
    dates = [column for column in free if kind_of(column) == "dates" and _varies(column)]
    dates = dates or list(filter(_is_numbered_date, free))
    # The day on which a forecast was made is not the day that it is for.
    times = [column for column in dates if not shares_truth(column.name)] or dates
    if "order" in given or len(times) != 1 or np.isnan(order_feature(times[0]).values).any():
        return {}
    keys = {"order": times[0].name}
    leads = (one for one in free if _HORIZON.fullmatch(folded(one.name)))
    lead = next((one for one in leads if kind_of(one) == "numbers" and _is_code(one)), None)
    if lead and not shares_truth(times[0].name):
        keys["horizon"] = lead.name
    keys |= given
    known = [*dates, *(table.column(keys[key]) for key in ("horizon", "by") if key in keys)]
    if not keys.keys() & {"group", "series"} and not _tell_rows_apart(known):
        for column in filter(_is_code, free):
            is_panel = len(column.distinct) * len(times[0].distinct) <= 2 * len(table)
            if is_panel and _tell_rows_apart([*known, column]):
                return keys | {"series": column.name}
    return keys


def _is_numbered_date(column: Column) -> bool:
    """Such as 46034 from a spreadsheet, 20260112, or seconds since 1970."""
    if not _CALENDAR.fullmatch(folded(column.name)):
        return False
    return bool(np.all(rough_numbers(column) >= _LEAST_SERIAL)) and _varies(column)


def _varies(column: Column) -> bool:
    """And has no gap, since a row without a value would be dropped."""
    values = label_text(column.without_repeats())
    return not values.has_nulls() and values.n_unique() > 1


def _is_code(column: Column) -> bool:
    return is_whole(column.with_cells(column.cells.head(1000))) and _varies(column)


def _tell_rows_apart(columns: list[Column]) -> bool:
    rows = pl.DataFrame({str(at): column.cells for at, column in enumerate(columns)}).hash_rows()
    # A repeat usually shows early.
    return all(some.n_unique() == len(some) for some in (rows.head(10_000), rows))
