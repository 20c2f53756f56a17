"""What a check returns."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.analysis.stats.estimates import Estimate
from reportgen.results.base import Status, Verdict


class Outcome(NamedTuple):
    status: Status
    estimate: Estimate | None
    message: str
    verdict: Verdict | None = None
    """Set when the check fires."""
    along: str | None = None
    pattern: str | None = None
    outliers: Sequence[int] = ()
