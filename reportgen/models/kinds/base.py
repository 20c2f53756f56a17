"""What every kind of model brings."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from reportgen.config.fitted import FittedBase
from reportgen.models.external.frames import FrameLayout
from reportgen.models.learner import Learner
from reportgen.results.base import Verdict
from reportgen.rows.observations import Observations

Faults = Collection[Verdict | None]


class Refit(NamedTuple):
    """A change that needs the model to be fitted again."""

    id: str
    text: str
    changes: dict[str, Any]
    """Keys of the model's entry. With `kind`, they replace the entry."""


class Shape(NamedTuple):
    """The size of a table, as far as the cost of a fit depends on it."""

    rows: int
    features: int
    columns: int
    """With one for each category."""
    most_categories: int

    @classmethod
    def of(cls, rows: Observations) -> Shape:
        sizes = [len(feature.categories) if feature.categories else 1 for feature in rows.features]
        return cls(len(rows), len(sizes), sum(sizes), max(sizes, default=0))


@dataclass(frozen=True)
class Kind[Config: FittedBase](ABC):
    config: Config

    fits_quantiles: ClassVar[bool] = False
    """Whether each level has a curve of its own, which the report then draws."""
    cost_is_known: ClassVar[bool] = True
    """If not, `cost` is a guess, and the model gets no more folds than usual."""
    stand_in: ClassVar[str | None] = None
    """Its name in a verdict, if reportgen chose it, so that it is not taken for the user's own."""
    is_surrogate: ClassVar[bool] = False
    """Whether optimisers commonly run on it, so that the report says what a fault means to them."""

    @abstractmethod
    def learner(self, rows: Observations, layout: FrameLayout) -> Learner:
        """Raises InputError, without fitting, if the model cannot run on these rows."""

    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def cost(self, shape: Shape) -> float:
        """The operations of one fit. A billion take about a second on one core."""

    def tuned_cost(self, shape: Shape) -> float:
        """The same for its `tuned` learner."""
        return self.cost(shape)

    def refits(self, faults: Faults, rows: Observations) -> Iterator[Refit]:
        """The changes to this kind's own keys that may mend these faults."""
        return iter(())

    @property
    def uses_stated_noise(self) -> bool:
        return False

    @property
    def takes_negative_targets(self) -> bool:
        return True

    @property
    def predicts_points(self) -> bool:
        """Whether it is known, without a fit, to state no uncertainty."""
        return False
