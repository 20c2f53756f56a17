"""What all results share."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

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

Interval = tuple[float, float]


def severity(status: Status) -> int:
    return get_args(Status).index(status)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=severity)


class Result(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )
