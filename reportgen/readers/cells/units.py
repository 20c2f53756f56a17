"""Columns that are compared with each other must be in one unit."""

import re
import unicodedata

from reportgen.errors import InputError
from reportgen.readers.cells.numbers import filled, shared_unit
from reportgen.readers.table import Column

_METRIC = re.compile(r"[pnumck]?(?P<base>mol|M|g|L|m|s|Pa|bar|V|A|W|J|Hz)(/\w+)?")


def check_same_unit(first: Column, other: Column) -> None:
    (one, in_cells), (two, also_in_cells) = _unit(first), _unit(other)
    if not one or not two or _plain(one) == _plain(two):
        return
    # A header may hold any remark in brackets, so only a metric prefix counts against it.
    bases = [match and match["base"] for match in map(_METRIC.fullmatch, map(_plain, (one, two)))]
    if (in_cells and also_in_cells) or (bases[0] and bases[0] == bases[1]):
        where = "" if first.origin.name == other.origin.name else f" of {first.origin.name}"
        raise InputError(
            f"{other.origin.name}, column {other.name!r} is in {two}, but column {first.name!r}"
            f"{where} is in {one}. Units are not converted: give both in the same one."
        )


def _unit(column: Column) -> tuple[str | None, bool]:
    """The unit, and whether the cells themselves carry it."""
    first = str(column.cells.first()) if column.is_text else "0"
    is_plain = first[:1].isdigit() and first[-1].isdigit()
    if not is_plain and (unit := shared_unit(filled(column.cells.head(100)))):
        return unit.strip(), True
    bracket = re.search(r"[(\[]([^()\[\]]+)[)\]]$", column.name)
    return column.unit or (bracket[1] if bracket else None), False


def _plain(unit: str) -> str:
    spelt = unicodedata.normalize("NFKC", unit).replace("μ", "u").replace(" ", "")
    return re.sub(r"(?<!mo)l\b", "L", spelt).removeprefix("°")
