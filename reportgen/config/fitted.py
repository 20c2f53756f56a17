"""The keys of models that reportgen fits."""

from typing import Any, ClassVar, Literal

from pydantic import Field, field_serializer
from pydantic.json_schema import SkipJsonSchema

from reportgen.config.model_base import ModelBase
from reportgen.config.section import Faults

KernelName = Literal["matern12", "matern32", "matern52", "rbf", "rational_quadratic"]
TransformName = Literal["log", "root", "arcsine"]
MOST_PROCESS_ROWS = 5000
NOT_A_MODEL = (
    "this takes a Python object with `fit` and `predict`, or a function of X, y and X_new. "
    "A YAML config runs no code, and names a `class` instead."
)


class FittedBase(ModelBase):
    transform: TransformName | None = None
    """Fit this function of the target. Forecasts stay in the target's own units."""
    add_noise: Literal[False] = False
    """A fitted model learns the scatter of the measurements, so none is added."""

    is_fitted: ClassVar[bool] = True
    may_be_several: ClassVar[bool] = False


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
    max_rows: int = Field(default=MOST_PROCESS_ROWS, ge=1)
    """Larger tables are refused: time grows with the cube of the rows."""


class QuantileConfig(FittedBase):
    kind: Literal["quantile"]
    method: Literal["linear", "noncrossing", "spline", "boosting"] = "linear"

    @property
    def may_cross(self) -> bool:
        return True


class EstimatorConfig(FittedBase):
    kind: Literal["estimator"]
    class_name: str | None = Field(default=None, alias="class")
    """A regressor with scikit-learn's interface, such as sklearn.linear_model.BayesianRidge."""
    params: dict[str, Any] = Field(default_factory=dict)
    object: SkipJsonSchema[Any] = None
    """From Python: anything with `fit` and `predict`, or a function of X, y and X_new."""

    @property
    def may_cross(self) -> bool:
        return True

    @property
    def model_name(self) -> str:
        if self.object is None:
            return str(self.class_name).rpartition(".")[2]
        if hasattr(self.object, "named_steps"):
            return f"Pipeline ending in {type(self.object[-1]).__name__}"
        if name := getattr(self.object, "__name__", None):
            return f"Function {name.strip('<>')}"
        return type(self.object).__name__

    @field_serializer("object")
    def _as_its_name(self, model: Any) -> str | None:
        return None if model is None else f"(from Python: {self.model_name})"

    def faults(self) -> Faults:
        yield from super().faults()
        model = self.object
        if (model is None) == (self.class_name is None):
            yield "class", "name a class or, from Python, give an `object`, but not both."
        elif isinstance(model, type):
            yield "object", f"give an instance, such as {model.__name__}(), not the class."
        elif model is not None and not _is_model(model):
            yield "object", NOT_A_MODEL
        elif model is not None and self.params:
            yield "params", "this goes with `class`. Set an object's parameters on the object."


def _is_model(value: Any) -> bool:
    return hasattr(value, "predict") if hasattr(value, "fit") else callable(value)


FittedConfig = GaussianProcessConfig | QuantileConfig | EstimatorConfig
