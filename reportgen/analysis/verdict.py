"""From findings to one status and verdict."""

from typing import NamedTuple

from reportgen.analysis.checks import run_checks
from reportgen.analysis.evidence import Evidence
from reportgen.results.base import Status, Verdict, severity
from reportgen.results.checks import Check, Finding


class Diagnosis(NamedTuple):
    status: Status
    verdict: Verdict
    findings: list[Finding]

    @property
    def fired(self) -> list[Finding]:
        """The findings that fired, with the one that gave the verdict first."""
        return _worst_first(self.findings)

    def finding(self, check: Check) -> Finding:
        return next(finding for finding in self.findings if finding.check == check)


def diagnose(evidence: Evidence) -> Diagnosis:
    findings = run_checks(evidence)
    for finding in _worst_first(findings):
        assert finding.verdict is not None
        return Diagnosis(finding.status, finding.verdict, findings)
    decisive = [f.status for f in findings if f.check in ("bias", "spread") and f.applies]
    if set(decisive) == {"pass"}:
        return Diagnosis("pass", "well-calibrated", findings)
    return Diagnosis("inconclusive", "inconclusive", findings)


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted((f for f in findings if f.fired), key=lambda f: -severity(f.status))
