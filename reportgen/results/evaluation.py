"""All that was found about one model on one dataset."""

from typing import Literal

from pydantic import Field

from reportgen.results.actions import Action
from reportgen.results.base import Result, Status, Verdict
from reportgen.results.checks import Coverage, Finding, LevelScore
from reportgen.results.fits import Curves, Learning
from reportgen.results.inputs import DroppedRows


class Evaluation(Result):
    """One model on one dataset."""

    dataset: str
    model: str
    rows: int = 0
    dropped_rows: int = 0
    status: Status
    verdict: Verdict | None = None
    """Null only when the status is error."""
    summary: str
    """The verdict in plain words, or the error."""
    next_step: str = ""
    form: Literal["normal", "quantiles", "samples"] | None = None
    description: str = ""
    independent_rows: int = 0
    metrics: dict[str, float] = Field(default_factory=dict)
    coverage: list[Coverage] = Field(default_factory=list)
    levels: list[LevelScore] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    actions: list[Action] = Field(default_factory=list)
    """Changes that helped, best first."""
    rejected_actions: list[Action] = Field(default_factory=list)
    """Changes that were tried and did not help."""
    advice: list[str] = Field(default_factory=list)
    """Advice that cannot be tried on the data."""
    rule_of_thumb: str | None = None
    learning: Learning | None = None
    curves: Curves | None = None
    optimisation: str | None = None
    """What the verdict means for choosing the next experiment."""
    next_experiment: str | None = None
    """The best candidate, if there are candidates."""
    dropped: list[DroppedRows] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
