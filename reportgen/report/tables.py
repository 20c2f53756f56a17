"""CSV files: predictions, ranked candidates, and the whole of any table that the report cuts."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reportgen.advice.calibrated import Calibration
from reportgen.advice.candidates import Ranking
from reportgen.report.judged import JudgedModel
from reportgen.rows.observations import Feature

MOST_TABLE_ROWS = 9
# A spreadsheet runs a cell that starts like this. A leading apostrophe makes it text.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def write_tables(folder: Path, stem: str, outcome: JudgedModel) -> None:
    for kind, table in _tables(outcome):
        subfolder, _, suffix = kind.partition("/")
        path = folder / subfolder / f"{stem}{'--' * bool(suffix)}{suffix}.csv"
        path.parent.mkdir(exist_ok=True)
        names = pl.Series(table.columns).str.replace(FORMULA_START, "'$1")
        table = table.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1"))
        with path.open("wb") as file:
            table.rename(dict(zip(table.columns, names, strict=True))).write_csv(file)


def _tables(outcome: JudgedModel) -> Iterator[tuple[str, pl.DataFrame]]:
    evaluation = outcome.evaluation
    if outcome.advice:
        yield "predictions", _predictions(outcome.advice.calibration)
    if outcome.ranking:
        yield "candidates", candidate_table(outcome.ranking)
    if len(evaluation.levels) > MOST_TABLE_ROWS:
        yield "tables/levels", pl.DataFrame([level.model_dump() for level in evaluation.levels])
    if len(evaluation.coverage) > MOST_TABLE_ROWS:
        rows = [
            entry.model_dump(exclude={"interval"})
            | dict(zip(("held_low", "held_high"), entry.interval, strict=True))
            for entry in evaluation.coverage
        ]
        yield "tables/intervals", pl.DataFrame(rows)
    if any(dropped.count > MOST_TABLE_ROWS for dropped in evaluation.dropped):
        dropped_rows = [(row, entry.reason) for entry in evaluation.dropped for row in entry.rows]
        yield "tables/dropped", pl.DataFrame(dropped_rows, ["row", "reason"], orient="row")


def candidate_table(ranking: Ranking) -> pl.DataFrame:
    """Best first, by expected improvement after calibration."""
    results = {**ranking.forecast.columns(), **ranking.columns}
    inputs = _inputs(ranking.candidates.features, taken={"row": None, **results})
    table = pl.DataFrame({"row": ranking.candidates.rows, **inputs, **results})
    return table.sort("ei_calibrated_rank")


def _predictions(calibration: Calibration) -> pl.DataFrame:
    evidence, observations = calibration.raw, calibration.raw.observations
    columns: dict[str, Any] = {"row": observations.rows, "observed": observations.observed}
    columns |= evidence.forecast.columns()
    if calibrated := calibration.held_out:
        columns |= calibration.columns(calibrated.forecast)
    if evidence.predictions.repeats > 1:
        columns["repeat"] = np.arange(len(observations)) // evidence.rows + 1
    elif observations.order and (np.diff(observations.rows) <= 0).any():
        # Hub forecasts: several can share one row of the truth, so say which each is.
        columns |= _inputs((observations.order, *observations.features), taken=columns)
    return pl.DataFrame(columns)


def _inputs(features: tuple[Feature, ...], taken: Mapping[str, Any]) -> dict[str, pl.Series]:
    return {f"{f.name} (input)" if f.name in taken else f.name: _column(f) for f in features}


def _column(feature: Feature) -> pl.Series:
    if feature.categories is not None:
        return pl.Series(feature.categories).gather(feature.values.astype(int))
    if feature.is_date:
        moments = pl.Series((feature.values * 1000).astype("datetime64[ms]"))
        return moments if (feature.values % 86_400).any() else moments.dt.date()
    return pl.Series(feature.values)
