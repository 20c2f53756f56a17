"""What the checks found."""

from typing import Literal

from pydantic import Field

from reportgen.results.base import Form, Interval, Part, Result, Status, Verdict
from reportgen.results.inputs import DroppedRows

Check = Literal["bias", "spread", "local-spread", "local-bias", "shape", "crossing", "skill"]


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
    rule_of_thumb: str | None = None
    dropped: list[DroppedRows] = Field(default_factory=list)
