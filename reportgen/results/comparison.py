"""A dataset's models side by side."""

from typing import Literal

from reportgen.results.base import Interval, Result

Yardstick = Literal["model", "naive", "featureless"]


class Standing(Result):
    """One model's place among those of its dataset, at the levels that they share."""

    model: str
    rows: int = 0
    """How many of its rows another model also forecast."""
    wis: float
    """Its mean WIS on those rows, in the target's units."""
    behind: float | None = None
    """What ranks the models: 0.2 is a score 20% above the best. Scale-free if there are series."""
    behind_interval: Interval | None = None
    """What chance allows for that. Null for the best model, or if the rows cannot bound it."""
    behind_after_fix: float | None = None
    """The same after its first advised change, if it has one. It may be negative."""
    excess: float
    """WIS minus that of the best model, on the rows that the two share."""
    excess_interval: Interval | None
    clearly_worse: bool
    series_won: int | None = None
    """In how many series it scores best."""
    skill: float | None
    coverage: float | None
    mean_width: float | None


class Comparison(Result):
    rows: int
    """How many rows at least two of the models forecast."""
    series: int | None = None
    """How many series count equally in the ranking. Null if total WIS decides it."""
    by_pairs: bool = False
    """The models forecast different rows, so their `wis` cannot be compared directly."""
    levels: list[float]
    coverage_level: float | None
    skill_against: Yardstick | None = None
    baseline: str | None = None
    """The model that skill is measured against, if it is one of them."""
    standings: list[Standing]
    """Best first."""
    winner: str | None
    """Null when the data cannot separate the best models."""
    recommended: str
    message: str
    method: str = ""
    """How the models were scored and what skill means, to stand under the table."""
    own_wis: bool = True
    """Whether each `wis` is the one in that model's metrics. If not, `method` says why."""
    caveat: str | None = None
