"""A dataset's models side by side."""

from reportgen.results.base import Interval, Result


class Standing(Result):
    """One model's place among those of its dataset, on shared rows and levels."""

    model: str
    wis: float
    excess: float
    """WIS minus that of the best model."""
    excess_interval: Interval | None
    clearly_worse: bool
    skill: float | None
    coverage: float | None
    mean_width: float | None


class Comparison(Result):
    rows: int
    levels: list[float]
    coverage_level: float | None
    standings: list[Standing]
    """Lowest WIS first."""
    winner: str | None
    """Null when the data cannot separate the best models."""
    recommended: str
    message: str
    caveat: str | None = None
