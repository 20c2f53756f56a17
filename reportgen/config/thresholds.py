"""How large a departure must be to matter."""

from pydantic import Field

from reportgen.config.section import Faults, Section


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

    def faults(self) -> Faults:
        for warn, fail in (("bias_warn", "bias_fail"), ("narrow_warn", "narrow_fail")):
            low, high = getattr(self, warn), getattr(self, fail)
            if low > high:
                key = warn if warn in self.model_fields_set else fail
                yield key, f"`{warn}` ({low:g}) must not be above `{fail}` ({high:g})."
