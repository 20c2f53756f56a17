"""Cells to numbers, as people write them and without guessing."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from reportgen.arrays import BLOCK_ROWS, Floats, Ints
from reportgen.readers.table import Column, Mark

# Beyond this, squares and their sums overflow.
LARGEST = 1e100

NO_VALUE = r"(?i)^(|n/a|-?nan|null|<na>|#(n/a|div/0!|[a-z]+[!?]|getting_data)|err:\d+)$"
"""Missing in any column."""
NO_NUMBER = NO_VALUE + r"|^(na|n\.a\.|n\.?d\.?|nat|none|missing|[-–—]+|\.|\?)$"
"""Missing among numbers or dates. Among labels, NA and None are labels like any other."""
NOT_DETECTED = r"(?i)^\s*n\.?d\.?\s*$"
UNCALCULATED = "=formula"
"""Stands for a workbook's formula whose result was never stored."""
UNIT = r"(?<![%\s])\s+[a-zA-Z°µμΩ][a-zA-Z°/%]{0,4}$|\s*%\s+[a-z/]{1,5}$"
"""5% w/w is a number with a unit, but 5% Pd/C is a label."""

_NUMBER_LIKE = r"^[-+−–]?[$€£¥]?\s?[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+−]?\d+)?\s?[%$€£¥]?$"
_LIMIT = r"^\s*([<>]=?|[≤≥])\s*"
_OTHER: dict[Mark, Mark] = {".": ",", ",": "."}


def _either_way(mark: Mark) -> str:
    """1,234 may be a little over one or over a thousand."""
    return rf"^[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def _ungrouped(mark: Mark) -> str:
    return rf"^[-+]?\d*[{mark}]\d+([eE][-+]?\d+)?$"


def _grouped(mark: Mark) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{_OTHER[mark]}]\d{{3}})+([{mark}]\d*)?$"


def decimal_mark(text: pl.Series) -> Mark | None:
    """The mark that most cells prove, if any does."""
    clear = text.filter(~text.str.contains(f"{_either_way('.')}|{_either_way(',')}"))
    proofs = {
        mark: clear.str.contains(f"{_ungrouped(mark)}|{_grouped(mark)}").sum() for mark in _OTHER
    }
    return max(proofs, key=lambda mark: proofs[mark]) if any(proofs.values()) else None


def is_number(cell: str) -> bool:
    return re.match(_NUMBER_LIKE, cell.strip()) is not None


def filled(cells: pl.Series) -> pl.Series:
    """Trimmed text, with null for each way of writing that there is no number or date."""
    text = cells.str.strip_chars()
    return text.set(text.str.contains(NO_NUMBER).fill_null(False), None)


def numbers(column: Column, remedy: str = "", allow_infinite: bool = False) -> Floats:
    """The column's values, with NaN where one is missing. Durations are in hours."""
    return _checked_numbers(column, remedy, allow_infinite).to_numpy()


def number_rows(columns: Sequence[Column], allow_infinite: bool = False) -> Floats:
    """A row of `numbers` for each column, in one copy however many chunks polars holds."""
    each = (_checked_numbers(column, "", allow_infinite) for column in columns)
    chunks = [[chunk.to_numpy() for chunk in cells.get_chunks()] for cells in each]
    rows = np.empty((len(columns), len(columns[0].cells)))

    def fill(at: int) -> None:
        np.concatenate(chunks[at], out=rows[at])

    with ThreadPoolExecutor() as threads:  # Long ones wait for fresh memory, best side by side.
        list((threads.map if rows.shape[1] > BLOCK_ROWS else map)(fill, range(len(rows))))
    return rows


def _checked_numbers(column: Column, remedy: str, allow_infinite: bool) -> pl.Series:
    cells = column.cells
    if cells.dtype == pl.String:
        cells = _parsed(column, remedy)
    elif cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 3.6e9
    elif cells.dtype.is_temporal():
        raise column.refusal(cells.is_not_null(), "is a date or time, where a number is needed.")
    cells = cells.cast(pl.Float64)
    ends = np.array([cells.min(), cells.max()], dtype=float)
    if not np.any(np.abs(ends) > LARGEST):
        return cells
    too_large = pl.Series(np.abs(cells.to_numpy()) > LARGEST)
    if not allow_infinite:
        raise column.refusal(too_large, "is infinite or too large. Correct it, or leave it empty.")
    return (cells * np.inf).zip_with(too_large, cells)


def measurements(column: Column) -> tuple[Floats, Ints | None]:
    """A target's values. If some are limits, also -1 for each such as <0.1 and 1 for >100."""
    cells = column.cells
    if cells.dtype != pl.String or not cells.str.contains_any(list("<>≤≥dD")).any():
        return numbers(column), None
    if (unclear := cells.str.contains(NOT_DETECTED).fill_null(False)).any():
        words = _distinct_words(cells.filter(unclear))
        raise column.refusal(
            unclear,
            "may mean not detected, or not determined. For the first, write the limit, such as "
            f"<0.1, or else 0. For the second, {_missing_hint(words)}.",
        )
    is_limit = cells.str.contains(_LIMIT + r"[-+−]?[.,]?\d").fill_null(False)
    values = numbers(column.with_cells(cells.str.replace(_LIMIT, "").zip_with(is_limit, cells)))
    if not is_limit.any():
        return values, None
    is_below = cells.str.contains("[<≤]").fill_null(False)
    return values, np.select([is_below.to_numpy(), is_limit.to_numpy()], [-1, 1], 0)


def rough_numbers(column: Column) -> Floats:
    """For judging what a column is: NaN for any cell that is not simply a number or a limit."""
    cells = column.cells
    if cells.dtype == pl.String:
        mark = column.origin.decimal or decimal_mark(cells.head(1000)) or "."
        cells = cells.str.replace_all(rf"[{_OTHER[mark]}\s'’%$€£¥<>=≤≥]", "")
        cells = cells.str.replace(",", ".")
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    too_large = (values > LARGEST) | (values < -LARGEST)
    return np.where(too_large, np.nan, values) if too_large.any() else values


def is_whole(column: Column) -> bool:
    """Text counts too, since a code such as 12b is no fault."""
    return not np.any(rough_numbers(column) % 1 > 0)


def _parsed(column: Column, remedy: str) -> pl.Series:
    if column.origin.decimal == ".":
        plain = column.cells.cast(pl.Float64, strict=False)
        odd = column.cells.filter(plain.is_null())
        if filled(odd).null_count() == len(odd):
            return plain
    text = _without_shared_unit(filled(column.cells).str.replace_all("[−–]", "-"))
    spaced = text.str.contains(r"^[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?$").fill_null(False)
    if spaced.any():
        text = text.str.replace_all(r"[\s'’]", "").zip_with(spaced, text)
    mark = _mark(column, text)
    grouped = text.str.contains(_grouped(mark)).fill_null(False)
    text = text.str.replace_all(_OTHER[mark], "", literal=True).zip_with(grouped, text)
    values = text.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    wrong_mark = text.str.contains(_OTHER[mark], literal=True)
    bad = text.is_not_null() & (values.is_null() | wrong_mark)
    if bad.any():
        among = f" with the decimal mark {mark!r}" if (bad & wrong_mark).any() else ""
        raise column.refusal(bad, f"is not a number{among}. {_advice(column.cells, bad, remedy)}")
    return values


def _advice(cells: pl.Series, bad: pl.Series, remedy: str) -> str:
    words = _distinct_words(cells.filter(bad))[:5]
    if words[0] == UNCALCULATED:
        return "These formulas have no stored result. Open the file in a spreadsheet and save it."
    if re.match(_LIMIT + r"[^\W\d]", words[0]):
        return "Write the limit as a number, such as <0.1."
    if re.search(r"\d", "".join(words)):
        return f"Correct it, or leave it empty.{remedy}"
    if bad[0] and bad.sum() == 1:
        remedy += " If this row gives units, put them in brackets."
    return f"Correct it or, if it stands for no value, {_missing_hint(words)}.{remedy}"


def _distinct_words(cells: pl.Series) -> list[str]:
    return cells.str.strip_chars().unique(maintain_order=True).to_list()


def _missing_hint(words: Sequence[str]) -> str:
    shown = [word if re.fullmatch(r"\w[-\w.]*", word) else repr(word[:40]) for word in words]
    options = " ".join(f"--missing {word}" for word in shown)
    return f"add `missing: [{', '.join(shown)}]` ({options} on the command line)"


def shared_unit(text: pl.Series) -> str | None:
    """A unit, percent or currency sign that every cell has. In only some, it is a fault."""
    first = str(text.drop_nulls().first())
    if (unit := re.search(UNIT, first)) and text.str.ends_with(unit[0]).all():
        return unit[0]
    if (sign := re.search("[%$€£¥]", first)) and text.str.contains(sign[0], literal=True).all():
        return sign[0]
    return None


def _without_shared_unit(text: pl.Series) -> pl.Series:
    unit = shared_unit(text)
    if unit is None:
        return text
    return text.str.strip_suffix(unit) if unit[1:] else text.str.replace(rf"\s*[{unit}]\s*", "")


def groups_with_points(columns: Sequence[pl.Series]) -> bool:
    """Whether a table may mean thousands by 1.083: it also has 950, which would be far from it."""
    dotted, whole = [], [0.0]
    for cells in (column.str.strip_chars() for column in columns):
        own = cells.filter(cells.str.contains(_either_way("."))).cast(pl.Float64).abs()
        plain = cells.filter(cells.str.contains(r"^[-+]?[0-9]{1,3}$")).cast(pl.Int64).abs()
        dotted += own.to_list()
        if len(own):
            whole += plain.to_list()
        elif len(plain) and not plain.is_sorted():  # Not the rows' numbers.
            whole.append(float(np.median(plain)))
    return bool(dotted) and max(whole) >= 10 * min(dotted)


def _mark(column: Column, text: pl.Series) -> Mark:
    origin = column.origin
    if origin.reading.decimal:
        return origin.reading.decimal
    mark = decimal_mark(text) or origin.decimal
    for written in _OTHER:
        unclear = text.str.contains(_either_way(written)).fill_null(False)
        if written == mark or not unclear.any():
            continue
        # Only a cell such as 1,234.5 shows that the column groups its thousands.
        if mark is None or not (text.str.contains(_grouped(mark)) & ~unclear).any():
            raise column.refusal(
                unclear,
                f"is ambiguous: {written!r} may mark decimals or thousands. Name the decimal mark "
                """with `decimal: "."` or `decimal: ","` (--decimal on the command line).""",
            )
    return mark or "."


def non_negative(column: Column) -> Floats:
    """A standard deviation or variance."""
    values = numbers(column)
    if np.any(values < 0):
        raise column.refusal(
            values < 0,
            "is negative, which a standard deviation or variance cannot be. Check that this is "
            "the right column, and not a logarithm.",
        )
    return values
