"""A whole run."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from reportgen.results.base import Result, Status
from reportgen.results.comparison import Comparison
from reportgen.results.evaluation import Evaluation
from reportgen.results.inputs import SourceFile


class DatasetSummary(Result):
    name: str
    target: str
    summary: str
    """Which model to use, whether to trust its error bars, and what to do first."""
    recommended: str | None = None
    """The model to use, also where there is no comparison."""
    choice: str = ""
    """The opening of the summary: which model to use and why. Empty for a lone model."""
    table_rows: int = 0
    features: list[str] = Field(default_factory=list)
    left_out: dict[str, str] = Field(default_factory=dict)
    held_out: str | None = None
    comparison: Comparison | None = None
    files: list[SourceFile] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class Record(Result):
    """What is needed to repeat the run."""

    created: datetime
    command: str
    seed: int
    config_sha256: str
    versions: dict[str, str]


class Results(Result):
    """The content of results.json."""

    format: Literal[1] = 1
    status: Status
    title: str
    author: str | None = None
    evaluations: list[Evaluation]
    datasets: list[DatasetSummary]
    problems: list[str] = Field(default_factory=list)
    """Formats or figures that could not be written."""
    record: Record
