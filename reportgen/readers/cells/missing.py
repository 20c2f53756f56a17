"""Codes for a missing value: those that the config states, and those that it may have forgotten."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.config.values import constant
from reportgen.readers.table import Column, Table

_CODE = re.compile(
    r"-9{2,}(\.9+)?|-?(9{3,}(\.9+)?|9{2,}[78]|8{3,}|7{3,})|-?3276[78]|65535|-?1e\+\d\d"
)
_FEWEST_REPEATS = 3
_FEWEST_OTHER_VALUES = 10
# How far beyond the other values a code and a repeated value lie, in multiples of their range.
_CODE_GAP, _REPEAT_GAP = 1, 5
_VALUES_COMPARED = 5000


def without_missing(table: Table) -> Table:
    """Empty the cells that `missing` lists."""
    if not (codes := table.origin.reading.missing):
        return table
    return replace(table, columns=tuple(_emptied(column, codes) for column in table.columns))


def _numbers_in(codes: list[str]) -> list[float]:
    return [value for code in codes if (value := constant(code.replace(",", "."))) is not None]


def _emptied(column: Column, codes: list[str]) -> Column:
    cells, numbers = column.cells, _numbers_in(codes)
    if cells.dtype == pl.String:
        text = cells.drop_nulls().unique()
        plain = text.str.strip_chars().str.to_lowercase().str.replace("−", "-")
        values = plain.str.replace(column.origin.decimal or ",", ".", literal=True)
        listed = plain.is_in([code.strip().lower() for code in codes])
        listed |= values.cast(pl.Float64, strict=False).is_in(numbers).fill_null(False)
        coded = cells.is_in(text.filter(listed).implode())
    elif cells.dtype.is_numeric():
        # Single precision stores -999.9 as another number.
        coded = cells.cast(pl.Float64).is_in([*numbers, *np.array(numbers, np.float32).tolist()])
    else:
        return column
    return column.with_cells(cells.set(coded.fill_null(False), None))


def refuse_codes(
    column: Column, values: Floats, real: tuple[float | None, ...] = (), repeats_too: bool = True
) -> None:
    """Ask about a value far outside the rest that repeats, or looks like a code."""
    ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not np.isfinite(ends).all():
        return
    for end in set(ends) - {0, *real, *_numbers_in(column.origin.reading.not_missing)}:
        if (repeats_too or _looks_like_code(end)) and _is_code(end, values, ends):
            raise column.refusal(
                values == end,
                "lies far outside the other values, like a code for a missing one. If it is one, "
                f"add `missing: [{end:.12g}]` (--missing={end:.12g} on the command line). If it is "
                f"real, add `not_missing: [{end:.12g}]` (--not-missing={end:.12g}).",
            )


def _looks_like_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.7g}") is not None


def _is_code(end: float, values: Floats, ends: tuple[float, float]) -> bool:
    times, looks_it = np.count_nonzero(values == end), _looks_like_code(end)
    if times < _FEWEST_REPEATS and not looks_it:
        return False
    # A table may have a second code, next to this one or at the other end.
    rest = values[np.abs(values - end) > 0.01 * abs(end)]
    for other in filter(_looks_like_code, ends):
        rest = rest[rest != other]
    if not len(rest) or rest.min() == rest.max():
        return False
    low, high = rest.min(), rest.max()
    gap = max(low - end, end - high) / (high - low)
    some = rest[:: len(rest) // _VALUES_COMPARED + 1]
    if looks_it:
        return bool(gap > _CODE_GAP or end < 0 <= low)
    if len(np.unique(some)) < _FEWEST_OTHER_VALUES:
        return False
    if end in (-1, -9) and low >= 0:
        return bool(low - end > 1 or np.any(some % 1))
    if gap <= _REPEAT_GAP:
        return False
    # Several horizons or models repeat every outcome, and the highest as well.
    usual = len(rest) / pl.Series(rest).n_unique()
    return bool(times > 2 * usual or end == float(f"{end:.1g}"))
