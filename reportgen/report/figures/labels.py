"""The text in figures: fonts that have its characters, labels that fit, and tick marks."""

import math
import textwrap
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from matplotlib import font_manager
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator

from reportgen.report.figures.chart import Axis

# The report's own face if it is installed. matplotlib always has the last.
FACES = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans")
LONGEST_NAME = 104
DAY = 86_400


def fonts_for(text: str) -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [next(face for face in FACES if face in installed), FACES[-1]]
    fonts += filter(None, (_font_with(character) for character in text if character > "\u2fff"))
    fonts += filter(None, (_font_with(c) for c in text if "\u0700" <= c < "\u1d00"))
    return list(dict.fromkeys(fonts))


@lru_cache(maxsize=4096)
def _font_with(character: str) -> str | None:
    regular = [
        f for f in font_manager.fontManager.ttflist if f.weight == 400 and f.style == "normal"
    ]
    for font in sorted(regular, key=lambda f: ("CJK" not in f.name, "Sans" not in f.name, f.name)):
        has_it = font_manager.get_font(font.fname).get_char_index(ord(character))
        if has_it and "Last Resort" not in font.name:
            return font.name
    return None


def width_of(text: str, size: float) -> float:
    """A cautious estimate, in the unit of `size`."""

    def em(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "%MWm":
            return 1.0
        return 0.33 if character in " .,:()iljtfr/" else 0.72 if character.isupper() else 0.6

    return size * max((sum(map(em, line)) for line in text.splitlines()), default=0)


def fitted(text: str, room: float, size: float, lines: int = 1) -> str:
    """Wrap, or cut out the middle: long names often differ only at their ends."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if width_of(text, size) <= room:
        return text
    characters = max(3, int(len(text) * room / width_of(text, size)))
    wrapped = textwrap.wrap(text, characters)
    if len(wrapped) <= lines:
        return "\n".join(wrapped)
    kept = characters * lines - 1
    short = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return "\n".join(short[at : at + characters] for at in range(0, len(short), characters))


def ticks(
    axis: Axis, low: float, high: float, room: float, size: float, upright: bool
) -> tuple[list[float], list[str]]:
    """Tick places and labels for an axis that is `room` long."""
    if axis.names:
        longest = LONGEST_NAME if upright else room / len(axis.names) - 2
        names = [fitted(name, longest, size, 1 if upright else 2) for name in axis.names]
        return list(range(len(names))), names
    if axis.style == "date":
        return _date_ticks(low, high)
    most = max(3, int(room / (22 if upright else 34)))
    while True:
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.style == "count")
        places = [float(at) for at in locator.tick_values(low, high) if low <= at <= high]
        labels = _labels(np.array(places), axis.style == "percent")
        if upright or most <= 2 or sum(width_of(text, size) + 5 for text in labels) <= room:
            return places, labels
        most -= 1


def _labels(places: np.ndarray, percent: bool) -> list[str]:
    values = places * 100 if percent else places
    largest = np.abs(values).max(initial=0) or 1.0
    step = values[1] - values[0] if len(values) > 1 else largest
    power = math.floor(math.log10(step) + 1e-9)
    if 1e-3 <= largest < 1e7:
        labels = [f"{value:z,.{max(0, -power)}f}" for value in values]
    else:
        digits = math.floor(math.log10(largest)) - power + 1
        labels = [f"{round(value, -power):z.{digits}g}" for value in values]
    return [label.replace("-", "−") + "%" * percent for label in labels]


def _date_ticks(low: float, high: float) -> tuple[list[float], list[str]]:
    low, high = min(low, high - 4), max(high, low + 4)
    ends = (num2date(seconds / DAY, UTC) for seconds in (low, high))  # type: ignore[no-untyped-call]
    days = AutoDateLocator(UTC, 2, 6).tick_values(*ends)  # type: ignore[no-untyped-call]
    places = [day * DAY for day in days if low <= day * DAY <= high]
    places = places[:: len(places) // 5 + 1]
    span = high - low
    layout = "%b %Y" if span > 150 * DAY else "%d %b %y" if span > 3 * DAY else "%d %b %H:%M"
    if span < 600:
        layout = "%H:%M:%S"
    moments: list[datetime] = [num2date(place / DAY, UTC) for place in places]  # type: ignore[no-untyped-call]
    return places, [moment.strftime(layout) for moment in moments]
