"""The whole config. Docstrings become the descriptions in the JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from reportgen.config.datasets import DatasetConfig
from reportgen.config.fitted import FittedConfig
from reportgen.config.given import HubConfig, PredictionsConfig
from reportgen.config.section import Faults, Section
from reportgen.config.thresholds import Thresholds
from reportgen.config.values import FilePath, Name


def _as_entry(model: Any) -> Any:
    """From Python, a model may stand in place of its entry."""
    if isinstance(model, Mapping):
        return {"kind": "estimator", **model} if "object" in model else model
    is_object = callable(model) or hasattr(model, "fit") or hasattr(model, "predict")
    return {"kind": "estimator", "object": model} if is_object else model


ModelConfig = Annotated[
    FittedConfig | PredictionsConfig | HubConfig,
    Field(discriminator="kind"),
    BeforeValidator(_as_entry),
]


class Validation(Section):
    method: Literal["k-fold", "leave-one-out", "forward"] = "k-fold"
    """`forward` predicts each part of `order` from the earlier parts only."""
    folds: int | None = Field(default=None, ge=2)
    """By default as many as are cheap, and at least 10 or 5. For `forward`, the most refits."""
    repeats: int = Field(default=1, ge=1, le=100)
    """Times to repeat k-fold with new splits."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _accept_loo_as_folds(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and keys.get("folds") in ("loo", "leave-one-out"):
            if keys.get("method", "leave-one-out") != "leave-one-out":
                raise ValueError(
                    "`folds: loo` means `method: leave-one-out`. Remove one of the two."
                )
            return {**keys, "method": "leave-one-out", "folds": None}
        return keys

    def faults(self) -> Faults:
        if self.repeats > 1 and self.method != "k-fold":
            yield "repeats", f"{self.method} gives the same split every time. Remove this key."
        if self.folds is not None and self.method == "leave-one-out":
            yield "folds", "leave-one-out has a fold for each row or group. Remove this key."


class Config(Section):
    title: str = "Calibration report"
    author: str | None = None
    notes: str | None = None
    """Text for the first page."""
    logo: FilePath | None = None
    """A PNG, JPEG or SVG file."""
    paper: Literal["A4", "Letter"] = "A4"
    templates: FilePath | None = None
    """A folder whose report.html overrides blocks of the built-in report."""
    keep: int | None = Field(default=None, ge=1)
    """Runs to keep. By default nothing is deleted."""
    datasets: dict[Name, DatasetConfig] = Field(min_length=1, max_length=500)
    models: dict[Name, ModelConfig] = Field(min_length=1, max_length=500)
    validation: Validation = Field(default_factory=Validation)
    thresholds: Thresholds = Field(default_factory=Thresholds)

    def models_on(self, dataset: str) -> dict[str, ModelConfig]:
        return {name: model for name, model in self.models.items() if model.runs_on(dataset)}
