"""The keys of models whose predictions were made elsewhere."""

from typing import ClassVar, Literal

from pydantic import Field

from reportgen.config.families import parameterisation, scipy_family
from reportgen.config.model_base import ModelBase
from reportgen.config.section import Faults, Section, repeated
from reportgen.config.values import FilePath, InnerLevel, OneOrMore, QuantileColumns, constant
from reportgen.errors import InputError


class IntervalColumns(Section):
    lower: str | None = None
    upper: str | None = None
    half_width: str | None = None
    """In place of the two ends: their distance from `mean`."""
    level: InnerLevel
    """The share that the interval should hold, such as 0.9."""

    def columns(self) -> dict[str, str]:
        return self.model_dump(exclude={"level"}, exclude_none=True)


class GivenBase(ModelBase):
    by: str | None = None
    """The column that tells several models apart. Each of its labels is judged as a model."""

    is_fitted: ClassVar[bool] = False

    @property
    def may_be_several(self) -> bool:
        """Whether only the data can tell the names of the models that this entry brings."""
        return self.by is not None

    def label_columns(self) -> list[str]:
        return [self.by] if self.by else []


class PredictionsConfig(GivenBase):
    """Columns of the dataset: mean with std or variance, quantiles, an interval, samples, or the
    parameters of a distribution."""

    kind: Literal["predictions"]
    mean: str | None = None
    """A column or a number, as are `std` and `variance`."""
    std: str | None = None
    variance: str | None = None
    quantiles: QuantileColumns | None = None
    interval: IntervalColumns | None = None
    samples: list[str] | None = Field(default=None, min_length=2)
    distribution: dict[str, str] | None = None
    """`family`, such as t, and a column or a number for each of its parameters."""

    @property
    def parameters(self) -> dict[str, str]:
        return {key: name for key, name in (self.distribution or {}).items() if key != "family"}

    def columns(self) -> list[str]:
        ends = self.interval.columns().values() if self.interval else []
        listed = [*(self.quantiles or {}).values(), *ends, *(self.samples or [])]
        listed += self.parameters.values()
        return [name for name in (self.mean, self.std, self.variance, *listed) if name is not None]

    @property
    def may_cross(self) -> bool:
        return bool(self.quantiles or self.interval)

    def faults(self) -> Faults:
        yield from super().faults()
        if self.may_cross and "levels" in self.model_fields_set:
            yield "levels", "given quantiles and intervals keep their own levels. Remove this key."
        keys = ("std", "variance", "quantiles", "interval", "samples", "distribution")
        forms = [key for key in keys if getattr(self, key) is not None]
        if len(forms) > 1:
            yield forms[1], f"`{forms[0]}` already gives the spread. Keep one, or make two models."
        elif forms in (["std"], ["variance"]) and self.mean is None:
            yield forms[0], "this needs `mean`, the column of predicted values."
        elif not forms and self.mean is None:
            yield (
                "kind",
                "name columns: `mean` and `std`, `quantiles`, `interval`, `samples` or "
                "`distribution`.",
            )
        elif not forms and self.recalibrate != "conformal":
            yield (
                "mean",
                "a mean alone has no error bars. Add `std` or `variance`, or have them made with "
                "`recalibrate: conformal`.",
            )
        ends = list(self.interval.columns()) if self.interval else None
        if ends not in (None, ["lower", "upper"], ["half_width"]):
            yield "interval", "give `lower` and `upper`, or else `half_width`."
        elif ends == ["half_width"] and self.mean is None:
            yield "interval", "`half_width` needs `mean`, the column of predicted values."
        if self.distribution is not None:
            yield from self._distribution_faults(self.distribution.get("family"))
        elif len(forms) == 1:
            # A mean beside quantiles may well be their median.
            unused_mean = {"mean": None} if forms[0] not in ("std", "variance") else {}
            for column in repeated(self.model_copy(update=unused_mean).columns()):
                if forms[0] == "quantiles" or constant(column) is None:
                    yield forms[0], f"the column {column!r} is used twice."

    def _distribution_faults(self, family: str | None) -> Faults:
        if family is None:
            yield "distribution", "add `family`, as in {family: t, df: nu, loc: mu, scale: s}."
            return
        try:
            parameterisation(scipy_family(family), self.parameters)
        except InputError as error:
            yield "distribution", str(error)


class HubConfig(GivenBase):
    """Long-format forecast files. The dataset is the truth."""

    kind: Literal["hub"]
    path: FilePath
    """Forecast files, with * for any part of a name, or a folder: a team's, or model-output."""
    where: dict[str, OneOrMore] = Field(default_factory=dict)
    """Keep only rows with this value, or one of these values, in each column."""
    join: dict[str, str] = Field(min_length=1)
    """Forecast column: dataset column."""

    @property
    def may_be_several(self) -> bool:
        return True

    def label_columns(self) -> list[str]:
        return [*super().label_columns(), *self.join.values(), *self.where]

    def files(self) -> list[str]:
        return [self.path]

    @property
    def may_cross(self) -> bool:
        return True
