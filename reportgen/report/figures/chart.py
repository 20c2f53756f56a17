"""A figure described as plain data, so that it can be drawn in another process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

lazy from reportgen.rows.observations import Feature

# From the colour-blind-safe palette of Okabe and Ito, with greys for what is only a reference.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
SERIES = (BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9")
INK, GREY, LIGHT_GREY, PALE = "#1f2933", "#7b8794", "#b4bcc5", "#e4e7eb"
LIGHT_BLUE, PALE_BLUE = "#8fc1de", "#d6e8f3"
LIGHT_ORANGE, LIGHT_GREEN = "#efb183", "#8fd4c1"
TINTS = ("#fcebdb", "#ebe6f5", "#fbf6cf")

Kind = Literal["points", "flags", "line", "dashes", "band", "hatch", "bars", "span", "rule", "text"]


@dataclass(frozen=True)
class Layer:
    """`y` is the value, or for a band or bars the low end, which then reaches to `high`.

    Flags are points that stand out by their shape too. A span tints the plot between its two `x`,
    which may be infinite, and a rule crosses the plot at its `x`.
    """

    kind: Kind
    x: ArrayLike
    y: ArrayLike = ()
    high: ArrayLike = ()
    colour: str = BLUE
    label: str = ""
    weight: float = 1.0
    """A factor on the usual thickness or size."""
    texts: Sequence[str] = ()
    tips: Mapping[int, str] = field(default_factory=dict)
    """What a reader who points at a point is told, by the point's place in `x`."""


@dataclass(frozen=True)
class Axis:
    label: str
    style: Literal["number", "count", "percent", "date", "hidden"] = "number"
    names: Sequence[str] = ()
    """Names at positions 0, 1, 2 and so on, instead of numbers."""
    includes: Sequence[float] = ()
    within: tuple[float, float] = (-float("inf"), float("inf"))
    """A value beyond these is shown as an arrowhead at the edge, so that it flattens nothing."""

    @classmethod
    def of(cls, feature: Feature) -> Axis:
        return cls(feature.name, "date" if feature.is_date else "number")


@dataclass(frozen=True)
class Panel:
    y: Axis
    layers: Sequence[Layer]
    ideal: float | Literal["diagonal"] | None = None
    """Where a perfect forecast would lie, drawn as a dashed line."""
    guides: Sequence[float] = ()
    """Further values to mark, with dotted lines."""
    title: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x: Axis
    panels: Sequence[Panel]
    """They share the x axis."""
    heading: str = ""
    """A line above the plot in the report. Figures for papers go without."""
    shape: Literal["usual", "square", "wide", "strip"] = "usual"
    """A square is one only in figures for papers. A strip is as low as its names allow."""
    name: str = ""
    """What `evaluation.figure` calls it, and part of its file name."""
    view: Literal["raw", "calibrated"] | None = None
    """Set on both of a pair: a figure, and the same after the correction."""
    on_paper: bool = True
    """False for a view that is worth a click on screen, but not the space on a page."""

    @property
    def wide(self) -> bool:
        """Whether it takes the whole width of the text, and not half."""
        return self.shape == "wide"

    @property
    def sideways(self) -> bool:
        """Names run down the side, where there is room for them, and panels stand in a row."""
        return bool(self.x.names)


class Target(NamedTuple):
    """A point that can be pointed at, as shares of the picture from its top left corner."""

    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Drawing:
    png: bytes = b""
    """For the report."""
    targets: Sequence[Target] = ()
    """The most telling come last, so that they lie on top."""
    exports: Mapping[str, bytes] = field(default_factory=dict)
    """For papers, by file suffix."""
    problem: str | None = None
    """What the reader should be told, such as that a font is missing."""
