"""Judges predictions that are already in memory."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from reportgen.advice.calibrated import Calibration
from reportgen.advice.trials import Trials
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.verdict import diagnose
from reportgen.config.model_base import ModelBase
from reportgen.config.thresholds import Thresholds
from reportgen.readers.arrays import predictions_from_arrays
from reportgen.report.evaluation import evaluate
from reportgen.report.judged import JudgedModel
from reportgen.report.shown import ShownEvaluation
from reportgen.results.evaluation import Evaluation


def assess(
    observed: Any,
    *,
    mean: Any = None,
    std: Any = None,
    variance: Any = None,
    quantiles: Mapping[float, Any] | None = None,
    samples: Any = None,
    features: Any = None,
    groups: Any = None,
    order: Any = None,
) -> Evaluation:
    """Check held-out predictions against what was observed, and try corrections on any fault.

    Give `mean` with `std` or `variance`; or `quantiles`, from level to values; or `samples`, rows
    by members. Calibration is also checked along any `features`. Rows that share a label in
    `groups`, or are correlated along `order`, are not counted as independent.
    """
    predictions = predictions_from_arrays(
        observed,
        mean=mean,
        std=std,
        variance=variance,
        quantiles=quantiles,
        samples=samples,
        features=features,
        groups=groups,
        order=order,
    )
    evidence = Evidence(predictions, Thresholds())
    diagnosis = diagnose(evidence)
    actions = Trials(ModelBase(), evidence, diagnosis, predictions, fitting=None, seed=0).start()()
    calibration = Calibration(evidence, actions.rescaling)
    sigma_key = "std" if std is not None else "variance" if variance is not None else None
    evaluation = evaluate(
        ("data", "forecast"), evidence, diagnosis, calibration, actions, sigma_key
    )
    outcome = JudgedModel(evaluation, "value", evidence, calibration)
    return ShownEvaluation.of(evaluation, partial(_page, outcome))


def _page(outcome: JudgedModel) -> str:
    from reportgen.report.page import evaluation_html

    return evaluation_html(outcome)
