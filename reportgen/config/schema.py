"""Every key of the config. The docstrings become the descriptions in the JSON Schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reportgen.config.values import (
    Encoding,
    FilePath,
    InnerLevel,
    Levels,
    Name,
    OneOrMore,
    QuantileColumns,
    TableSource,
)

Kernel = Literal["matern12", "matern32", "matern52", "rbf", "rational_quadratic"]
Recalibration = Literal["scale", "shift-scale", "sort", "conformal"]

DEFAULT_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
# The value of `recalibrate_by` that means the predicted value rather than a column.
BY_PREDICTION = "prediction"


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )


class Noise(Section):
    """The column that states each row's measurement noise. Give one of the two."""

    std: str | None = None
    variance: str | None = None


class Reading(Section):
    """What a file may be unable to tell about itself."""

    sheet: str | None = None
    """The workbook's sheet. By default, the first that has the target."""
    encoding: Encoding | None = None
    """The text encoding, such as cp1252. A byte-order mark overrides it. By default, UTF-8."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when numbers such as 1,234 leave it open."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """Needed only when dates such as 03/04/2026 leave it open."""


class DatasetConfig(Reading):
    path: TableSource
    """The table, relative to the config file. From Python, also a data frame."""
    target: str
    """The column of measured values."""
    features: list[str] | None = None
    """Input columns. By default, all but row numbers, identifiers, constants and other roles."""
    categories: list[str] = Field(default_factory=list)
    """Columns that hold labels, even where these look like numbers."""
    group: str | None = None
    """Rows with the same value here are not independent, and are held out together."""
    order: str | None = None
    """Time or campaign order: numbers or dates."""
    noise: Noise | None = None
    test: TableSource | None = None
    """A table to judge fitted models on, instead of cross-validation."""
    candidates: TableSource | None = None
    """A table of inputs to predict and rank."""
    test_sheet: str | None = None
    """The sheet of the workbook in `test`."""
    candidates_sheet: str | None = None
    """The sheet of the workbook in `candidates`."""
    goal: Literal["maximize", "minimize"] | None = None
    """Whether an optimisation seeks a high or a low target."""


class ModelBase(Section):
    datasets: list[str] | None = Field(default=None, min_length=1)
    """The datasets to run on. By default, all."""
    recalibrate: Recalibration | None = None
    """A correction, always learnt on other rows than those it is judged on."""
    recalibrate_by: str | None = None
    """A feature, or `prediction`, along which `scale` or `shift-scale` may vary."""
    levels: Levels = Field(default=list(DEFAULT_LEVELS))
    """Quantile levels of a quantile model, a log target or a conformal correction."""

    def runs_on(self, dataset: str) -> bool:
        return self.datasets is None or dataset in self.datasets


class FittedBase(ModelBase):
    transform: Literal["log"] | None = None
    """Fit the logarithm of the target. Forecasts stay in the target's own units."""


class GaussianProcessConfig(FittedBase):
    kind: Literal["gp"]
    kernel: Kernel = "matern52"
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


class EstimatorConfig(FittedBase):
    kind: Literal["estimator"]
    class_name: str = Field(alias="class")
    """A scikit-learn regressor, such as sklearn.linear_model.BayesianRidge."""
    params: dict[str, Any] = Field(default_factory=dict)


class IntervalColumns(Section):
    lower: str
    upper: str
    level: InnerLevel
    """The share that the interval should hold, such as 0.9."""


class PredictionsConfig(ModelBase):
    """Columns of the dataset: mean with std or variance, quantiles, an interval, or samples."""

    kind: Literal["predictions"]
    mean: str | None = None
    std: str | None = None
    variance: str | None = None
    quantiles: QuantileColumns | None = None
    interval: IntervalColumns | None = None
    samples: list[str] | None = Field(default=None, min_length=2)

    def columns(self) -> list[str]:
        """Every column that this model names."""
        ends = [self.interval.lower, self.interval.upper] if self.interval else []
        listed = [*(self.quantiles or {}).values(), *ends, *(self.samples or [])]
        return [name for name in (self.mean, self.std, self.variance, *listed) if name is not None]


class HubConfig(ModelBase):
    """Long-format forecast files. The dataset is the truth."""

    kind: Literal["hub"]
    path: FilePath
    """Forecast files, with * for any part of a name."""
    where: dict[str, OneOrMore] = Field(default_factory=dict)
    """Keep only rows with this value, or one of these values, in each column."""
    join: dict[str, str] = Field(min_length=1)
    """Forecast column: dataset column."""


FittedConfig = GaussianProcessConfig | QuantileConfig | EstimatorConfig
ModelConfig = Annotated[FittedConfig | PredictionsConfig | HubConfig, Field(discriminator="kind")]


class Validation(Section):
    method: Literal["k-fold", "leave-one-out", "forward"] = "k-fold"
    """`forward` predicts each part of `order` from the earlier parts only."""
    folds: int | None = Field(default=None, ge=2)
    """By default 10, or 5 above 200 groups. For `forward`, the most refits."""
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


class Thresholds(Section):
    """How large a departure must be to matter. It must also be too large for chance."""

    bias_warn: float = Field(default=0.1, ge=0)
    """Size of Mean(z)."""
    bias_fail: float = Field(default=0.3, ge=0)
    narrow_warn: float = Field(default=1.05, ge=1)
    """Std(z) above this is over-confident."""
    narrow_fail: float = Field(default=1.1, ge=1)
    wide_warn: float = Field(default=0.95, gt=0, le=1)
    """Std(z) below this is under-confident."""
    local_spread: float = Field(default=1.25, ge=1)
    """Ratio between Std(z) in one region and in the rest."""
    local_bias: float = Field(default=0.3, ge=0)
    """Gap between Mean(z) in one region and in the rest."""
    skew: float = Field(default=0.5, ge=0)
    kurtosis: float = Field(default=1.0, ge=0)
    """Excess kurtosis of z."""
    level_error: float = Field(default=0.15, ge=0)
    """How far one quantile may sit from its place, in standard deviations."""
    crossing: float = Field(default=0, ge=0, le=1)
    """Share of rows whose quantiles may cross."""
    skill: float = Field(default=0.01, ge=0, lt=0.1)
    """A model that beats the featureless baseline by no more than this is uninformative."""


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
