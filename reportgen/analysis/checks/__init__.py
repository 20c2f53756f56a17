"""The checks. Each fires only when a departure is both real and large enough to matter."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.analysis.checks import forecast_quality, local, overall
from reportgen.analysis.checks.outcome import Outcome
from reportgen.analysis.evidence import Evidence
from reportgen.results.checks import Check, Finding


class Entry(NamedTuple):
    name: Check
    run: Callable[[Evidence, float], Outcome | str]
    """Gives an outcome, or the reason why the check does not apply."""
    rate: float
    """Its share of the 5% false-alarm budget."""


# The rates add up to just under 5%. Between equally bad findings, the earlier gives the verdict.
CHECKS = [
    Entry("bias", overall.bias, 0.014),
    Entry("spread", overall.spread, 0.018),
    Entry("local-spread", local.local_spread, 0.004),
    Entry("local-bias", local.local_bias, 0.003),
    Entry("shape", overall.shape, 0.005),
    Entry("crossing", forecast_quality.crossing, 0.0),
    Entry("skill", forecast_quality.skill, 0.004),
]


def run_checks(evidence: Evidence) -> list[Finding]:
    return [_finding(entry.name, entry.run(evidence, entry.rate)) for entry in CHECKS]


def _finding(check: Check, outcome: Outcome | str) -> Finding:
    if isinstance(outcome, str):
        return Finding(check=check, status="inconclusive", applies=False, message=outcome)
    estimate = outcome.estimate
    return Finding(
        check=check,
        status=outcome.status,
        estimate=estimate.value if estimate else None,
        interval=estimate.interval if estimate else None,
        message=outcome.message,
        verdict=outcome.verdict,
        along=outcome.along,
        pattern=outcome.pattern,
        outliers=list(outcome.outliers),
    )
