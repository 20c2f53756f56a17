"""Judges predictions: numbers in, numbers out."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis import metrics
from reportgen.analysis.checks import run_checks
from reportgen.analysis.evidence import Evidence
from reportgen.config.thresholds import Thresholds
from reportgen.results.base import Status, Verdict, severity
from reportgen.results.checks import Check, Coverage, Finding, LevelScore
from reportgen.rows.observations import Predictions


@dataclass(frozen=True)
class Diagnosis:
    evidence: Evidence
    status: Status
    verdict: Verdict
    findings: list[Finding]

    @property
    def fired(self) -> list[Finding]:
        """The findings that fired, with the one that gave the verdict first."""
        return _worst_first(self.findings)

    @cached_property
    def coverage(self) -> list[Coverage]:
        evidence = self.evidence
        return [metrics.measure_coverage(evidence, pair) for pair in evidence.forecast.intervals]

    @property
    def main_coverage(self) -> Coverage | None:
        pair = self.evidence.forecast.main_interval
        return next((c for c in self.coverage if pair and c.level == pair.coverage), None)

    @cached_property
    def metrics(self) -> dict[str, float]:
        return metrics.measure(self.evidence, self.coverage)

    @cached_property
    def levels(self) -> list[LevelScore]:
        return metrics.score_levels(self.evidence)

    def finding(self, check: Check) -> Finding:
        return next(finding for finding in self.findings if finding.check == check)


def evaluate(
    predictions: Predictions, thresholds: Thresholds | None = None, window: int | None = None
) -> Diagnosis:
    evidence = Evidence(predictions, thresholds or Thresholds())
    findings = run_checks(evidence)
    for finding in _worst_first(findings):
        assert finding.verdict is not None
        return Diagnosis(evidence, finding.status, finding.verdict, findings)
    decisive = [f.status for f in findings if f.check in ("bias", "spread") and f.applies]
    if set(decisive) == {"pass"}:
        return Diagnosis(evidence, "pass", "well-calibrated", findings)
    return Diagnosis(evidence, "inconclusive", "inconclusive", findings)


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted((f for f in findings if f.fired), key=lambda f: -severity(f.status))
