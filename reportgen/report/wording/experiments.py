"""What the evaluation means for the experiments, past and next."""

from reportgen.advice.candidates import Ranking, next_experiment
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.models.predicting import Predicted
from reportgen.results.base import Verdict
from reportgen.results.experiments import Experiments

_OFF_TARGET = "Chances of beating the best result are misjudged, so it may stop at the wrong time."
OPTIMISATION: dict[Verdict, str] = {
    "well-calibrated": "An optimiser can weigh exploring against exploiting on these error bars.",
    "inconclusive": "Until there is more data, keep some exploring beside an optimiser’s picks.",
    "over-confident": "An optimiser will exploit too much, explore too little and converge early.",
    "under-confident": "An optimiser will explore too much and spend experiments on it.",
    "under-predicting": f"An optimiser will expect too little. {_OFF_TARGET}",
    "over-predicting": f"An optimiser will expect too much. {_OFF_TARGET}",
    "uneven": "An optimiser will favour some regions, and neglect others, for the wrong reason.",
    "non-normal": "An optimiser will misjudge the chance of rare large gains, and so how much to "
    "explore.",
    "crossing": "Sort the quantiles before an optimiser uses them to explore.",
    "uninformative": "An optimiser has nothing to exploit: its picks are no better than exploring "
    "at random.",
}


def experiments(predicted: Predicted, diagnosis: Diagnosis, ranking: Ranking | None) -> Experiments:
    best = None
    if ranking and predicted.fitting:
        best = next_experiment(ranking, predicted.fitting.training.observations.features)
    return Experiments(
        optimisation=_optimisation(predicted, diagnosis, ranking), next_experiment=best
    )


def _optimisation(
    predicted: Predicted, diagnosis: Diagnosis, ranking: Ranking | None
) -> str | None:
    if not predicted.case.dataset.config.goal and predicted.case.config.kind != "gp":
        return None
    if not diagnosis.evidence.forecast.scale.any():
        return "Without error bars, an optimiser cannot rank experiments."
    meaning = OPTIMISATION[diagnosis.verdict]
    if ranking is None:
        return meaning
    return f"{meaning} {ranking.message}" if diagnosis.fired else ranking.message
