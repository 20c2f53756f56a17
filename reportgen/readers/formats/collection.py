"""Several files as one table: a pattern, a folder, or partitioned Parquet."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from reportgen.config.names import matches
from reportgen.errors import InputError
from reportgen.readers.cells.columns import kind_of
from reportgen.readers.cells.units import check_same_unit
from reportgen.readers.formats.files import check_bytes, read_table
from reportgen.readers.table import Column, NoRowsError, Origin, Request, Table, check_size
from reportgen.words import listed

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_MOST_NOTES = 10


def read_files(name: str, root: Path, paths: Sequence[Path], request: Request) -> Table:
    """Columns are matched by name. Below `root`, a folder called key=value gives a column."""
    check_bytes(name, sum(path.stat().st_size for path in paths))
    tables: dict[object, Table] = {}
    notes: list[str] = []
    rows = 0
    for path in paths:
        within = Path(os.path.relpath(path, root))
        try:
            table = _part(path, within, request)
        except NoRowsError:
            notes.append(f"{within.as_posix()} has no rows.")
            continue
        first = tables.setdefault((within.parent, table.files[0].sha256), table)
        if first is not table:
            notes.append(f"Skipped {table.origin.name}, a copy of {first.origin.name}.")
            continue
        notes += [f"{table.origin.name}: {note}" for note in table.notes]
        rows += len(table)
        check_size(name, rows, len(table.columns))
    if not tables:
        raise NoRowsError.of(name)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes on files."]
    return _stacked(name, list(tables.values()), notes)


def _part(path: Path, within: Path, request: Request) -> Table:
    try:
        table = read_table(path, request)
    except InputError as error:
        if isinstance(error, NoRowsError) or not within.parent.name:
            raise
        raise InputError(f"In {within.parent.as_posix()}: {error}") from None
    origin = replace(table.origin, name=within.as_posix())
    columns = [replace(column, origin=origin) for column in table.columns]
    for key, is_pair, value in (unquote(name).partition("=") for name in within.parent.parts):
        if is_pair and key and not table.find(key):
            cell = None if value == _NULL_PARTITION else value
            cells = pl.repeat(cell, len(table), dtype=pl.String, eager=True)
            columns.append(Column(key, cells, origin))
    file = table.files[0].model_copy(update={"name": origin.name})
    return replace(table, origin=origin, columns=tuple(columns), files=(file,))


def _stacked(name: str, tables: list[Table], notes: list[str]) -> Table:
    offsets = np.cumsum([0, *(table.origin.rows[-1] for table in tables[:-1])]).tolist()
    marks = {table.origin.decimal for table in tables} - {None}
    origin = Origin(
        name,
        np.concatenate([t.origin.rows + offset for t, offset in zip(tables, offsets, strict=True)]),
        tables[0].origin.reading,
        "." if len(marks) > 1 else next(iter(marks), None),
        {table.origin.name: offset for table, offset in zip(tables, offsets, strict=True)},
    )
    columns = []
    for heading, parts in _by_name(tables).items():
        first, *others = parts.values()
        for other in others:
            check_same_unit(first, other)
        lacking = tuple(table.origin.name for at, table in enumerate(tables) if at not in parts)
        if lacking:
            notes.append(f"There is no column {heading} in {listed(lacking, 3)}.")
        cells = _joined(parts, tables, same_mark=len(marks) < 2)
        is_category = any(one.is_category for one in parts.values())
        unit = next((one.unit for one in parts.values() if one.unit), None)
        columns.append(Column(heading, cells, origin, is_category, lacking, unit))
    files = tuple(table.files[0] for table in tables)
    return Table(origin, tuple(columns), tuple(notes), files, tables[0].variables)


def _by_name(tables: list[Table]) -> dict[str, dict[int, Column]]:
    """Each column's part in each table that has it, under the first table's spelling."""
    found: dict[str, dict[int, Column]] = {}
    for at, table in enumerate(tables):
        names = table.names
        for column in (column for column in table.columns if column.name):
            known = matches(column.name, [n for n in found if n == column.name or n not in names])
            parts = found.setdefault(known[0] if known else column.name, {})
            if at in parts:
                raise InputError(
                    f"{table.origin.name} has two columns {column.name!r}. Rename one."
                )
            parts[at] = column
    return found


def _joined(parts: dict[int, Column], tables: list[Table], same_mark: bool) -> pl.Series:
    cells = {at: one.cells if same_mark else _with_points(one) for at, one in parts.items()}
    kinds = {one.dtype for one in cells.values()}
    common = pl.Float64() if all(one.is_numeric() for one in kinds) else pl.String()
    kind = kinds.pop() if len(kinds) == 1 else common
    filled = (cells.get(at, pl.Series().clear(len(table))) for at, table in enumerate(tables))
    return pl.concat([one.cast(kind) for one in filled], rechunk=True)


def _with_points(column: Column) -> pl.Series:
    """Files from different desks may differ in their decimal mark."""
    if column.origin.decimal == "," and column.is_text and kind_of(column) == "numbers":
        return column.cells.str.replace_many([",", "."], [".", ","])
    return column.cells
