"""Finding the names and units of the columns in the top rows of a grid of cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.config.names import folded, matches
from reportgen.readers.cells.numbers import NO_NUMBER, is_number

TOP_ROWS = 300
"""The header is looked for in this many rows."""

Grid = Sequence[Sequence[str]]
TallHeader = tuple[range, list[str]]
"""Its rows, and the names that they make together."""

_DIGIT = re.compile(r"\d")
_UNIT = re.compile(
    r"[(\[].*|.*[°%µμΩÅ^²³$€£¥].*|(?i:deg|percent|hour|minute|second|day|year|equiv|unit|count).*"
    r"|([pnumcdkMG]?(mol|M|g|[lL]|m|s|Pa|bar|V|A|W|Wh|Ah|J|Hz|N|S|eV|cal|Da)|[hKCFdt]|hrs?|min|sec|eq"
    r"|pp[mb]|rpm|psi|atm|Torr|a\.?u|AU|wt|vol|USD|EUR|GBP|sccm|pH|dB|cP)[.\d]?([-/\s*·].*)?"
)
_TYPE_NAME = re.compile(
    r"(?i)<?(data|type|metadata|(u?int|float|[fiu])\d+|int(eger)?|float|double|dbl|real|num(eric|ber)?"
    r"|decimal|continuous|str(ing)?|text|chr|object|categor(y|ical)|bool(ean)?|date(time)?)>?"
)


@dataclass(frozen=True)
class Head:
    """The top of a table. Positions count rows of the grid from 0."""

    at: int
    names: list[str]
    matched: bool
    """Whether the header holds a name that was being looked for."""
    first_data: int
    units: dict[str, str]
    notes: tuple[str, ...]


def header_row(top: Grid, wanted: Sequence[str]) -> tuple[int, bool]:
    """The fullest row that holds a wanted name; failing that, the first that looks like names."""
    names = {folded(name) for name in wanted}
    widths = [sum(map(bool, map(str.strip, row))) for row in top]
    matched = []
    for at in sorted(range(len(top)), key=lambda at: -widths[at]):
        for column in (c for c, cell in enumerate(top[at]) if folded(cell.lstrip("# ")) in names):
            # A label such as Y for yes is no header of a target y, since no numbers follow it.
            if any(_DIGIT.search("".join(later[column : column + 1])) for later in top[at + 1 :]):
                return at, True
            matched.append(at)
    if matched:
        return matched[0], True
    usual = np.median([width for width in widths if width] or [0])
    return next((at for at, width in enumerate(widths) if width >= 0.75 * usual), 0), False


def read_head(top: Grid, wanted: Sequence[str]) -> Head:
    at, matched = header_row(top, wanted)
    names = _tidy(top[at]) if top else []
    if names and names[0].startswith("#") and names[0] not in wanted:
        names[0] = re.sub(r"^#+ ?(?=.)", "", names[0])
    rows, notes = range(at, at + 1), []
    if matched and (tall := _levels(top, at, names, wanted) or _merged(top, at, names, wanted)):
        rows, names = tall
        link = "and" if len(rows) == 2 else "to"
        notes.append(f"Rows {rows.start + 1} {link} {rows.stop} were read as one header.")
    if any(cell.strip() for row in top[: rows.start] for cell in row):
        notes.append(f"The header is row {rows.start + 1}; the rows above it were skipped.")
    first_data, units = rows.stop, dict[str, str]()
    for row in _unit_rows(top, rows.stop):
        first_data = row + 1
        notes.append(f"Row {row + 1} gives units or types, and was not read as data.")
        for name, cell in zip(names, top[row], strict=False):
            unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell.strip())
            if not re.match(NO_NUMBER, unit) and not _TYPE_NAME.fullmatch(unit):
                units.setdefault(name, unit)
    return Head(at, names, matched, first_data, units, tuple(notes))


def _tidy(row: Sequence[str], width: int = 0) -> list[str]:
    """Cells with single spaces, and empty ones up to the width."""
    return [" ".join(cell.split()) for cell in row] + [""] * (width - len(row))


def _filled_rows(top: Grid, start: int) -> list[int]:
    return [row for row in range(start, len(top)) if "".join(top[row]).strip()]


def _unit_rows(top: Grid, start: int) -> list[int]:
    below, worded = _filled_rows(top, start), []
    for row in below[:2]:
        if not _describes_columns(top[row], [top[later] for later in below if later > row]):
            break
        worded.append(row)
    # Words alone, such as "rt, neat, trace", may be an experiment.
    while worded and not _gives_units(top[worded[-1]]):
        worded.pop()
    return worded


def _levels(top: Grid, at: int, names: list[str], wanted: Sequence[str]) -> TallHeader | None:
    """A header that repeats a name, as pandas writes several levels."""
    repeats = [column for column, name in enumerate(names) if name and names.count(name) > 1]
    targets = [column for column, name in enumerate(names) if matches(name, wanted)]
    for height, row in enumerate(top[at + 1 : at + 4] if repeats else (), start=2):
        cells = [cell.strip() for cell in row]
        if len(cells) != len(names) or not all(cells[column] for column in repeats):
            break
        if any(map(is_number, cells)) and (cells[0] or any(cells[column] for column in targets)):
            break
        names = [
            name if c in targets and c not in repeats else f"{name} {cells[c]}".strip()
            for c, name in enumerate(names)
        ]
        if len({names[column] for column in repeats}) == len(repeats):
            return (range(at, at + height), names) if set(targets) - set(repeats) else None
    return None


def _gives_units(row: Sequence[str]) -> bool:
    """By a known unit or type, or by a word that several columns share."""
    cells = [cell for cell in map(str.strip, row) if not re.match(NO_NUMBER, cell)]
    known = any(_UNIT.fullmatch(cell) or _TYPE_NAME.fullmatch(cell) for cell in cells)
    return known or len(set(cells)) < len(cells)


def _merged(top: Grid, at: int, names: list[str], wanted: Sequence[str]) -> TallHeader | None:
    """A header of two rows, whose merged cells leave gaps in the row `at`."""
    below = _filled_rows(top, at + 1)
    later = [top[row] for row in below[1:]]
    width = max(map(len, [names, *later]))
    names = _tidy(names, width)
    gaps = [c for c in range(width) if not names[c] and any(c < len(r) and r[c] for r in later)]
    if not gaps or not below:
        return None
    under = _tidy(top[below[0]], width)[:width]
    spanned = {column for column in gaps if under[column] and any(names[:column])}
    if spanned and below[0] == at + 1 and _describes_columns(under, later):
        group, merged = "", []
        for column, (upper, lower) in enumerate(zip(names, under, strict=True)):
            group = upper or group
            if lower and (column in spanned or column + 1 in spanned):
                # "Yield" over "mean" and "sd" is the only place that says what they are.
                unclear = under.count(lower) > 1 or matches(group, wanted)
                merged.append(f"{group} {lower}" if unclear else lower)
            else:
                merged.append(upper)
        return range(at, at + 2), merged
    above = _tidy(top[at - 1] if at else [], width)[:width]
    # A title has one cell.
    if sum(map(bool, above)) > 1 and all(above[c] and not is_number(above[c]) for c in gaps):
        return range(at - 1, at + 1), [
            above[c] if c in gaps else name for c, name in enumerate(names)
        ]
    return None


def _describes_columns(row: Sequence[str], later: Grid) -> bool:
    """Whether a row has words where later rows have numbers, and nothing that could be data."""
    found = False
    for at, cell in enumerate(cell.strip() for cell in row):
        if is_number(cell):
            return False
        if re.match(NO_NUMBER, cell):
            continue
        under = [other[at].strip() for other in later[:30] if at < len(other) and other[at].strip()]
        if 2 * sum(map(is_number, under)) > len(under):
            if re.search(r"^\d+[.,]|^[<>~≈]\s*\d|\s[\d.,]+$", cell):  # A mistyped number.
                return False
            found = True
        elif cell in under and not _TYPE_NAME.fullmatch(cell):
            return False
    return found
