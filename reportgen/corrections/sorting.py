"""Putting each row's quantiles in order (Chernozhukov, Fernández-Val and Galichon 2010)."""

from dataclasses import dataclass
from typing import ClassVar, Self

from reportgen.corrections.effects import Effect, Inputs
from reportgen.corrections.lesson import Lesson
from reportgen.forecasts import Forecast


@dataclass(frozen=True)
class Sorting:
    needs_rows: ClassVar[bool] = False

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        return [cls() for _ in lesson.weights]

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        return forecast.sorted()

    @property
    def effects(self) -> tuple[Effect, ...]:
        return ()

    @property
    def changes_nothing(self) -> bool:
        return False
