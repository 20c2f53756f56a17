"""Results, together with the arrays that figures and CSV files are made from."""

from dataclasses import dataclass

from reportgen.advice.calibrated import Calibration
from reportgen.advice.candidates import Ranking
from reportgen.analysis.evidence import Evidence
from reportgen.errors import InputError
from reportgen.models.full_fit import QuantileCurves
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary


@dataclass(frozen=True)
class JudgedModel:
    evaluation: Evaluation
    target: str
    evidence: Evidence | None = None
    """None when the model failed."""
    calibration: Calibration | None = None
    fan: QuantileCurves | None = None
    ranking: Ranking | None = None

    @classmethod
    def failed(cls, dataset: str, model: str, error: Exception) -> "JudgedModel":
        evaluation = Evaluation(
            dataset=dataset, model=model, status="error", summary=explain(error)
        )
        return cls(evaluation, target="")


@dataclass(frozen=True)
class JudgedDataset:
    summary: DatasetSummary
    models: list[JudgedModel]


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"The model failed with {type(error).__name__}: {error}"
