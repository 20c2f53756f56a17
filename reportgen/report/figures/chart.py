"""A figure described as plain data, so that it can be drawn in another process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from reportgen.rows.observations import Feature

# From the colour-blind-safe palette of Okabe and Ito, with greys for what is only a reference.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
SERIES = (BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9")
INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e7eb"
LIGHT_BLUE, PALE_BLUE = "#8fc1de", "#d6e8f3"


@dataclass(frozen=True)
class Layer:
    """`y` is the value, or for a band or bars the low end, which then reaches to `high`."""

    kind: Literal["points", "line", "dashes", "band", "hatch", "bars", "columns"]
    x: ArrayLike
    y: ArrayLike
    high: ArrayLike = ()
    colour: str = BLUE
    label: str = ""
    weight: float = 1.0
    """A factor on the usual thickness or size."""
    texts: Sequence[str] = ()
    """A short mark beside each point."""


@dataclass(frozen=True)
class Axis:
    label: str
    style: Literal["number", "count", "percent", "date"] = "number"
    names: Sequence[str] = ()
    """Names at positions 0, 1, 2 and so on, instead of numbers."""
    includes: Sequence[float] = ()

    @classmethod
    def of(cls, feature: Feature) -> "Axis":
        return cls(feature.name, "date" if feature.is_date else "number")


@dataclass(frozen=True)
class Panel:
    y: Axis
    layers: Sequence[Layer]
    ideal: float | Literal["diagonal"] | None = None
    """Where a perfect forecast would lie, drawn as a dashed line."""
    guides: Sequence[float] = ()
    """Further values to mark, with dotted lines."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Part of its file name."""
    title: str
    caption: str
    x: Axis
    panels: Sequence[Panel]
    """Stacked, sharing the x axis."""
    heading: str = ""
    """A line above the plot, where there is no legend."""
    sideways: bool = False
    """Swap the axes, to leave room for long names."""
    view: Literal["raw", "calibrated"] | None = None
    on_paper: bool = True
    """False for a view that is worth a click on screen, but not the space on a page."""
