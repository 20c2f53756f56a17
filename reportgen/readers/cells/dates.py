"""Cells to moments in time."""

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.readers.cells.numbers import filled
from reportgen.readers.table import Column
from reportgen.rows.regions import DAY

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DOTTED_MONTH = r"^0[1-9]\.(19|20)\d\d$"
"""Without its leading zero, 1.2020 is a number like any other."""
DATE_LIKE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([T\s,]|$)|^\d{4}-\d\d$"
    rf"|^([a-z]+,? )?(\d\d?[a-z]{{0,2}}[-. ]+)?{_MONTH}[-., ]+(\d\d?[a-z]{{0,2}}[-, ]+)?\d{{2,4}}\b"
    rf"|^\d\d?{_MONTH}\d\d(\d\d)?\b|{DOTTED_MONTH}"
    r"|^(19|20)\d\d([- ]?(q[1-4]|w\d\d(-\d)?)|m(0[1-9]|1[0-2]))$|^q[1-4][-/ ]?(19|20)\d\d$"
    # 1/2000 is more likely to be a dilution.
    r"|^(0[1-9]|1[0-2]|[1-9](?!/2000))[-/](19|20)\d\d$"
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
    r"^[a-z]+-\d+-\d{4}$": "%b-%d-%Y",
    r"^\d{4}-w\d\d-\d$": "%G-w%V-%u",
}
_LONG, _SHORT = r"^\d\d?-\d\d?-\d{4}$", r"^\d\d?-\d\d?-\d\d$"
_NAMED = r"^\d\d?-[a-z]+-\d\d$"
_DAY_ORDERS = {
    "day-first": {_LONG: "%d-%m-%Y", _SHORT: "%d-%m-%y", _NAMED: "%d-%b-%y"},
    "month-first": {_LONG: "%m-%d-%Y", _SHORT: "%m-%d-%y", _NAMED: "%d-%b-%y"},
    "year-first": {_SHORT: "%y-%m-%d", _NAMED: "%y-%b-%d"},
}
# Each month, quarter and week becomes its first day.
_PERIODS = {
    r"^(\d\d?)([a-z]{3})(\d+)$": "${1}-${2}-${3}",
    r"^(\d{4})[-m](\d\d)$": "${1}-${2}-1",
    r"^(\d\d?)-(\d{4})$": "${2}-${1}-1",
    r"^([a-z]{3}-\d\d(\d\d)?)$": "1-${1}",
    r"^(\d{4})-?(w\d\d)$": "${1}-${2}-1",
    r"^(q\d)-?(\d{4})$": "${2}${1}",
    **{rf"^(\d{{4}})-?q{at + 1}$": f"${{1}}-{3 * at + 1}-1" for at in range(4)},
}
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p", "%H:%M:%S%.f%#z", "%H:%M%#z")


def seconds(column: Column) -> Floats:
    """Seconds since 1970 in UTC, with NaN where the date is missing."""
    cells = column.cells
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds().to_numpy() / 1e6
    if cells.dtype == pl.Time:
        return cells.cast(pl.Int64).to_numpy() / 1e9
    if cells.dtype == pl.Date:
        return cells.to_physical().to_numpy() * float(DAY)
    if cells.dtype == pl.Datetime:
        return cells.dt.epoch("us").to_numpy() / 1e6
    return _written_seconds(column)


def _written_seconds(column: Column) -> Floats:
    cells = column.cells.cast(pl.String)
    distinct = cells.drop_nulls().unique()
    text = filled(distinct)

    def refuse(bad: pl.Series, fault: str) -> Exception:
        return column.refusal(cells.is_in(distinct.filter(bad).implode()).fill_null(False), fault)

    stated = column.origin.reading.dates
    orders = [stated] if stated else ["day-first", "month-first"]
    if not stated and text.str.contains(r"^\d\d[-/.]\d\d?[-/.]\d\d?([T\s,]|$)").all():
        orders.append("year-first")
    readings = {order: _moments(text, order) for order in orders}
    best = min(readings, key=lambda order: readings[order].null_count())
    moments = readings[best]
    if moments.null_count() > text.null_count():
        raise refuse(
            moments.is_null() & text.is_not_null(),
            "is not a date like the others. Write it as 2026-04-03, or leave it empty.",
        )
    rivals = [
        order
        for order, other in readings.items()
        if other.null_count() == moments.null_count() and not other.equals(moments)
        # Most days could be years, but then a month's dates would spread over decades.
        if order != "year-first" or _span(other) < _span(moments)
    ]
    if rivals:
        keys = " or ".join(f"`dates: {order}`" for order in (best, *rivals))
        raise refuse(
            moments.ne_missing(readings[rivals[0]]),
            f"is ambiguous. Say which part comes first with {keys} (--dates on the command line).",
        )
    if _may_lack_years(text, moments):
        raise refuse(
            text.is_not_null(),
            "is ambiguous: the number may be a day or a year. Write the year in full, as in "
            "Jan 2020 or 2026-01-20.",
        )
    return cells.replace_strict(distinct, moments, default=None).cast(pl.Int64).to_numpy() / 1e6


def datetimes(moments: Floats) -> pl.Series:
    """From `seconds`, to the millisecond."""
    return pl.Series(moments * 1e3, nan_to_null=True).round().cast(pl.Int64).cast(pl.Datetime("ms"))


def _span(moments: pl.Series) -> float:
    return float(np.ptp(moments.drop_nulls().to_numpy()))


def _may_lack_years(text: pl.Series, moments: pl.Series) -> bool:
    """Jan-20 is a month if the column is a run of months or quarters over a few years."""
    numbers = text.drop_nulls().str.extract(r"^[A-Za-z]+[-., ]+([0-9]{2})$").cast(pl.Int64)
    if numbers.has_nulls() or numbers.n_unique() < 2 or not numbers.is_between(1, 31).all():
        return False
    months = _span(moments) / 1e6 / DAY / 30.4
    return months > 12 * 19 or months > 4 * len(numbers)


def dotted_months(values: Floats) -> pl.Series | None:
    """As text, if these are months such as 12.2020 and 01.2021, which sort wrongly as numbers."""
    for some in (values[:100], values):
        months, years = np.divmod(np.round(some[~np.isnan(some)] * 1e4, 4), 1e4)
        is_month = (months >= 1) & (months <= 12) & (years >= 1950) & (years < 2100)
        if not (is_month & (years % 1 == 0)).all():
            return None
    if len(np.unique(months)) < 2 or len(np.unique(years)) < 2:
        return None
    return pl.Series([None if np.isnan(value) else f"{value:.4f}" for value in values])


def _moments(text: pl.Series, day_order: str) -> pl.Series:
    """Microseconds since 1970, or null."""
    for shape, form in _ISO.items():  # The usual case, and many times faster.
        if text.str.contains(shape).all():
            return text.str.to_datetime(form, strict=False).dt.epoch("us")
    lower = text.str.to_lowercase().str.replace(r"([a-z]{3}\d+):", "${1} ")  # As SAS joins them.
    parts = lower.str.extract_groups(r"^(?<day>.*?)(?:[t\s,]+(?<clock>\d\d?:\d\d.*))?$")
    joined = (
        pl.col("day")
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]?\s+", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(_MONTH, "${1}")
        .str.replace_all(r"[-./,\s]+", "-")
    )
    days = parts.struct.unnest().with_columns(day=joined)
    if not days["day"].str.contains(r"^\d+-\d+-\d+$").all():
        for shape, first_day in _PERIODS.items():
            days = days.with_columns(pl.col("day").str.replace(shape, first_day))
    shapes = _CLEAR_DAYS | _DAY_ORDERS[day_order]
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
    return days.select(stamp=day.cast(pl.String) + " " + clock).select(moment).to_series()
