"""Changes that were tried."""

from pydantic import Field

from reportgen.results.base import Part, Result, Verdict


class Action(Result):
    """A change that was learnt on some rows and scored on others."""

    id: str
    text: str
    config: str
    """Lines for the model's entry in the config."""
    before: dict[str, float]
    after: dict[str, float]
    verdict_after: Verdict


class Recommendation(Part):
    next_step: str = ""
    actions: list[Action] = Field(default_factory=list)
    """Changes that helped, best first."""
    rejected_actions: list[Action] = Field(default_factory=list)
    """Changes that were tried and did not help."""
    advice: list[str] = Field(default_factory=list)
    """Advice that cannot be tried on the data."""
