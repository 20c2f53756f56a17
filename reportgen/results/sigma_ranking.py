"""Whether larger error bars mark the larger errors."""

from typing import Literal

from reportgen.results.base import Interval, Part, Result

Conclusion = Literal["helps", "unclear", "constant-as-good", "constant-better"]


class Measure(Result):
    value: float
    perfect: Interval
    """Where a perfect model with these very error bars would lie, 95 times in 100."""


class SigmaBin(Result):
    """Rows of similar sigma. Both numbers are root mean squares, in the target's units."""

    rows: int
    sigma: float
    error: Measure


class ConfidencePoint(Result):
    """The mean absolute error that is left once the rows of largest sigma are set aside."""

    kept: float
    """The share of the rows."""
    error: Measure
    oracle: float
    """What would be left if the largest errors themselves were set aside."""


class SigmaRanking(Result):
    rows: int
    """Fewer than were judged, if a large table was sampled."""
    spearman: Measure
    """The rank correlation of sigma with the size of the error."""
    ence: Measure
    """The expected normalised calibration error: the mean of |error - sigma| / sigma over bins."""
    gain: Measure
    """The share of the score saved against one constant sigma, with each at its best scale."""
    bins: list[SigmaBin]
    """Smallest sigma first."""
    curve: list[ConfidencePoint]
    """All rows first."""
    conclusion: Conclusion
    message: str = ""


class SigmaRankingPart(Part):
    sigma_ranking: SigmaRanking | None = None
    """Null when sigma hardly varies, or the rows are too few."""
