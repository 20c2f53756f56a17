"""What a run found. These models are the schema of results.json."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from reportgen import words

Status = Literal["pass", "inconclusive", "warn", "fail", "error"]
Verdict = Literal[
    "well-calibrated",
    "inconclusive",
    "over-confident",
    "under-confident",
    "under-predicting",
    "over-predicting",
    "uneven",
    "non-normal",
    "crossing",
    "uninformative",
]
Check = Literal["bias", "spread", "local-spread", "local-bias", "shape", "crossing", "skill"]
Interval = tuple[float, float]


def severity(status: Status) -> int:
    return get_args(Status).index(status)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=severity)


class Result(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


class SourceFile(Result):
    name: str
    """The file's name without its folder."""
    sha256: str


class DroppedRows(Result):
    reason: str
    """Such as "Yield is empty"."""
    count: int
    rows: list[int]
    """The first 1,000 row numbers."""

    def in_words(self) -> str:
        named = words.rows_named(self.rows, total=self.count)
        return f"Dropped {words.count(self.count, 'row')}, because {self.reason}: {named}."


class Finding(Result):
    check: Check
    status: Status
    estimate: float | None = None
    interval: Interval | None = None
    """At the check's own share of the false-alarm budget, so wider than a 95% interval."""
    message: str
    applies: bool = True
    """False when the check could not be made. The message says why."""
    verdict: Verdict | None = None
    """The name of the fault, if the check fired."""
    along: str | None = None
    """For a local check, the feature along which the departure is clearest."""
    pattern: str | None = None
    """The fault, found or suspected, in a few words, such as "too wide where x is 3"."""
    outliers: list[int] = Field(default_factory=list)
    """The rows whose errors are furthest out, or that missed with a sigma of 0."""

    @property
    def fired(self) -> bool:
        return self.verdict is not None


class Coverage(Result):
    """One interval of the forecast."""

    level: float
    held: float
    interval: Interval
    """95% interval for the true share held."""
    mean_width: float
    interval_score: float


class LevelScore(Result):
    """One quantile of the forecast."""

    level: float
    below: float
    at_or_below: float
    pinball: float


class Action(Result):
    """A change that was learnt on some rows and scored on others."""

    id: str
    text: str
    config: str
    """Lines for the model's entry in the config."""
    before: dict[str, float]
    after: dict[str, float]
    verdict_after: Verdict


class LearningPoint(Result):
    rows: int
    rmse: float
    std_z: float | None
    crossed_share: float | None


class Learning(Result):
    """Error on fixed held-out rows as the training data grows."""

    ordered: bool
    """True when rows were added along `order`, false when at random."""
    points: list[LearningPoint]
    more_data_helps: bool | None
    """Null when the data cannot tell."""
    message: str


class LineCrossing(Result):
    """Where the fitted lines of two adjacent levels meet."""

    lower: float
    upper: float
    x: float
    y: float
    inside: bool
    """Whether x is within the range of the data."""


class Coefficient(Result):
    term: str
    level: float
    value: float
    interval: Interval | None
    """95% bootstrap confidence interval. Null for a fit with too many terms."""


class Curves(Result):
    """Quantiles fitted to all rows, followed along one feature with the others held typical."""

    along: str
    grid_points: int
    crossed_points: int
    line_crossings: list[LineCrossing]
    coefficients: list[Coefficient]
    message: str


class Evaluation(Result):
    """One model on one dataset."""

    dataset: str
    model: str
    rows: int = 0
    dropped_rows: int = 0
    status: Status
    verdict: Verdict | None = None
    """Null only when the status is error."""
    summary: str
    """The verdict in plain words, or the error."""
    next_step: str = ""
    form: Literal["normal", "quantiles", "samples"] | None = None
    description: str = ""
    independent_rows: int = 0
    metrics: dict[str, float] = Field(default_factory=dict)
    coverage: list[Coverage] = Field(default_factory=list)
    levels: list[LevelScore] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    actions: list[Action] = Field(default_factory=list)
    """Changes that helped, best first."""
    rejected_actions: list[Action] = Field(default_factory=list)
    """Changes that were tried and did not help."""
    advice: list[str] = Field(default_factory=list)
    """Advice that cannot be tried on the data."""
    rule_of_thumb: str | None = None
    learning: Learning | None = None
    curves: Curves | None = None
    optimisation: str | None = None
    """What the verdict means for choosing the next experiment."""
    next_experiment: str | None = None
    """The best candidate, if there are candidates."""
    dropped: list[DroppedRows] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class Standing(Result):
    """One model's place among those of its dataset, on shared rows and levels."""

    model: str
    wis: float
    excess: float
    """WIS minus that of the best model."""
    excess_interval: Interval | None
    clearly_worse: bool
    skill: float | None
    coverage: float | None
    mean_width: float | None


class Comparison(Result):
    rows: int
    levels: list[float]
    coverage_level: float | None
    standings: list[Standing]
    """Lowest WIS first."""
    winner: str | None
    """Null when the data cannot separate the best models."""
    recommended: str
    message: str
    caveat: str | None = None


class DatasetSummary(Result):
    name: str
    target: str
    summary: str
    """Which model to use, whether to trust its error bars, and what to do first."""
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
