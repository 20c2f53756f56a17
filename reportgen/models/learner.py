"""The two steps that every fitted model goes through: fit, then predict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from reportgen.arrays import Floats
from reportgen.corrections.effects import Inputs
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.rows.observations import Features, Observations

Predictor = Callable[[Inputs], Forecast]
Basis = Callable[[Features], Floats]


class Coefficients(NamedTuple):
    """Of quantiles that are linear in the columns of a basis."""

    basis: Basis
    terms: list[str] | None
    """The names of the intercept and the columns, if those are the user's own features."""
    values: Floats
    """Levels by terms."""
    replicates: Floats | None
    """The same for each bootstrap replicate."""


class Learner(ABC):
    @abstractmethod
    def fit(self, observations: Observations, seed: int) -> Predictor:
        """Learn everything, scaling and encoding included, from these rows alone."""

    def fit_with_coefficients(
        self, observations: Observations, seed: int
    ) -> tuple[Predictor, Coefficients | None]:
        return self.fit(observations, seed), None

    def tuned(self, observations: Observations, seed: int) -> Learner:
        """A quicker learner, whose settings that are slow to find come from these rows."""
        return self


class FitError(InputError):
    """A fit failed, and the message says which."""


@contextmanager
def failing_in(which_fit: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise FitError(f"In {which_fit}: {cause}") from error


def predict_rows(learner: Learner, train: Observations, test: Observations, seed: int) -> Forecast:
    return learner.fit(train, seed)(Inputs.of(test))
