"""Matching the names that people type to the names that exist."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from reportgen.words import listed

_SPACING = re.compile(r"[\s_\-\u200b\ufeff]+")
_PRESENCE = "the value of "


def folded(name: str) -> str:
    """The name without its letter case and spacing."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


def matches(name: str, names: Iterable[str]) -> list[str]:
    """The exact name if it exists, since Co is not CO; otherwise all that fold to the same."""
    names, wanted = list(names), folded(name)
    return [name] if name in names else [other for other in names if folded(other) == wanted]


def presence_name(feature: str) -> str:
    """What the feature is called that says which rows have a number in this one."""
    return f"{_PRESENCE}{feature}"


def column_behind(feature: str) -> str:
    """Undoes `presence_name`."""
    return feature.removeprefix(_PRESENCE)


def suggestion(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else all of them."""
    by_fold = {folded(other): other for other in names}
    wanted = folded(name)
    near = get_close_matches(wanted, by_fold, n=1) or [
        other for other in by_fold if len(wanted) > 2 and wanted in other
    ]
    if near:
        return f"Did you mean {by_fold[near[0]]!r}?"
    return f"The choices are {listed([repr(other) for other in by_fold.values()], most=20)}."
