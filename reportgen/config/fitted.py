"""The keys of models that reportgen fits."""

from typing import Any, Literal

from pydantic import Field

from reportgen.config.model_base import ModelBase

KernelName = Literal["matern12", "matern32", "matern52", "rbf", "rational_quadratic"]
TransformName = Literal["log", "root", "arcsine"]


class FittedBase(ModelBase):
    transform: TransformName | None = None
    """Fit this function of the target. Forecasts stay in the target's own units."""


class GaussianProcessConfig(FittedBase):
    kind: Literal["gp"]
    kernel: KernelName = "matern52"
    priors: bool = True
    """Weak priors on the hyperparameters. False is plain maximum likelihood."""
    restarts: int = Field(default=0, ge=0, le=100)
    """Further fits from random starting points; the best is kept."""
    noise_floor: float = Field(default=0, ge=0, lt=1)
    """The least fitted noise, as a share of the target's standard deviation."""
    noise_scale: float = Field(default=1, ge=0)
    """A factor on the standard deviation that the dataset's `noise` column states."""
    backend: Literal["reportgen", "botorch"] = "reportgen"
    max_rows: int = Field(default=5000, ge=1)
    """Larger tables are refused: time grows with the cube of the rows."""


class QuantileConfig(FittedBase):
    kind: Literal["quantile"]
    method: Literal["linear", "noncrossing", "spline", "boosting"] = "linear"

    @property
    def may_cross(self) -> bool:
        return True


class EstimatorConfig(FittedBase):
    kind: Literal["estimator"]
    class_name: str = Field(alias="class")
    """A scikit-learn regressor, such as sklearn.linear_model.BayesianRidge."""
    params: dict[str, Any] = Field(default_factory=dict)


FittedConfig = GaussianProcessConfig | QuantileConfig | EstimatorConfig
