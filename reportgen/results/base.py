"""What all results share."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import ConfigDict, Field

from reportgen.documented import Documented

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

Form = Literal["normal", "distribution", "quantiles", "samples"]
Interval = tuple[float, float]


def severity(status: Status) -> int:
    return get_args(Status).index(status)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=severity)


class Result(Documented):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Part(Result):
    """What one stage adds to an evaluation."""

    metrics: dict[str, float] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
