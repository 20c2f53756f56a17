"""Puts all that is known about one model into words, as its evaluation."""

from typing import Any

from reportgen.advice.advising import Advice
from reportgen.advice.candidates import Ranking
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.errors import InputError
from reportgen.models.predicting import Case, Predicted
from reportgen.report.judged import JudgedModel
from reportgen.report.wording.actions import recommendation
from reportgen.report.wording.experiments import experiments
from reportgen.report.wording.fits import model_details
from reportgen.report.wording.sigma_ranking import sigma_ranking
from reportgen.report.wording.subject import stand_in, what_was_judged
from reportgen.report.wording.verdict import judgement
from reportgen.results.base import Part
from reportgen.results.evaluation import Evaluation


def describe_model(
    predicted: Predicted, diagnosis: Diagnosis, advice: Advice, ranking: Ranking | None
) -> JudgedModel:
    sigma = sigma_ranking(diagnosis)
    to_do = experiments(predicted, diagnosis, ranking, sigma.sigma_ranking)
    has_misses = bool(to_do.look_again and to_do.look_again.misses)
    parts: list[Part] = [
        judgement(diagnosis, stand_in(predicted)),
        recommendation(predicted, diagnosis, advice, has_misses),
        model_details(predicted, diagnosis),
        sigma,
        to_do,
    ]
    fields = {name: value for part in parts for name, value in part}
    fields["metrics"] = {name: value for part in parts for name, value in part.metrics.items()}
    fields["notes"] = [*part.notes for part in parts]
    evaluation = Evaluation(**_subject(predicted.case), judged=what_was_judged(predicted), **fields)
    return JudgedModel(evaluation, predicted, diagnosis, advice, ranking)


def describe_failure(case: Case, error: Exception) -> JudgedModel:
    evaluation = Evaluation(**_subject(case), status="error", summary=explain(error))
    return JudgedModel(evaluation, error=error)


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"The model failed with {type(error).__name__}: {error}"


def _subject(case: Case) -> dict[str, Any]:
    return {"dataset": case.dataset.name, "model": case.name, "target": case.dataset.target}
