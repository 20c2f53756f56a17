"""Judges predictions: numbers in, numbers out."""

from dataclasses import dataclass, replace

from reportgen.analysis import metrics
from reportgen.analysis.breakdowns import BreakdownTable, break_down
from reportgen.analysis.change import latest_change
from reportgen.analysis.checks import CHECKS
from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.forward import CoverageBothWays, coverage_both_ways
from reportgen.analysis.settling import rows_to_settle
from reportgen.caching import cached_property
from reportgen.config.thresholds import Thresholds
from reportgen.results.base import Status, Verdict, worst
from reportgen.results.checks import Check, Coverage, LevelScore
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Predictions


@dataclass(frozen=True)
class Diagnosis:
    """Each part is worked out when it is first asked for."""

    evidence: Evidence
    """The rows that are judged: with an order, those since the latest change."""
    all_evidence: Evidence
    change: float | None = None
    """The value of the order from which rows are judged, if there was a change."""
    forward: CoverageBothWays | None = None
    """For a fitted model with an order, whose folds let it learn from later rows."""

    @property
    def history(self) -> Predictions:
        return self.all_evidence.predictions

    @cached_property
    def findings(self) -> list[CheckResult]:
        evidence = rest = self.evidence
        results = {e.name: e.run(evidence, e.rate) for e in CHECKS if not e.skips_wrong_series}
        faults, series = results["series"].part_faults, evidence.observations.series
        if series and faults is not None and 0 < (results["series"].estimate or 0) < 0.5:
            is_right = faults[series.values.astype(int)] == 0
            rest = replace(evidence, predictions=evidence.predictions.take(is_right))
        results |= {e.name: e.run(rest, e.rate) for e in CHECKS if e.skips_wrong_series}
        horizon = results["horizon"]
        places = [*r.regions for r in results.values() if r.fired]
        named = {stretch.along for place in places for stretch in place.where}
        if not horizon.fired and horizon.along in named:
            results["horizon"] = CheckResult.skipped("horizon", "found-as-region")
        return [results[entry.name] for entry in CHECKS]

    @cached_property
    def fired(self) -> list[CheckResult]:
        """The costliest first, which gives the verdict."""
        fired = (finding for finding in self.findings if finding.fired)
        return sorted(fired, key=lambda finding: (finding.check == "skill", -finding.cost))

    @property
    def status(self) -> Status:
        if self.fired:
            return worst(finding.status for finding in self.fired)
        is_in_doubt = self.is_worse_forward or self.finding("series").scatter
        return "pass" if self.passes_overall and not is_in_doubt else "inconclusive"

    @property
    def passes_overall(self) -> bool:
        decisive = (self.finding("bias"), self.finding("spread"))
        return {finding.status for finding in decisive if finding.applies} == {"pass"}

    @property
    def is_worse_forward(self) -> bool:
        """If so, these rows cannot prove that the next measurements will be held."""
        return self.forward is not None and self.forward.is_worse_forward

    @property
    def verdict(self) -> Verdict:
        if self.fired and (verdict := self.fired[0].verdict):
            return verdict
        return "well-calibrated" if self.status == "pass" else "inconclusive"

    def finding(self, check: Check) -> CheckResult:
        return next(finding for finding in self.findings if finding.check == check)

    @cached_property
    def coverage(self) -> list[Coverage]:
        return [self.evidence.coverage(pair) for pair in self.evidence.forecast.intervals]

    @property
    def main_coverage(self) -> Coverage | None:
        pair = self.evidence.forecast.main_interval
        return self.evidence.coverage(pair) if pair else None

    @cached_property
    def metrics(self) -> dict[str, float]:
        return metrics.measure(self.evidence, self.coverage)

    @cached_property
    def levels(self) -> list[LevelScore]:
        return metrics.score_levels(self.evidence)

    @cached_property
    def breakdowns(self) -> list[BreakdownTable]:
        return list(break_down(self.evidence, self.all_evidence, self.change, self.findings))

    @cached_property
    def rows_to_settle(self) -> int | None:
        needs_rows = self.status == "inconclusive" and not self.is_worse_forward
        return rows_to_settle(self.evidence) if needs_rows and not self.passes_overall else None

    @cached_property
    def earlier(self) -> Diagnosis | None:
        """Of all rows before the change, together."""
        order = self.history.observations.order
        if order is None or self.change is None:
            return None
        before = self.history.take(order.values < self.change)
        evidence = Evidence(before, self.evidence.thresholds, wants_estimates=False)
        return Diagnosis(evidence, evidence)


def evaluate(
    predictions: Predictions,
    thresholds: Thresholds | None = None,
    window: int | None = None,
    forward: Predictions | None = None,
    wants_estimates: bool = True,
) -> Diagnosis:
    """`window` keeps only that many of the latest steps of the order. `forward` are the same
    model's predictions from earlier rows only."""
    order = predictions.observations.order
    if order and window and len(steps := step_codes(order)[0]) > window:
        predictions = predictions.take(order.values >= steps[-window])
    evidence = Evidence(predictions, thresholds or Thresholds(), wants_estimates=wants_estimates)
    both_ways = coverage_both_ways(predictions, forward) if forward else None
    if (change := latest_change(evidence)) is None:
        return Diagnosis(evidence, evidence, forward=both_ways)
    assert order
    since = replace(
        evidence,
        predictions=predictions.take(order.values >= change.start),
        past_inflation=change.inflation,
    )
    return Diagnosis(since, evidence, change.start, both_ways)
