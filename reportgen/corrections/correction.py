"""A learnt correction, as users keep it and apply it to new predictions."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from reportgen import words
from reportgen.arrays import Bounds, Floats
from reportgen.config.model_base import DEFAULT_LEVELS, Recalibration
from reportgen.corrections.counts import rounded, spread_out
from reportgen.corrections.effects import Effect, Inputs
from reportgen.corrections.lesson import Method
from reportgen.corrections.methods import METHODS
from reportgen.corrections.noise import with_noise
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.forecasts.levels import inner
from reportgen.forecasts.reshaped import through_quantiles
from reportgen.readers.arrays import float_vector, forecast_from_keywords, labels_from_arrays
from reportgen.rows.observations import Feature, Features

FORMAT = 1
MOST_BYTES = 100_000_000
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
_FORMS_IN_WORDS = {
    "normal": "a mean with std or variance",
    "points": "a mean alone",
    "quantiles": "quantiles or an interval",
    "samples": "samples",
    "distribution": "a distribution",
}


@dataclass(frozen=True)
class Columns:
    """Where `reportgen apply` finds a forecast in a file, in the config's own keys."""

    model: dict[str, Any] = field(default_factory=dict)
    """The keys of a `predictions` entry."""
    dataset: dict[str, Any] = field(default_factory=dict)
    """`noise`, and how the file is read."""
    where: dict[str, list[str]] = field(default_factory=dict)
    """In a file of several models, the label of the rows that are this one's."""


@dataclass(frozen=True)
class Correction:
    """Turns a model's new predictions into calibrated ones.

    >>> import numpy as np, reportgen
    >>> measured = 2 * np.random.default_rng(0).normal(size=1000)
    >>> correction = reportgen.assess(measured, mean=0, std=1).correction
    >>> correction.apply(mean=[5.0], std=[1.0]).quantile(0.84).round()
    array([7.])
    """

    form: str
    """Of the forecasts that it was learnt on: a key of `_FORMS_IN_WORDS`, or a scipy family."""
    method: Recalibration | None = None
    parameters: Any = None
    """What the method learnt."""
    bounds: tuple[float | None, float | None] = (None, None)
    noise_variance: float | None = None
    """If stated noise is added first: its mean, which stands in where a row states none."""
    levels: tuple[float, ...] = DEFAULT_LEVELS
    """The quantiles that `reportgen apply` writes, unless the forecast has levels of its own."""
    columns: Columns = field(default_factory=Columns)
    counts: bool = False
    """Whether it was learnt on counts, and so gives counts."""

    def __post_init__(self) -> None:
        low, high = self.bounds
        if (low is not None and high is not None and low >= high) or (self.noise_variance or 0) < 0:
            raise ValueError("the bounds or the noise are impossible")
        if not all(0 <= level <= 1 for level in self.levels):
            raise ValueError("levels lie from 0 to 1")

    @classmethod
    def of_form(
        cls,
        forecast: Forecast,
        method: Recalibration | None,
        bounds: Bounds,
        noise_variance: float | None,
        levels: list[float],
        counts: bool,
    ) -> Self:
        low, high = (float(end) if np.isfinite(end) else None for end in bounds)
        form = _form_of(forecast)
        return cls(form, method, None, (low, high), noise_variance, tuple(levels), counts=counts)

    @property
    def changes_nothing(self) -> bool:
        learnt: Method | None = self.parameters
        return self.noise_variance is None and (learnt is None or learnt.changes_nothing)

    @property
    def needed_columns(self) -> list[Effect]:
        """One effect for each feature, series or horizon that it varies with."""
        effects = self.parameters.effects if self.parameters else ()
        return list({(one.role, one.name): one for one in effects if one.needs_column}.values())

    def apply(
        self,
        *,
        features: Any = None,
        series: Any = None,
        horizon: Any = None,
        noise: Any = None,
        **forecast: Any,
    ) -> Forecast:
        """Correct new predictions, given by the keywords of `assess`. Ask the result for
        `quantile(level)`. `noise` is each row's stated noise, as a standard deviation.

        A label that the correction has not seen gets the overall correction, with a warning.
        """
        if forecast.keys() == {"mean"} and self.form == "points":
            forecast["std"] = 0.0
        given = forecast_from_keywords(forecast)
        variance = None
        if noise is not None:
            variance = float_vector("noise", np.broadcast_to(noise, len(given))) ** 2
        inputs = Inputs(*labels_from_arrays(len(given), features, series, horizon), variance)
        for effect in self.needed_columns:
            if inputs.column(effect.role, effect.name) is None:
                keyword = "in features" if effect.role == "feature" else f"as {effect.role}"
                raise InputError(
                    f"This correction varies with {effect.name!r}: give it {keyword}=."
                )
        corrected = self.correct(self.checked(given), *inputs)
        for note in self.notes_on(inputs):
            warnings.warn(note, stacklevel=2)
        return corrected

    def correct(
        self,
        forecast: Forecast,
        features: Features = (),
        series: Feature | None = None,
        horizon: Feature | None = None,
        noise_variance: Floats | None = None,
    ) -> Forecast:
        """As `apply`, on what has been read already. A column that is lacking has no effect."""
        inputs = Inputs(features, series, horizon, noise_variance)
        ready = self.prepared(forecast, inputs)
        corrected = self.parameters.apply(ready, inputs) if self.parameters else ready
        return self.finished(corrected, forecast)

    def prepared(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        """The forecast as methods see it: its quantiles in order, and its stated noise added."""
        forecast = self._within_bounds(forecast).unbounded
        if self.method is not None:
            forecast = forecast.sorted() if forecast.crossings().any() else forecast
        if self.counts:
            forecast = spread_out(forecast)
        if self.noise_variance is None:
            return forecast
        stated = np.nan if inputs.noise_variance is None else inputs.noise_variance
        return with_noise(forecast, np.nan_to_num(stated, nan=self.noise_variance))

    def finished(self, corrected: Forecast, raw: Forecast) -> Forecast:
        return self._within_bounds(rounded(corrected, raw) if self.counts else corrected)

    def _within_bounds(self, forecast: Forecast) -> Forecast:
        low, high = self.bounds
        return within(forecast, (-np.inf if low is None else low, np.inf if high is None else high))

    def checked(self, forecast: Forecast) -> Forecast:
        """The forecast, if it is of the form that this correction was learnt on."""
        form = _form_of(forecast)
        if form == self.form or (form, self.form) == ("points", "normal"):
            return forecast
        # A model fitted on another scale is written to files as quantiles.
        if (form, self.form) == ("quantiles", "distribution"):
            return through_quantiles(forecast)
        learnt, given = (
            _FORMS_IN_WORDS.get(one, f"a {one} distribution") for one in (self.form, form)
        )
        raise InputError(f"This correction was learnt on {learnt}, and cannot correct {given}.")

    def notes_on(self, inputs: Inputs) -> list[str]:
        """Name the labels and the gaps that get only the overall correction."""
        notes = []
        for effect in self.needed_columns:
            if (column := inputs.column(effect.role, effect.name)) is None:
                continue
            if unseen := effect.unseen(column):
                labels = words.listed([repr(label) for label in unseen], 20)
                notes.append(
                    f"{effect.name}: {labels} got the overall correction, being new to it."
                )
            if gaps := int(np.isnan(column.values).sum()):
                rows = words.count(gaps, "row")
                notes.append(
                    f"{effect.name} is missing in {rows}, which got the overall correction."
                )
        return notes

    def to_json(self) -> str:
        fields = {"format": FORMAT, **asdict(self)}
        return json.dumps(fields, indent=1, ensure_ascii=False, allow_nan=False) + "\n"

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), "utf-8", newline="\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a saved correction. It is plain data, and runs no code."""
        path = Path(path)
        try:
            fields = json.loads(path.read_bytes()) if path.stat().st_size <= MOST_BYTES else None
        except OSError as error:
            raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None
        except ValueError, RecursionError:
            fields = None
        if (
            not isinstance(fields, dict)
            or type(fields.get("format")) is not int
            or "form" not in fields
        ):
            raise InputError(
                f"{path.name} is damaged, or is not a correction. Each run writes those to the "
                "folder corrections/ beside its report."
            )
        if fields.pop("format") > FORMAT:
            raise InputError(f"{path.name} was written by a newer reportgen. Upgrade to read it.")
        try:
            correction = _validated(cls, fields)
            learnt = METHODS[correction.method] if correction.method else type(None)
            return replace(correction, parameters=_validated(learnt, correction.parameters))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"][1:])) or "parameters"
            raise InputError(f"{path.name} is damaged, at {place}: {fault['msg']}.") from None


def calibrated_columns(
    forecast: Forecast, levels: Sequence[float] = DEFAULT_LEVELS
) -> dict[str, Floats]:
    """A corrected forecast as columns of a table."""
    columns = forecast.unbounded.columns() if forecast.has_sigma else {}
    columns |= {
        f"q{one:g}": forecast.quantile(one) for one in forecast.stated_levels or inner(levels)
    }
    return {f"{name}_calibrated": values for name, values in columns.items()}


def _form_of(forecast: Forecast) -> str:
    if forecast.zero_sigma.all():
        return "points"
    family = getattr(forecast.unbounded, "family", None)
    return str(family.name) if family else forecast.form


def _validated(kind: Any, fields: Any) -> Any:
    # In a tuple, since a dataclass takes its rules only from what holds it.
    return TypeAdapter(tuple[kind], config=_STRICT).validate_python([fields])[0]
