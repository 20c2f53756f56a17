"""What the evaluation means for the experiments, past and next."""

from reportgen.results.base import Part


class Experiments(Part):
    optimisation: str | None = None
    """What the verdict means for choosing the next experiment."""
    next_experiment: str | None = None
    """The best candidate, if there are candidates."""
