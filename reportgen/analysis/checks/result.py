"""What a check gives: numbers, from which the report makes its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reportgen.analysis.evidence import Evidence, Unjudged
from reportgen.analysis.scatter import Scatter
from reportgen.analysis.stats.estimates import RULING_OUT_RATE, Estimate
from reportgen.arrays import Ints
from reportgen.results.base import Interval, Status, Verdict
from reportgen.results.checks import Check, Stretch

# A pass needs this many independent rows, whatever the estimates say.
ROWS_TO_PASS = 30
# The chance that a check ever fails a right model, however often a growing table is judged.
EVER_FAILS_RATE = 0.008
BIASED: set[Verdict | None] = {"under-predicting", "over-predicting"}
IDEALS: dict[Check, float] = {
    "bias": 0,
    "local-bias": 0,
    "shape": 0,
    "spread": 1,
    "local-spread": 1,
}


NotApplicable = (
    Unjudged
    | Literal[
        "no-width",
        "no-regions",
        "too-few-for-regions",
        "too-few-for-shape",
        "too-few-levels",
        "cannot-cross",
        "no-series",
        "no-horizons",
        "found-as-region",
        "no-baseline",
    ]
)
Shape = Literal[
    "heavy-tails", "light-tails", "long-upper-tail", "long-lower-tail", "clusters", "level", "ends"
]


class RegionEstimate(NamedTuple):
    where: list[Stretch]
    rows: int
    mean_z: float
    std_z: float
    rest_mean_z: float
    rest_std_z: float
    fault: Verdict
    """The way in which it differs from the rest."""
    latest_steps: int | None = None
    """If it is wrong only in so many of the latest steps."""


class LevelShare(NamedTuple):
    """The share of rows between two levels. A lower level of 0 stands for all below the upper."""

    lower: float
    upper: float
    share: float


@dataclass(frozen=True)
class CheckResult:
    check: Check
    status: Status
    measured: Estimate | None = None
    """At the check's own share of the false-alarm budget."""
    verdict: Verdict | None = None
    """Set when the check fires."""
    cost: float = 0.0
    """The share of the score that mending this fault alone would save."""
    not_applicable: NotApplicable | None = None
    not_ruled_out: Interval | None = None
    """The range that one-sided 95% bounds leave open."""
    along: str | None = None
    regions: Sequence[RegionEstimate] = ()
    """Where a local fault is found, or nearly found."""
    shape: Shape | None = None
    level_share: LevelShare | None = None
    outliers: Sequence[int] = ()
    part_faults: Ints | None = None
    """For each series, its place in `series.FAULTS`."""
    scatter: Scatter | None = None
    """How the series that are not named differ as a whole."""

    @classmethod
    def skipped(cls, check: Check, reason: NotApplicable) -> CheckResult:
        return cls(check, "inconclusive", not_applicable=reason)

    @property
    def fired(self) -> bool:
        return self.verdict is not None

    @property
    def lean(self) -> float:
        """How far the estimate lies from a right forecast's, as a share of its interval's reach."""
        part = self.level_share
        ideal = part.upper - part.lower if part else IDEALS.get(self.check)
        if self.measured is None or ideal is None:
            return 0.0
        value, low, high = self.measured
        return abs(value - ideal) / max(value - low if value > ideal else high - value, 1e-12)

    @property
    def is_about_offsets(self) -> bool:
        if self.scatter and self.scatter.is_proven and self.scatter.aspect == "offset":
            return True
        return bool(BIASED & {self.verdict, *(region.fault for region in self.regions)})

    @property
    def applies(self) -> bool:
        return self.not_applicable is None

    @property
    def estimate(self) -> float | None:
        return self.measured.value if self.measured else None

    @property
    def interval(self) -> Interval | None:
        return self.measured.interval if self.measured else None


def status_without_fault(evidence: Evidence, is_ruled_out: bool = True) -> Status:
    return "pass" if is_ruled_out and evidence.independent_rows >= ROWS_TO_PASS else "inconclusive"


def sparse_tail_allowance(evidence: Evidence, rate: float) -> float:
    """How many times as far an alarm must reach if it rests on a nearly empty tail.

    Likelihood-ratio bounds are too bold where only a few rows are expected beyond any level.
    """
    levels = evidence.errors.levels
    tail = max((min(level, 1 - level) for level in levels if level != 0.5), default=0.5)
    return 1.0 if rate >= RULING_OUT_RATE else min(1 + 0.35 / (tail * len(evidence.errors)), 1.3)


def tie_allowance(rate: float) -> float:
    """How much of what ties leave in doubt an interval at this rate allows for.

    An alarm must hold even if every tie broke against it. Ties fall both ways from row to row, so
    for ruling a large fault out, half of that worst case is ample.
    """
    return 0.5 if rate >= RULING_OUT_RATE else 1.0
