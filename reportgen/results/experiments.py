"""What the evaluation means for the experiments, past and next."""

from pydantic import Field

from reportgen.results.base import Interval, Part, Result


class Candidate(Result):
    """One row of the candidates file, with its forecast after calibration."""

    row: int
    settings: dict[str, str]
    """Every column, exactly as the file has it."""
    expected: float
    interval: Interval
    """The 90% interval, within the target's bounds."""
    improvement: float | None = None
    """Expected improvement. Null without a goal, or where it cannot rank the candidates."""
    chance_of_record: float | None = None
    repeats_rows: list[int] = Field(default_factory=list)
    """The measured rows that have these settings. Such a candidate is not proposed as new."""
    beyond: list[str] = Field(default_factory=list)
    """The features in which it lies beyond the data."""


class Miss(Result):
    """A measurement that is further from its forecast than chance allows."""

    row: int
    id: str | None = None
    place: str | None = None
    """Its series, date and horizon, where the table has series."""
    measured: float
    expected: float
    interval: Interval
    """The 90% interval."""
    z: float | None
    """Null where the forecast gave the measurement no chance at all."""


class Disagreement(Result):
    """Replicates that differ from each other by more than chance allows."""

    rows: list[int]
    ids: list[str] = Field(default_factory=list)
    measured: list[float]
    expected: float


class LookAgain(Result):
    """Experiments to look at again, worst first. Their settings are only in the CSV file."""

    misses: list[Miss]
    disagreements: list[Disagreement]
    message: str


class Experiments(Part):
    optimisation: str | None = None
    """What the verdict means for choosing the next experiment."""
    next_experiment: str | None = None
    """The best new candidate and the target that it serves, or why there is none."""
    candidates: list[Candidate] = Field(default_factory=list)
    """The best few; without a goal, the first few. The candidates folder has them all."""
    candidates_caption: str | None = None
    """How many there are, and how they were ranked."""
    look_again: LookAgain | None = None
    """Null when nothing stands out."""
