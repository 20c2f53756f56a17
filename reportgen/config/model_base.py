"""The keys that every kind of model has."""

from typing import Literal

from pydantic import Field

from reportgen.config.section import Faults, Section
from reportgen.config.values import Levels

Recalibration = Literal["scale", "shift-scale", "noise", "adaptive", "sort", "conformal"]


DEFAULT_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)

# The value of `recalibrate_by` that means the predicted value rather than a column.
BY_PREDICTION = "prediction"


class ModelBase(Section):
    datasets: list[str] | None = Field(default=None, min_length=1)
    """The datasets to run on. By default, all."""
    target: str | None = None
    """Which target to run on, if a dataset has several. By default a fitted model takes all."""
    recalibrate: Recalibration | None = None
    """A correction, always learnt on other rows than those it is judged on."""
    recalibrate_by: str | None = None
    """A feature, the series, the horizon or `prediction`, along which the correction may vary."""
    add_noise: bool | None = None
    """Whether the error bars still lack the dataset's `noise`. By default, only if they are too
    narrow to hold it."""
    levels: Levels = Field(default=list(DEFAULT_LEVELS))
    """Quantile levels of a quantile model, a conformal correction and `reportgen apply`."""

    def runs_on(self, dataset: str) -> bool:
        return self.datasets is None or dataset in self.datasets

    @property
    def may_cross(self) -> bool:
        """Whether the model may state its quantiles one by one."""
        return False

    def columns(self) -> list[str]:
        """The columns of the dataset that hold its forecasts."""
        return []

    def label_columns(self) -> list[str]:
        """The columns of the dataset that it matches or tells apart, which are read as text."""
        return []

    def files(self) -> list[str]:
        """The paths that it reads besides the dataset's."""
        return []

    def faults(self) -> Faults:
        if self.recalibrate_by and self.recalibrate in (None, "sort", "noise"):
            yield "recalibrate_by", "this needs `recalibrate: scale`, or another that can vary."
        if self.recalibrate == "sort" and not self.may_cross:
            yield "recalibrate", "`sort` repairs quantiles that cross, and this model gives none."
