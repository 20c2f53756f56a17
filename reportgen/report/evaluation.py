"""Gathers everything that is known about one forecast into its evaluation."""

from reportgen.advice.actions import Actions
from reportgen.advice.calibrated import Calibration
from reportgen.analysis import metrics
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.verdict import Diagnosis
from reportgen.report.wording import advice
from reportgen.report.wording import verdict as wording
from reportgen.results.evaluation import Evaluation


def evaluate(
    names: tuple[str, str],
    evidence: Evidence,
    diagnosis: Diagnosis,
    calibration: Calibration,
    actions: Actions,
    sigma_key: str | None,
) -> Evaluation:
    forecast, predictions = evidence.forecast, evidence.predictions
    coverage = [metrics.measure_coverage(evidence, pair) for pair in metrics.intervals_of(forecast)]
    pair = metrics.main_interval(forecast)
    main = next((c for c in coverage if pair and c.level == pair.coverage), None)
    numbers = metrics.measure(evidence, coverage)
    if calibrated := calibration.held_out:
        numbers["scale_factor"] = calibration.factor
        numbers["std_z_calibrated"] = float(calibrated.gauge.errors.std(ddof=1))

    slips = advice.suspected_slips(evidence, diagnosis, sigma_key)
    in_words = list(dict.fromkeys([*slips, *advice.advice(evidence, diagnosis)]))
    steps = [*slips, *advice.tried_steps(diagnosis, actions, in_words)]
    return Evaluation(
        dataset=names[0],
        model=names[1],
        rows=evidence.rows,
        dropped_rows=sum(dropped.count for dropped in predictions.dropped),
        status=diagnosis.status,
        verdict=diagnosis.verdict,
        summary=wording.summary(evidence, diagnosis, main),
        next_step=steps[0] if steps else advice.next_step_without_fault(evidence, diagnosis),
        form=forecast.form,
        independent_rows=evidence.independent_rows,
        metrics=metrics.finite(numbers),
        coverage=coverage,
        levels=metrics.score_levels(evidence),
        findings=diagnosis.findings,
        actions=list(actions.helped),
        rejected_actions=list(actions.rejected),
        advice=in_words,
        rule_of_thumb=wording.rule_of_thumb(numbers),
        dropped=list(predictions.dropped),
        notes=[*predictions.notes, *wording.notes(evidence), *actions.notes],
    )
