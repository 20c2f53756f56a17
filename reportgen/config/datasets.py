"""A dataset's keys."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from reportgen.config.section import Faults, Section, repeated
from reportgen.config.values import (
    Encoding,
    TableSource,
)


class Noise(Section):
    """The column that states each row's measurement noise. Give one of the two."""

    std: str | None = None
    variance: str | None = None


class Reading(Section):
    """What a file may be unable to tell about itself."""

    sheet: str | None = None
    """The workbook's sheet. By default, the first that has the target."""
    encoding: Encoding | None = None
    """The text encoding, such as cp1252. A byte-order mark overrides it. By default, UTF-8."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when numbers such as 1,234 leave it open."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """Needed only when dates such as 03/04/2026 leave it open."""


class DatasetConfig(Reading):
    path: TableSource
    """The table, relative to the config file. From Python, also a data frame."""
    target: str
    """The column of measured values."""
    features: list[str] | None = None
    """Input columns. By default, all but row numbers, identifiers, constants and other roles."""
    categories: list[str] = Field(default_factory=list)
    """Columns that hold labels, even where these look like numbers."""
    group: str | None = None
    """Rows with the same value here are not independent, and are held out together."""
    order: str | None = None
    """Time or campaign order: numbers or dates."""
    window: int | None = Field(default=None, ge=1)
    """Judge only this many of the latest steps of `order`."""
    baseline: str | None = None
    """The model that skill is measured against."""
    noise: Noise | None = None
    test: TableSource | None = None
    """A table to judge fitted models on, instead of cross-validation."""
    candidates: TableSource | None = None
    """A table of inputs to predict and rank."""
    test_sheet: str | None = None
    """The sheet of the workbook in `test`."""
    candidates_sheet: str | None = None
    """The sheet of the workbook in `candidates`."""
    goal: Literal["maximize", "minimize"] | None = None
    """Whether an optimisation seeks a high or a low target."""

    def faults(self) -> Faults:
        noise = [self.noise.std, self.noise.variance] if self.noise else []
        if noise and noise.count(None) != 1:
            yield "noise", "give either `std` or `variance`."
        roles: dict[str, Sequence[str | None]] = {
            "features": self.features or [],
            "categories": self.categories,
            "group": [self.group],
            "order": [self.order],
            "noise": noise,
        }
        for key, columns in roles.items():
            if self.target in columns:
                yield key, f"{self.target!r} is the target, so it cannot be used here. Remove it."
        for column in repeated(self.features or []):
            yield "features", f"{column!r} is listed twice."
        for key in ("test", "candidates"):
            if getattr(self, f"{key}_sheet") is not None and getattr(self, key) is None:
                yield f"{key}_sheet", f"this needs `{key}`, the path of the workbook."
        if self.candidates is not None and self.goal is None:
            yield "candidates", "ranking them needs `goal: maximize` or `goal: minimize`."
