"""Results, together with the arrays that figures and CSV files are made from."""

from dataclasses import dataclass

from reportgen.analysis.acquisition import Ranking
from reportgen.analysis.calibrated import Calibration
from reportgen.analysis.evidence import Evidence
from reportgen.errors import InputError
from reportgen.models.full_fit import Fan
from reportgen.results import DatasetSummary, Evaluation


@dataclass(frozen=True)
class ModelOutcome:
    evaluation: Evaluation
    target: str
    evidence: Evidence | None = None
    """None when the model failed."""
    calibration: Calibration | None = None
    fan: Fan | None = None
    ranking: Ranking | None = None

    @classmethod
    def failed(cls, dataset: str, model: str, error: Exception) -> "ModelOutcome":
        evaluation = Evaluation(
            dataset=dataset, model=model, status="error", summary=explain(error)
        )
        return cls(evaluation, target="")


@dataclass(frozen=True)
class DatasetOutcome:
    summary: DatasetSummary
    models: list[ModelOutcome]


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"The model failed with {type(error).__name__}: {error}"
