"""The rows under a header, without blank rows and columns, repeated headers and footers."""

from itertools import chain, repeat

import numpy as np
import polars as pl

from reportgen.arrays import Mask
from reportgen.readers.cells.numbers import NO_VALUE
from reportgen.readers.formats.header import Head
from reportgen.readers.formats.totals import summary_rows
from reportgen.readers.table import Column, NoRowsError, Origin, Table
from reportgen.words import count, rows_named


def table_below(head: Head, body: pl.DataFrame, origin: Origin) -> Table:
    columns = (
        Column(name, cells, origin, unit=head.units.get(name))
        for cells, name in zip(body, chain(head.names, repeat("")), strict=False)
    )
    used = tuple(column for column in columns if column.name or not _is_blank(column).all())
    if not used or not len(table := _without_filler(Table(origin, used, head.notes))):
        raise NoRowsError.of(origin.name)
    if (totals := summary_rows(table)).any():
        rows = table.origin.rows[totals].tolist()
        note = f"Skipped {count(len(rows), 'row')} of totals or remarks: {rows_named(rows)}."
        return table.noting(note).take(~totals)
    return table


def _is_blank(column: Column) -> Mask:
    if not column.is_text:
        return column.cells.is_null().to_numpy()
    return (column.cells.str.strip_chars().fill_null("") == "").to_numpy()


def _without_filler(table: Table) -> Table:
    """Leave out blank rows, and say so for comments and repeats of the header."""
    if any(not (one.is_text or one.cells.has_nulls()) for one in table.columns):
        return table
    first, *others = table.columns
    alone = np.ones(len(table), dtype=bool)
    for column in others:
        if alone.any():
            alone &= _is_blank(column)
    blank = alone & _is_blank(first)
    skipped = np.zeros(len(table), dtype=bool)
    if first.is_text:
        comment = first.cells.str.starts_with("#") & ~first.cells.str.contains(NO_VALUE)
        skipped |= alone & comment.fill_null(False).to_numpy()
    named = [column for column in table.columns if column.name]
    if named and all(column.is_text for column in named):
        same = [column.cells.eq_missing(column.name).to_numpy() for column in named]
        skipped |= np.logical_and.reduce(same)
    if skipped.any():
        rows = rows_named(table.origin.rows[skipped].tolist())
        table = table.noting(f"Comments or repeats of the header were skipped: {rows}.")
    return table.take(~(blank | skipped)) if blank.any() or skipped.any() else table
