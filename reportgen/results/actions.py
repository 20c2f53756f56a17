"""Changes that were tried."""

from typing import Any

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
    """With the `wis` that new rows can be expected to give, which goes with `gain`."""
    verdict_after: Verdict
    changes: dict[str, Any] = Field(default_factory=dict)
    """The keys and values that `config` spells out."""
    replaces_entry: bool = False
    """Whether they take the place of the entry, instead of being added to it."""
    gain: float | None = None
    """The share of the score that it should save, allowing for the luck of the best of several."""
    level: float | None = None
    """Of the main interval, whose shares held before and after follow."""
    held_before: float | None = None
    held_after: float | None = None
    optional: bool = False
    """Whether it is offered only for its score, since no check found a fault."""
    saved: bool = False
    """Whether this is the change that the saved correction makes."""


class Recommendation(Part):
    next_step: str = ""
    actions: list[Action] = Field(default_factory=list)
    """Changes that helped, best first."""
    rejected_actions: list[Action] = Field(default_factory=list)
    """Changes that were tried and did not help."""
    advice: list[str] = Field(default_factory=list)
    """Advice that cannot be tried on the data."""
    correction_summary: str = ""
    """What the saved correction does, unless it changes nothing."""
