"""What the checks found."""

from typing import Literal

from pydantic import Field

from reportgen.results.base import Form, Interval, Part, Result, Status, Verdict
from reportgen.results.inputs import DroppedRows

Check = Literal[
    "bias",
    "spread",
    "local-spread",
    "local-bias",
    "shape",
    "crossing",
    "skill",
    "series",
    "horizon",
]


class Stretch(Result):
    """Some values of one feature: a category, or a range with both ends included."""

    along: str
    category: str | None = None
    low: float | None = None
    """Null for a category, and for a range that is open at this end. Dates are epoch seconds."""
    high: float | None = None


class Region(Result):
    """The rows that a local check points to."""

    where: list[Stretch]
    """One for a feature, or two for a pair."""
    place: str
    """Such as "where x is above 5"."""
    rows: int
    mean_z: float
    std_z: float
    verdict: Verdict
    """How these rows are wrong."""


class Finding(Result):
    check: Check
    status: Status
    estimate: float | None = None
    interval: Interval | None = None
    """At the check's own share of the false-alarm budget, so wider than a 95% interval."""
    message: str
    applies: bool = True
    """False when the check could not be made. The message says why."""
    verdict: Verdict | None = None
    """The name of the fault, if the check fired."""
    along: str | None = None
    """For a local check, the feature along which the departure is clearest."""
    pattern: str | None = None
    """The fault, found or suspected, in a few words, such as "too wide where x is 3"."""
    regions: list[Region] = Field(default_factory=list)
    """For a local check, where the fault is found or suspected."""
    cost: float | None = None
    """About what share of the score mending this fault alone would save."""
    outliers: list[int] = Field(default_factory=list)
    """The rows whose errors are furthest out, or that missed with a sigma of 0."""

    @property
    def fired(self) -> bool:
        return self.verdict is not None


class Coverage(Result):
    """One interval of the forecast."""

    level: float
    held: float
    interval: Interval
    """95% interval for the true share held."""
    mean_width: float
    interval_score: float


class LevelScore(Result):
    """One quantile of the forecast."""

    level: float
    below: float
    at_or_below: float
    pinball: float


class BreakdownEntry(Result):
    label: str
    rows: int
    held: float | None
    """The share inside the interval at the breakdown's `level`."""
    mean_z: float
    std_z: float | None
    wis: float
    verdict: Verdict | None = None
    """Set only if it is wrong, and differs from the rest by more than chance allows."""


class Breakdown(Result):
    by: Literal["series", "horizon", "period"]
    column: str
    level: float | None
    """The stated share of the interval that `held` refers to."""
    parts: int
    flagged: int
    entries: list[BreakdownEntry]
    """Worst first, and at most 1,000. The tables folder has them all."""
    message: str


class Change(Result):
    """The latest point of the order at which the errors changed. The verdict is on rows since."""

    since: str
    """The date or step of the first row that is judged."""
    earlier_rows: int
    earlier_status: Status
    earlier_verdict: Verdict
    earlier_metrics: dict[str, float]
    message: str


class Judgement(Part):
    rows: int = 0
    dropped_rows: int = 0
    status: Status
    verdict: Verdict | None = None
    """Null only when the status is error."""
    headline: str = ""
    """The verdict in one sentence, which names the model if reportgen made it."""
    grounds: str = ""
    """The evidence for the verdict, in a few sentences."""
    summary: str
    """The verdict with its grounds, or the error."""
    form: Form | None = None
    independent_rows: int = 0
    coverage: list[Coverage] = Field(default_factory=list)
    levels: list[LevelScore] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    breakdowns: list[Breakdown] = Field(default_factory=list)
    change: Change | None = None
    rows_to_settle: int | None = None
    """For an inconclusive verdict, how many more rows like these should settle it."""
    rule_of_thumb: str | None = None
    dropped: list[DroppedRows] = Field(default_factory=list)
