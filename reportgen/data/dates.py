"""Cells to moments in time."""

import polars as pl

from reportgen.arrays import Floats
from reportgen.data.numbers import filled
from reportgen.data.table import Column

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_LIKE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([T\s,]|$)|^\d{4}-\d\d$"
    rf"|^([a-z]+,? )?(\d\d?[a-z]{{0,2}}[-. ]+)?{_MONTH}[-., ]+(\d\d?[a-z]{{0,2}}[-, ]+)?\d{{2,4}}\b"
)

_ISO = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d [\d:]{8}(\.\d+)?$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT[\d:]{8}(\.\d+)?$": "%Y-%m-%dT%H:%M:%S%.f",
}
# The shape of a day once its parts are joined by hyphens, and how to read that shape.
_CLEAR_DAYS = {
    r"^\d{4}-\d+-\d+$": "%Y-%m-%d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d{4}-[a-z]+-\d+$": "%Y-%b-%d",
    r"^\d\d?-[a-z]+-\d{4}$": "%d-%b-%Y",
    r"^\d\d?-[a-z]+-\d\d$": "%d-%b-%y",
    r"^[a-z]+-\d+-\d{4}$": "%b-%d-%Y",
}
_DAY_ORDERS = {"day-first": "%d-%m", "month-first": "%m-%d"}
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p", "%H:%M:%S%.f%#z", "%H:%M%#z")


def seconds(column: Column) -> Floats:
    """Seconds since 1970 in UTC, with NaN where the date is missing."""
    cells = column.cells
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds().to_numpy() / 1e6
    if cells.dtype == pl.Time:
        return cells.cast(pl.Int64).to_numpy() / 1e9
    if cells.dtype.is_temporal():
        return cells.dt.epoch("us").to_numpy() / 1e6
    cells = cells.cast(pl.String)
    distinct = cells.drop_nulls().unique()
    text = filled(distinct)

    def refuse(bad: pl.Series, fault: str) -> Exception:
        return column.refusal(cells.is_in(distinct.filter(bad).implode()).fill_null(False), fault)

    stated = column.origin.reading.dates
    readings = [
        _moments(text, _DAY_ORDERS[order]) for order in ([stated] if stated else _DAY_ORDERS)
    ]
    moments = min(readings, key=pl.Series.null_count)
    if moments.null_count() > text.null_count():
        raise refuse(
            moments.is_null() & text.is_not_null(),
            "is not a date like the others. Write it as 2026-04-03, or leave it empty.",
        )
    if readings[0].null_count() == readings[-1].null_count() and not readings[0].equals(
        readings[-1]
    ):
        raise refuse(
            readings[0].ne_missing(readings[-1]),
            "is ambiguous: the day or the month may come first. Say which with `dates: day-first` "
            "or `dates: month-first` (--dates on the command line).",
        )
    return cells.replace_strict(distinct, moments, default=None).cast(pl.Int64).to_numpy() / 1e6


def _moments(text: pl.Series, day_order: str) -> pl.Series:
    """Microseconds since 1970, or null."""
    for shape, form in _ISO.items():  # The usual case, and many times faster.
        if text.str.contains(shape).all():
            return text.str.to_datetime(form, strict=False).dt.epoch("us")
    lower = text.str.to_lowercase()
    parts = lower.str.extract_groups(r"^(?<day>.*?)(?:[t\s,]+(?<clock>\d\d?:\d\d.*))?$")
    joined = (
        pl.col("day")
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s+", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(_MONTH, "${1}")
        .str.replace_all(r"[-./,\s]+", "-")
        .str.replace(r"^(\d{4}-\d\d)$", "${1}-1")
        .str.replace(r"^([a-z]+-\d{4})$", "1-${1}")
    )
    shapes = _CLEAR_DAYS | {
        r"^\d\d?-\d\d?-\d{4}$": f"{day_order}-%Y",
        r"^\d\d?-\d\d?-\d\d$": f"{day_order}-%y",
    }
    day = pl.coalesce(
        pl.when(pl.col("day").str.contains(shape)).then(
            pl.col("day").str.to_date(form, strict=False)
        )
        for shape, form in shapes.items()
    )
    clock = pl.col("clock").fill_null("0:00").str.replace_all(r"\s|utc|gmt", "").str.to_uppercase()
    moment = pl.coalesce(
        pl.col("stamp").str.to_datetime(f"%Y-%m-%d {form}", strict=False).dt.epoch("us")
        for form in _CLOCKS
    )
    return (
        parts.struct.unnest()
        .with_columns(day=joined)
        .select(stamp=day.cast(pl.String) + " " + clock)
        .select(moment)
        .to_series()
    )
