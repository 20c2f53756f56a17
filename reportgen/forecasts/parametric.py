"""Any family of scipy.stats, with parameters for each row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.arrays import Floats, Selection
from reportgen.caching import cached_property
from reportgen.config.families import shape_names
from reportgen.forecasts.closed_forms import STANDARD_CRPS
from reportgen.forecasts.distribution import FARTHEST_SCORE, Distribution
from reportgen.forecasts.normal import NormalForecast
from reportgen.forecasts.placement import Placement

# The chance given to a measurement that the family rules out, which keeps its z finite.
LEAST_CHANCE = 1e-300
# scipy searches for each quantile of counts, which takes as long as the cdf of some 20 counts.
TABLE_STDS, MOST_COUNTS_IN_TABLE, MOST_CELLS_IN_TABLE = 6, 200, 2_000_000


@dataclass(frozen=True)
class ParametricForecast(Distribution):
    family: Any
    """Such as scipy.stats.t."""
    parameters: dict[str, Floats]
    """By scipy's names: the shapes, then `loc` and, for a continuous family, `scale`."""

    @classmethod
    def of(cls, family: Any, given: dict[str, Floats]) -> Distribution:
        """`loc` and `scale` may be left out."""
        rows = len(next(iter(given.values())))
        defaults = {"loc": 0.0} if hasattr(family, "pmf") else {"loc": 0.0, "scale": 1.0}
        parameters = {name: given[name] for name in shape_names(family)}
        parameters |= {name: given.get(name, np.full(rows, at)) for name, at in defaults.items()}
        if family.name == "norm":
            return NormalForecast(parameters["loc"], parameters["scale"])
        return cls(family, parameters)

    @property
    def is_discrete(self) -> bool:
        return "scale" not in self.parameters

    @cached_property
    def centre(self) -> Floats:
        """The mean, or the median where the tails are too heavy to have one."""
        mean = self._moved(self._mean_and_variance[0])
        return mean if np.isfinite(mean).all() else super().centre

    @cached_property
    def scale(self) -> Floats:
        if self.is_discrete:  # Small counts have intervals of no width.
            std = np.broadcast_to(np.sqrt(self._mean_and_variance[1]), len(self))
            if np.isfinite(std).all():
                return std
        return super().scale

    def value_at(self, z: Floats | float) -> Floats:
        level = ndtr(np.minimum(np.maximum(z, -FARTHEST_SCORE), FARTHEST_SCORE))
        if (table := self._cdf_of_counts) is not None and (level <= table[-1]).all():
            return self._moved(self._support[0] + (table < level).sum(axis=0))
        return self._moved(self.family.ppf(level, *self._shapes))

    def place(self, low: Floats, high: Floats) -> Placement:
        most = self._score(self._standard(high))
        if not self.is_discrete:
            return Placement(most if low is high else self._score(self._standard(low)), most)
        return Placement(self._score(np.ceil(self._standard(low)) - 1, open_end=-np.inf), most)

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> Distribution:
        if self.is_discrete or np.isfinite(self._support).any():
            return super().adjusted(shift, factor)
        loc, scale = self.parameters["loc"], self.parameters["scale"]
        moved = {"loc": self.centre + shift + (loc - self.centre) * factor, "scale": scale * factor}
        return ParametricForecast(self.family, self.parameters | moved)

    def crps(self, observed: Floats) -> Floats:
        if self.family.name not in STANDARD_CRPS:
            return super().crps(observed)
        with np.errstate(all="ignore"):
            standard = STANDARD_CRPS[self.family.name](self._standard(observed), *self._shapes)
        if not np.isfinite(standard).all():
            return super().crps(observed)
        return standard * self.parameters.get("scale", 1.0)

    def log_score(self, observed: Floats) -> Floats:
        log_density = self.family.logpmf if self.is_discrete else self.family.logpdf
        standard = log_density(self._standard(observed), *self._shapes)
        return np.log(self.parameters.get("scale", 1.0)) - standard

    def is_finite(self) -> bool:
        """Also false for parameters that the family does not allow, which give no median."""
        return bool(np.isfinite(self.centre).all() and np.all(self.parameters.get("scale", 1) > 0))

    @cached_property
    def _shapes(self) -> list[Floats]:
        """A shape that all rows share is worked with once."""
        shapes = [v for name, v in self.parameters.items() if name not in ("loc", "scale")]
        return [shape[:1] if (shape == shape[:1]).all() else shape for shape in shapes]

    @cached_property
    def _mean_and_variance(self) -> Floats:
        """Only counts need their variance, which some continuous families must integrate for."""
        with np.errstate(all="ignore"):
            moments = self.family.stats(*self._shapes, moments="mv" if self.is_discrete else "m")
        return np.array(moments, float).reshape(1 + self.is_discrete, -1)

    @cached_property
    def _support(self) -> Floats:
        return np.array(np.broadcast_arrays(*self.family.support(*self._shapes)), float)

    @cached_property
    def _cdf_of_counts(self) -> Floats | None:
        """Counts from the least by rows, if they are few. Each quantile is then quick to find."""
        if not self.is_discrete or not np.isfinite(least := self._support[0]).all():
            return None
        mean, variance = self._mean_and_variance
        counts = np.max(mean - least + TABLE_STDS * (np.sqrt(variance) + 1))
        if not counts <= min(MOST_COUNTS_IN_TABLE, MOST_CELLS_IN_TABLE / max(len(self), 1)):
            return None
        steps = np.arange(np.ceil(counts))[:, None]
        return np.asarray(self.family.cdf(least + steps, *self._shapes), float)

    def _standard(self, values: Floats) -> Floats:
        return (values - self.parameters["loc"]) / self.parameters.get("scale", 1.0)

    def _moved(self, standard: Floats) -> Floats:
        return self.parameters["loc"] + self.parameters.get("scale", 1.0) * standard

    def _score(self, standard: Floats, open_end: float | None = None) -> Floats:
        """Φ⁻¹ of the cdf, from the nearer tail so that a far miss keeps its digits."""
        below = self.family.cdf(standard, *self._shapes)
        z = ndtri(np.maximum(below, LEAST_CHANCE))
        if (far := below > 0.999).any():
            shapes = [shape[far] if len(shape) > 1 else shape for shape in self._shapes]
            z[far] = -ndtri(np.maximum(self.family.sf(standard[far], *shapes), LEAST_CHANCE))
        if open_end is not None:
            z[below == 0] = open_end
        return np.where(np.isinf(standard), standard, z)

    def _part(self, rows: Selection) -> Self:
        part, table = super()._part(rows), vars(self).get("_cdf_of_counts")
        if table is not None and table.shape[1] == len(self):
            vars(part)["_cdf_of_counts"] = table[:, rows]
        return part

    def _arrays(self) -> tuple[Floats, ...]:
        return tuple(self.parameters.values())

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(self.family, dict(zip(self.parameters, arrays, strict=True)))
