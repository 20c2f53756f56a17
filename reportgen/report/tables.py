"""CSV files: predictions, ranked candidates, and the whole of any table that the report cuts."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from reportgen.advice.advising import Advice
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.suspects import look_again_table
from reportgen.arrays import Floats, Ints, Mask, by_blocks
from reportgen.forecasts import Forecast
from reportgen.report.judged import JudgedModel
from reportgen.results.evaluation import Evaluation
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Feature, Predictions, once_per_table

MOST_TABLE_ROWS = 9
# A spreadsheet runs a cell that starts like this. A leading apostrophe makes it text.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
NUMBER = r"(?i)^\s*[-+]?([\d.,]*(e[-+]?\d+)?%?|inf)\s*$"

# Bounds the memory that the quantiles of a large table take.
ROWS_AT_A_TIME = 100_000
# Writing digits is most of the time that a large run takes, so its forecasts get about seven.
MOST_ROWS_IN_FULL = 200_000
# As a share of the error bar.
HARMLESS_ROUNDING = 1e-4

Table = Callable[[], pl.DataFrame | Iterable[pl.DataFrame]]
"""Makes a table, whole or some rows at a time."""


def tables_of(model: JudgedModel) -> dict[str, Table]:
    evaluation, diagnosis = model.evaluation, model.diagnosis
    if model.predicted is None or diagnosis is None or model.advice is None:
        return {}
    tables: dict[str, Table] = {
        "predictions": partial(
            _predictions, model.predicted.predictions, diagnosis.evidence, model.advice
        )
    }
    if model.ranking:
        tables["candidates"] = model.ranking.table
    if evaluation.look_again:
        tables["look-again"] = partial(look_again_table, evaluation.look_again, diagnosis.evidence)
    for breakdown in diagnosis.breakdowns:
        tables[f"by-{breakdown.by}"] = partial(_frame, breakdown.columns)
    if len(evaluation.levels) > MOST_TABLE_ROWS:
        tables["levels"] = partial(pl.DataFrame, [dict(level) for level in evaluation.levels])
    if len(evaluation.coverage) > MOST_TABLE_ROWS:
        tables["intervals"] = partial(_intervals, evaluation)
    if any(dropped.count > MOST_TABLE_ROWS for dropped in evaluation.dropped):
        tables["dropped"] = partial(_dropped, evaluation)
    return tables


def csv_parts(table: Table) -> Iterator[bytes]:
    made = table()
    for number, part in enumerate([made] if isinstance(made, pl.DataFrame) else made):
        if number == 0:
            names = pl.select(as_text(pl.lit(pl.Series(part.columns)))).to_series()
            part = part.rename(dict(zip(part.columns, names, strict=True)))
        if pl.String in part.dtypes:
            part = part.with_columns(as_text(pl.col(pl.String)).name.keep())
        part.write_csv(text := io.BytesIO(), include_header=number == 0)
        yield text.getvalue()


def as_text(cells: pl.Expr) -> pl.Expr:
    """Cells as a spreadsheet will show them, and not run them."""
    is_formula = cells.str.contains(FORMULA_START) & ~cells.str.contains(NUMBER)
    return pl.when(is_formula).then("'" + cells).otherwise(cells)


def _frame(columns: Callable[[], Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(columns(), nan_to_null=True).with_columns(
        pl.col(pl.String).replace("", None)
    )


def _intervals(evaluation: Evaluation) -> pl.DataFrame:
    return pl.DataFrame(
        entry.model_dump(exclude={"interval"})
        | dict(zip(("held_low", "held_high"), entry.interval, strict=True))
        for entry in evaluation.coverage
    )


def _dropped(evaluation: Evaluation) -> pl.DataFrame:
    rows = [(row, entry.reason) for entry in evaluation.dropped for row in entry.rows]
    return pl.DataFrame(rows, ["row", "reason"], orient="row")


def _predictions(every: Predictions, judged: Evidence, advice: Advice) -> Iterator[pl.DataFrame]:
    """Rows before the window or the latest change were not judged, and are not calibrated."""
    is_judged = np.ones(len(every.keys), bool)
    z = judged.row_z
    if len(every.keys) > len(judged.predictions.keys):
        is_judged = np.isin(every.keys, judged.predictions.keys)
        z = Evidence(every, judged.thresholds).row_z
    observations, done = every.observations, 0
    ids = {"id": _column(observations.ids)} if observations.ids else {}
    measured = pl.DataFrame({"row": observations.rows, **ids, "observed": observations.observed})
    labels = _labels(every, {effect.name for effect in advice.correction.needed_columns})
    is_single = len(measured) > MOST_ROWS_IN_FULL and _fits_single_precision(every.forecast)
    kind = np.float32 if is_single else np.float64
    for start in range(0, len(measured), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        chosen = is_judged[rows]
        columns = every.forecast.take(rows).columns()
        for name, values in advice.columns(slice(done, done := done + chosen.sum())).items():
            columns[name] = values if len(values) == len(chosen) else _spread_out(values, chosen)
        part = measured[rows].hstack(
            [_numbers(name, values, kind) for name, values in (columns | {"z": z[rows]}).items()]
        )
        yield part.hstack(
            [c[rows].alias(f"{n} (input)" if n in part.columns else n) for n, c in labels.items()]
        )


def _spread_out(values: Floats, rows: Mask) -> Floats:
    column = np.full(len(rows), np.nan)
    column[rows] = values
    return column


def _numbers(name: str, values: Floats, kind: type) -> pl.Series:
    with np.errstate(over="ignore"):
        return pl.Series(name, values.astype(kind), nan_to_null=bool(np.isnan(values).any()))


def _fits_single_precision(forecast: Forecast) -> bool:
    single = np.finfo(np.float32)

    def is_harmless(centre: Floats, scale: Floats) -> Mask:
        size = np.abs(centre)
        rounding, reach = np.maximum(size * single.eps, single.tiny), size + scale
        return (rounding < HARMLESS_ROUNDING * scale) & (reach < np.sqrt(single.max)) | (reach == 0)

    return bool(by_blocks(is_harmless, forecast.centre, forecast.scale).all())


def _labels(predictions: Predictions, needed: set[str]) -> dict[str, pl.Series]:
    """What tells the forecasts of a series apart, and the features that the correction reads."""
    observations = predictions.observations
    order = observations.order
    labels: list[Feature | None] = [f for f in observations.features if f.name in needed]
    if observations.series or observations.horizon:
        labels += [observations.series, order, observations.horizon]
    if order and predictions.repeats == 1 and (np.diff(observations.rows) <= 0).any():
        # Hub forecasts: several can share one row of the truth.
        labels += [order, observations.horizon, *observations.features]
    columns = {feature.name: _column(feature) for feature in labels if feature}
    if predictions.repeats > 1:
        each = len(observations) // predictions.repeats
        return {"repeat": pl.Series(np.arange(len(observations)) // each + 1), **columns}
    return columns


@once_per_table
def _column(feature: Feature) -> pl.Series:
    cells = _cells(feature)
    return cells if feature.gaps is None else cells.scatter(np.flatnonzero(feature.gaps), None)


def _cells(feature: Feature) -> pl.Series:
    if feature.categories is not None:
        return _spelt_once(pl.Series(feature.categories), feature.values.astype(np.uint32))
    if feature.is_date:
        distinct, codes = step_codes(feature)
        moments = pl.Series((distinct * 1000).astype("datetime64[ms]"))
        days = moments.dt.date()
        if (days != moments).any():
            return moments.gather(codes)
        return _spelt_once(days.cast(pl.String), codes)
    values = feature.values
    largest = max(values.max(), -values.min())
    if largest < 2**53 and by_blocks(lambda part: part == part.round(), values).all():
        return pl.Series(values.astype(np.min_scalar_type(-int(largest) - 1)))
    return pl.Series(values)


def _spelt_once(labels: pl.Series, codes: Ints) -> pl.Series:
    """Checking and formatting text is slow, so it is done for each label and not for each row."""
    return pl.select(as_text(pl.lit(labels)).cast(pl.Categorical)).to_series().gather(codes)
