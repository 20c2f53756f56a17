"""The text in figures: fonts that have its characters, and labels that fit their room."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

SIZE = 7.5
# The report's own face if it is installed. matplotlib always has the last.
FACES = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans")
# matplotlib's boxes for all scripts. Asked for by name, they come without a warning for each.
BOXES = "Last Resort High-Efficiency"
LONGEST_TEXT = 400
# Text that is fitted to pixels comes out up to this much wider than its outline.
HINTING = 1.03


@dataclass(frozen=True)
class Typeface:
    """The fonts that one figure needs. Lengths are in points."""

    families: tuple[str, ...]
    missing: str
    """The characters that no installed font has."""

    @classmethod
    def for_text(cls, text: str) -> Typeface:
        found = {c: _family_with(c) for c in plain(text) if not c.isascii()}
        missing = "".join(c for c, family in found.items() if family is None)
        families = [_families()[0], *(family or BOXES for family in found.values())]
        return cls(tuple(sorted(set(families), key=[*_families(), BOXES].index)), missing)

    def width(self, text: str) -> float:
        return max((_width(line, self.families) for line in text.splitlines()), default=0.0)

    def fitted(self, text: str, room: float, lines: int = 1) -> str:
        """Wrap, or cut out the middle: long names often differ only at their ends."""
        text = _without_middle(plain(text), LONGEST_TEXT)
        result, per_line = text, len(text)
        while (width := self.width(result)) > room and per_line > 3:
            per_line = max(3, min(per_line - 1, int(per_line * room / width) + 1))
            wrapped = textwrap.wrap(text, per_line)
            if len(wrapped) > lines:
                short = _without_middle(text, per_line * lines)
                wrapped = [short[at : at + per_line] for at in range(0, len(short), per_line)]
            result = "\n".join(wrapped)
        return result

    def told_apart(self, names: Sequence[str], room: float, lines: int = 1) -> list[str]:
        """Fit all names. Those that would be cut to the same text show where they differ."""
        labels = [self.fitted(name, room, lines) for name in names]
        for label in dict.fromkeys(labels):
            alike = {at: plain(names[at]) for at, other in enumerate(labels) if other == label}
            if len(set(alike.values())) > 1:
                shared = _shared_start(alike.values())
                for at, name in alike.items():
                    labels[at] = self.fitted(f"…{name[max(shared - 4, 0) :]}", room, lines)
        return labels


def _shared_start(names: Iterable[str]) -> int:
    """How many characters all have in common."""
    columns = zip(*names, strict=False)
    return sum(1 for _ in takewhile(lambda characters: len(set(characters)) == 1, columns))


def plain(text: str) -> str:
    """On one line, without the control characters that break SVG or reverse what follows."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _without_middle(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


@lru_cache(maxsize=4096)
def _width(line: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=SIZE)
    return HINTING * float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


@lru_cache(maxsize=1)
def _families() -> list[str]:
    """All that are installed, the most fitting first."""
    regular = {f.name for f in fontManager.ttflist if f.weight == 400 and f.style == "normal"}
    others = sorted(regular - {*FACES, BOXES}, key=lambda n: ("Sans" not in n, "Mono" in n, n))
    return [face for face in FACES if face in regular] + others


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    for family in _families():
        if get_font(findfont(FontProperties(family=[family]))).get_char_index(ord(character)):
            return family
    return None
