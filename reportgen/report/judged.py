"""Results, together with the arrays that figures and CSV files are made from."""

from dataclasses import dataclass

from reportgen.advice.advising import Advice
from reportgen.advice.candidates import Ranking
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.models.predicting import Predicted
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary


@dataclass(frozen=True)
class JudgedModel:
    """A model that failed has only its evaluation and its error."""

    evaluation: Evaluation
    predicted: Predicted | None = None
    diagnosis: Diagnosis | None = None
    advice: Advice | None = None
    ranking: Ranking | None = None
    error: Exception | None = None

    @property
    def target(self) -> str:
        return self.evaluation.target

    @property
    def evidence(self) -> Evidence | None:
        return self.diagnosis.evidence if self.diagnosis else None


@dataclass(frozen=True)
class JudgedDataset:
    summary: DatasetSummary
    models: list[JudgedModel]
