"""A dataset's entry in, its table out: files gathered, rows chosen and outcomes joined."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from reportgen.config.datasets import DatasetConfig, Outcomes
from reportgen.config.paths import files_in, folders_between, resolved, root_of, table_files
from reportgen.errors import InputError
from reportgen.readers.cells.missing import without_missing
from reportgen.readers.cells.numbers import measurements
from reportgen.readers.formats.collection import read_files
from reportgen.readers.formats.files import not_found, read_table
from reportgen.readers.frames import frame_table
from reportgen.readers.joins import key_text, outcome_positions, rows_where
from reportgen.readers.layouts import LAYOUTS
from reportgen.readers.table import Column, Request, Table
from reportgen.words import count, listed

Place = Callable[..., str]
"""From keys of a dataset to their line in the config."""


def _dotted(*keys: str) -> str:
    return ".".join(keys)


def dataset_table(
    config: DatasetConfig,
    folder: Path = Path(),
    as_text: Sequence[str] = (),
    place: Place = _dotted,
    name: str = "the table",
    will_reread: bool = False,
) -> Table:
    """Paths are relative to `folder`. `name` is what messages call a data frame."""
    outcomes = config.outcomes
    as_text = [
        *as_text,
        *config.categories,
        *config.where,
        *([*outcomes.join, *outcomes.join.values()] if outcomes else []),
        *filter(
            None,
            [config.group, config.series, config.id, *(one.series for one in LAYOUTS.values())],
        ),
    ]
    wanted = list(outcomes.join) if outcomes else config.targets
    request = Request(config, wanted, as_text, will_reread)
    table = open_table(config.path, name, request, place("path"), config, folder)
    if outcomes is None:
        return _chosen(table, config.where, place)
    reading = config.model_copy(update={"sheet": outcomes.sheet})
    request = replace(request, reading=reading, wanted=config.targets)
    seen = open_table(
        outcomes.path, "the outcomes", request, place("outcomes", "path"), config, folder
    )
    on_seen = {key: values for key, values in config.where.items() if seen.find(key)}
    on_own = {k: v for k, v in config.where.items() if table.find(k) or k not in on_seen}
    table, seen = _chosen(table, on_own, place), _chosen(seen, on_seen, place)
    return _with_outcomes(table, seen, config, outcomes, place)


def open_table(
    source: Any, name: str, request: Request, place: str, config: DatasetConfig, folder: Path
) -> Table:
    """Read a data frame, a file, a folder or a pattern. The last two spare the dataset's others."""
    if not isinstance(source, str):
        return without_missing(frame_table(name, source, request.reading))
    path, paths = resolved(folder, source), table_files(folder, source)
    if paths == [path]:
        return read_table(path, request)
    root = root_of(path)
    if root == path and not path.is_dir():
        raise InputError(f"{place}: {not_found(path)}")
    others = {resolved(folder, other) for other in config.sources() if other != source}
    paths = [one for one in paths if others.isdisjoint([one, *folders_between(root, one)])]
    if not paths:
        shown = Path(*path.parts[-2:]).as_posix()
        raise InputError(f"{place}: no table matches {shown!r}. Paths are relative to the config.")
    shown = Path(root.name, path.relative_to(root)).as_posix()
    table = read_files(shown, root, paths, request)
    for target in set(request.wanted) & set(config.targets):
        _check_every_file_has(table.find(target))
    if unread := sorted(file.name for file in set(files_in(path)) - {*paths, *others}):
        table = table.noting(f"Did not read {listed(unread, 3)}.")
    return table.noting(f"Read {count(len(table.files), 'file')} of {shown} as one table.")


def _check_every_file_has(target: Column | None) -> None:
    if target and target.absent_from:
        raise InputError(
            f"{listed(target.absent_from, 3)}: there is no column {target.name!r}, as in the other "
            "files. Add it, or choose a `path` that matches only tables of this dataset."
        )


def _chosen(table: Table, where: dict[str, list[str]], place: Place) -> Table:
    kept = rows_where(table, where, place)
    if len(kept) == len(table):
        return kept
    rule = " and ".join(f"{key} is {' or '.join(values)}" for key, values in where.items())
    return kept.noting(f"Kept the {len(kept):,} of {count(len(table), 'row')} where {rule}.")


def _with_outcomes(
    table: Table, seen: Table, config: DatasetConfig, outcomes: Outcomes, place: Place
) -> Table:
    """Only the targets and the columns that the config names come over from the outcomes."""
    at = place("outcomes", "join")
    asked = pl.DataFrame({key: key_text(table.column(key, at)) for key in outcomes.join})
    keys = [seen.column(key, at) for key in outcomes.join.values()]
    targets = [seen.column(target, place("target")) for target in config.targets]
    values = [measurements(target)[0] for target in targets]
    positions, notes = outcome_positions(asked, seen, keys, values, at)
    others = [seen.find(name) for name in config.named_columns() if not table.find(name)]
    brought = {column.name: column for column in (*targets, *others) if column}
    origin, indices = seen.origin.take(positions), pl.Series(positions).replace(-1, None)
    joined = [
        replace(one, cells=one.cells.gather(indices), origin=origin) for one in brought.values()
    ]
    stale = [table.find(target) for target in config.targets]
    return replace(
        table,
        columns=(*(one for one in table.columns if one not in stale), *joined),
        notes=(*table.notes, *(f"{seen.origin.name}: {note}" for note in seen.notes), *notes),
        files=(*table.files, *seen.files),
    )
