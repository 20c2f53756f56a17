"""`reportgen apply`: a saved correction and a file of new predictions in, a calibrated file out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pydantic import ValidationError

from reportgen import words
from reportgen.arrays import Floats, Mask
from reportgen.config.datasets import Noise, Reading
from reportgen.config.given import PredictionsConfig
from reportgen.config.names import column_behind
from reportgen.config.paths import PARQUET
from reportgen.config.values import constant
from reportgen.corrections import Correction, calibrated_columns
from reportgen.corrections.effects import Effect, Inputs
from reportgen.errors import InputError
from reportgen.readers.cells.columns import feature, horizon_feature, labels, number_feature
from reportgen.readers.cells.missing import without_missing
from reportgen.readers.cells.numbers import non_negative
from reportgen.readers.column_models import forecast_in
from reportgen.readers.features.gaps import MISSING, presence, with_gap_label
from reportgen.readers.formats.files import read_table
from reportgen.readers.joins import holds
from reportgen.readers.series import horizon_of
from reportgen.readers.table import Request, Table
from reportgen.report.tables import as_text
from reportgen.rows.observations import Feature

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}


class Applied(NamedTuple):
    rows: int
    """Those that were corrected."""
    columns: list[str]
    """Those that were added."""
    notes: list[str]


def apply_to_file(
    correction: Path, file: Path, out: Path, reading: dict[str, Any] | None = None
) -> Applied:
    """`reading` holds keys such as `sheet` and `decimal`, in place of the remembered ones."""
    _check_destination(out, file, correction)
    saved = Correction.load(correction)
    entry, noise, how = _remembered(saved, correction.name, reading or {})
    named = [one.name for one in saved.needed_columns if one.labels] + list(saved.columns.where)
    # Text is copied to a text file as it was written.
    spelled = named if out.suffix.lower() in PARQUET else None
    whole = read_table(
        file, Request(how.model_copy(update={"missing": []}), entry.columns(), spelled)
    )
    table = without_missing(replace(whole, origin=replace(whole.origin, reading=how)))

    given = forecast_in(table, entry, lambda *_: "The correction reads a column that is missing")
    kept, notes = _rows_to_correct(table, saved, given.columns)
    rows = slice(None) if kept.all() else kept
    inputs = _inputs(table, saved, None if saved.noise_variance is None else noise).take(rows)
    corrected = saved.correct(saved.checked(given.forecast.take(rows)), *inputs)
    added = calibrated_columns(corrected, saved.levels)
    _write(_frame(whole, added, kept), out, {one.name for one in given.columns}, table)
    if saved.changes_nothing:
        notes.append("This correction changes nothing, since no change was advised.")
    return Applied(int(kept.sum()), list(added), [*whole.notes, *notes, *saved.notes_on(inputs)])


def _check_destination(out: Path, *inputs: Path) -> None:
    for path in inputs:
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(f"--out would overwrite {path.name}. Name another file.")
    if out.is_dir() or out.suffix.lower() not in (*SEPARATORS, *PARQUET):
        raise InputError(f"--out must name a .csv, .tsv or .parquet file, not {out.name!r}.")


def _remembered(
    saved: Correction, name: str, reading: dict[str, Any]
) -> tuple[PredictionsConfig, Noise | None, Reading]:
    dataset = dict(saved.columns.dataset)
    try:
        entry = PredictionsConfig(kind="predictions", **saved.columns.model)
        noise = Noise(**stated) if (stated := dataset.pop("noise", None)) else None
        how = Reading(**dataset | reading)
    except (ValidationError, TypeError) as error:
        fault = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"{name} does not say how to read the file: {fault}.") from None
    if not entry.columns():
        raise InputError(f"{name} names no columns. Use it from Python, with Correction.load.")
    return entry, noise, how


def _rows_to_correct(
    table: Table, saved: Correction, stated: Sequence[Feature]
) -> tuple[Mask, list[str]]:
    kept, notes = np.ones(len(table), bool), []
    for name, values in saved.columns.where.items():
        column = table.find(name)
        if column and (others := kept & ~holds(column, values).to_numpy()).any():
            rows = words.count(int(others.sum()), "row")
            notes.append(f"Left {rows} empty, where {name} is not {words.listed(values)}.")
            kept &= ~others
    gaps = kept & np.any([np.isnan(column.values) for column in stated], axis=0)
    if gaps.any():
        rows = words.rows_named(table.origin.rows[gaps][:8].tolist(), total=int(gaps.sum()))
        notes.append(f"Left {rows} empty, where the prediction is incomplete.")
    if not (kept := kept & ~gaps).any():
        raise InputError(" ".join([f"{table.origin.name} has no prediction to correct.", *notes]))
    return kept, notes


def _inputs(table: Table, saved: Correction, noise: Noise | None) -> Inputs:
    by_role = [(one.role, _feature(table, one)) for one in saved.needed_columns]
    variance = None
    if noise and (table.find(noise.column) or constant(noise.column) is not None):
        variance = non_negative(table.column_or_number(noise.column, "")) ** (2 if noise.std else 1)
    features = tuple(column for role, column in by_role if role == "feature")
    roles = dict(by_role)
    return Inputs(features, roles.get("series"), roles.get("horizon"), variance)


def _feature(table: Table, effect: Effect) -> Feature:
    if effect.role == "horizon" and not table.find(effect.name) and (steps := horizon_of(table)):
        return steps
    name = effect.name if table.find(effect.name) else column_behind(effect.name)
    column = table.column(name, f"The correction varies with {name}, so the file needs that column")
    if name != effect.name:
        return presence(feature(column))
    if effect.labels:
        return with_gap_label(labels(column)) if MISSING in effect.labels else labels(column)
    if effect.role == "horizon":
        return horizon_feature(column)
    return feature(column) if effect.is_date else number_feature(column)


def _frame(table: Table, added: dict[str, Floats], kept: Mask) -> pl.DataFrame:
    """Columns from an earlier correction give way. Repeated and empty names are made distinct."""
    columns: dict[str, pl.Series] = {}
    for column in table.columns:
        name = column.name
        while name in columns:
            name += " "
        if name not in added:
            columns[name] = column.cells.replace("", None) if column.is_text else column.cells
    places = None if kept.all() else pl.Series(np.cumsum(kept) - 1).set(pl.Series(~kept), None)
    for name, values in added.items():
        columns[name] = pl.Series(values) if places is None else pl.Series(values).gather(places)
    return pl.DataFrame(columns)


def _write(frame: pl.DataFrame, out: Path, numbers: set[str], table: Table) -> None:
    """Under another name first, so that a failure leaves no half-written file."""
    draft = out.with_name(f".{out.name}.{os.getpid()}.part")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if out.suffix.lower() in PARQUET:
                frame.write_parquet(file)
            else:
                commas, separator = table.origin.decimal == ",", SEPARATORS[out.suffix.lower()]
                separator = ";" if commas and separator == "," else separator
                _as_text(frame, numbers).write_csv(file, separator=separator, decimal_comma=commas)
        draft.replace(out)
    except (OSError, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {out.name}: {reason}.") from None
    finally:
        if os.path.exists(draft):  # noqa: PTH110 (Path's may raise)
            draft.unlink()


def _as_text(frame: pl.DataFrame, numbers: set[str]) -> pl.DataFrame:
    """So that a spreadsheet runs no cell. Columns that were read as `numbers` need no look."""
    names = pl.select(as_text(pl.lit(pl.Series(frame.columns)))).to_series()
    is_text = [kind == pl.String and name not in numbers for name, kind in frame.schema.items()]
    return frame.select(
        (as_text(pl.nth(at)) if is_text[at] else pl.nth(at)).alias(name)
        for at, name in enumerate(names)
    )
