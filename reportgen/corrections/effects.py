"""Amounts that vary from row to row, keyed by names and labels so that they outlive a table."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats, Selection
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.names import matches
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.rows.observations import Feature, Features, Observations

Role = Literal["prediction", "width", "feature", "series", "horizon"]
WIDTH = "width"
TINY = 1e-300


class Inputs(NamedTuple):
    """What is known of some rows before they are measured. NaN marks a missing value."""

    features: Features = ()
    series: Feature | None = None
    horizon: Feature | None = None
    noise_variance: Floats | None = None

    @classmethod
    def of(cls, rows: Observations) -> Self:
        return cls(rows.features, rows.series, rows.horizon, rows.noise_variance)

    def take(self, rows: Selection) -> Self:
        return type(self)(
            tuple(feature.take(rows) for feature in self.features),
            self.series and self.series.take(rows),
            self.horizon and self.horizon.take(rows),
            None if self.noise_variance is None else self.noise_variance[rows],
        )

    def column(self, role: Role, name: str) -> Feature | None:
        """A series or a horizon goes by its role, or else by its name among the features."""
        if stated := {"series": self.series, "horizon": self.horizon}.get(role):
            return stated
        by_name = {feature.name: feature for feature in self.features}
        return by_name.get(name) or next((by_name[one] for one in matches(name, by_name)), None)


def column_of(role: Role, name: str, forecast: Forecast, inputs: Inputs) -> Feature | None:
    if role == "prediction":
        return Feature(BY_PREDICTION, forecast.centre)
    if role == "width":
        return Feature(WIDTH, np.log(np.maximum(forecast.scale, TINY)))
    return inputs.column(role, name)


@dataclass(frozen=True)
class Effect:
    """An amount for each label, or a line through amounts at knots that is level beyond them."""

    role: Role
    name: str
    amounts: list[float]
    knots: list[float] | None = None
    labels: list[str] | None = None
    is_date: bool = False

    def __post_init__(self) -> None:
        if not self.amounts or len(self.amounts) != len(self.knots or self.labels or ()):
            raise ValueError(f"{self.name} needs one amount for each knot or label")
        if self.knots and self.knots != sorted(self.knots):
            raise ValueError(f"the knots of {self.name} are out of order")

    @property
    def needs_column(self) -> bool:
        return self.role not in ("prediction", "width")

    def at(self, column: Feature | None) -> Floats | float:
        """A missing value or an unseen label gets 0, which is the overall correction."""
        if column is None:
            return 0.0
        if self.knots:
            if column.categories is not None or column.is_date != self.is_date:
                kind = "dates" if self.is_date else "numbers"
                raise InputError(
                    f"{self.name} must hold {kind}, as when the correction was learnt."
                )
            amounts = np.interp(column.values, self.knots, self.amounts)
            amounts[np.isnan(amounts)] = 0
            return amounts
        labels, codes = _labelled(column)
        amount_of = dict(zip(self.labels or (), self.amounts, strict=True))
        return np.array([*(amount_of.get(label, 0.0) for label in labels), 0.0])[codes]

    def unseen(self, column: Feature) -> list[str]:
        if self.labels is None:
            return []
        labels, codes = _labelled(column)
        used = np.flatnonzero(np.bincount(codes + 1, minlength=1)[1:])
        return sorted({labels[code] for code in used} - set(self.labels))


@dataclass(frozen=True)
class Amount:
    """An overall amount, plus its effects."""

    overall: float = 0.0
    effects: tuple[Effect, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.overall or self.effects)

    def by_row(self, forecast: Forecast, inputs: Inputs) -> Floats | float:
        total: Floats | float = self.overall
        for effect in self.effects:
            total = total + effect.at(column_of(effect.role, effect.name, forecast, inputs))
        return total


def _labelled(column: Feature) -> tuple[tuple[str, ...], np.ndarray]:
    """The labels, and each row's place among them or else -1. Numbers may be labels too."""
    missing = np.isnan(column.values)
    if column.categories is not None:
        return column.categories, np.where(missing, -1, column.values).astype(np.intp)
    distinct, codes = np.unique(column.values, return_inverse=True)
    return tuple(str(one).removesuffix(".0") for one in distinct), np.where(missing, -1, codes)
