"""A forecast after the rescaling that is recommended for it, or else after a plain scaling."""

from dataclasses import dataclass
from functools import cached_property

from reportgen import corrections, words
from reportgen.analysis.evidence import Evidence, subject_in_words
from reportgen.arrays import Floats
from reportgen.config.model_base import ModelBase
from reportgen.forecasts import Forecast, NormalForecast
from reportgen.rows.observations import Features
from reportgen.rows.splits import count_units


@dataclass(frozen=True)
class Calibration:
    raw: Evidence
    recommended: ModelBase | None = None
    seed: int = 0

    @cached_property
    def settings(self) -> ModelBase:
        # Quantiles may stem from a log target, whose corrections are learnt on the logarithm.
        usable = self.recommended if isinstance(self.raw.forecast, NormalForecast) else None
        return usable or ModelBase(recalibrate="scale")

    @property
    def shifts(self) -> bool:
        return self.settings.recalibrate == "shift-scale"

    @cached_property
    def factor(self) -> float:
        """The one factor that makes the error bars right on average."""
        judged = self.raw.judged
        return float(((judged.observed - judged.forecast.centre) / judged.forecast.scale).std())

    @cached_property
    def held_out(self) -> Evidence | None:
        """A normal forecast with each row corrected by what other rows teach."""
        raw = self.raw
        if not isinstance(raw.forecast, NormalForecast) or raw.why_unjudged:
            return None
        if count_units(raw.observations) < 3:
            return None
        corrected = corrections.cross_correct(self.settings, raw.predictions, self.seed)
        return Evidence(corrected, raw.thresholds)

    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        """Correct predictions for new rows."""
        correction = corrections.learn(self.settings, self.raw.observations, self.raw.forecast)
        return correction.correct(forecast, features)

    def columns(self, calibrated: Forecast) -> dict[str, Floats]:
        """What the correction changed in a normal forecast, as columns of a table."""
        if not isinstance(calibrated, NormalForecast):
            return {}
        moved = {"mean_calibrated": calibrated.mean} if self.shifts else {}
        return {"std_calibrated": calibrated.std} | moved

    def in_words(self) -> str:
        along = self.settings.recalibrate_by
        if not self.shifts and not along:
            return f"error bars multiplied by {words.fixed(self.factor)}"
        done = "predictions moved and error bars rescaled" if self.shifts else "error bars rescaled"
        return f"{done} by {subject_in_words(along)}" if along else done
