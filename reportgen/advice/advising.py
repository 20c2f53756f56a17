"""From a diagnosis to the changes that help."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.advice.actions import Actions
from reportgen.advice.calibrated import Calibration
from reportgen.advice.trials import Trials
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.models.predicting import Predicted


@dataclass(frozen=True)
class Advice:
    actions: Actions
    calibration: Calibration


def queue_trials(predicted: Predicted, diagnosis: Diagnosis) -> Callable[[], Actions]:
    case = predicted.case
    return Trials(
        case.config,
        diagnosis.evidence,
        diagnosis,
        predicted.uncorrected,
        predicted.fitting,
        case.seed,
    ).start()


def advise(predicted: Predicted, diagnosis: Diagnosis, trials: Callable[[], Actions]) -> Advice:
    actions = trials()
    return Advice(actions, Calibration(diagnosis.evidence, actions.rescaling, predicted.case.seed))
