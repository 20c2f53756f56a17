"""Changes that were tried."""

from reportgen.results.base import Result, Verdict


class Action(Result):
    """A change that was learnt on some rows and scored on others."""

    id: str
    text: str
    config: str
    """Lines for the model's entry in the config."""
    before: dict[str, float]
    after: dict[str, float]
    verdict_after: Verdict
