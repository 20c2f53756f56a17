"""Error bars that follow the errors: their size along what is known of a row, and their tails."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from reportgen.arrays import Floats
from reportgen.corrections.effects import Effect, Inputs
from reportgen.corrections.lesson import Lesson
from reportgen.corrections.regression import Fit
from reportgen.corrections.rescaling import NAMED_EFFECT, Rescaling
from reportgen.corrections.tails import HEAVY
from reportgen.corrections.terms import Term, knots_for, named_term, term_for
from reportgen.forecasts import Forecast
from reportgen.forecasts.distribution import Distribution
from reportgen.forecasts.reshaped import ReshapedForecast

# Typical sizes of effects: on the log of the factor, and on the shift in corrected widths.
ALONG_PREDICTION, ALONG_WIDTH, ALONG_FEATURE, BY_SERIES, SHIFT = 0.35, 0.15, 0.15, 0.2, 0.2
# With more features than this, only the one that `recalibrate_by` names is used.
MOST_FEATURES = 12
# The normal scores at which the tails are stated.
KNOTS = ndtri([0.001, 0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995, 0.999])
# Errors are counted between these cuts, which reach the outermost knots even for normal errors.
CUTS = np.array([-7, -4.5, -3.2, -2.3, -1.7, -1.2, -0.75, -0.35, 0])
CUTS = np.r_[CUTS, -CUTS[-2::-1]]
# The likelihood ratio statistic of those counts that chance alone seldom exceeds.
CHANCE_MISFIT = 18


@dataclass(frozen=True)
class Adaptive:
    rescaling: Rescaling
    tails: list[float] | None = None
    """The errors' quantiles at `KNOTS`. A forecast with a shape of its own keeps that."""

    needs_rows: ClassVar[bool] = True

    def __post_init__(self) -> None:
        tails = self.tails
        if tails is not None and not (
            len(tails) == len(KNOTS) and all(a < b for a, b in pairwise(tails))
        ):
            raise ValueError(f"tails must be {len(KNOTS)} rising numbers")

    @classmethod
    def learn(cls, lesson: Lesson) -> list[Self]:
        rescalings, found = Rescaling.fitted(lesson, HEAVY, *_terms(lesson))
        if not lesson.errors.are_normal:
            return list(map(cls, rescalings))
        return list(map(cls, rescalings, _tails(lesson, found), strict=True))

    def apply(self, forecast: Forecast, inputs: Inputs) -> Forecast:
        rescaled = self.rescaling.apply(forecast, inputs)
        if self.tails is None or not isinstance(rescaled, Distribution):
            return rescaled
        scores = np.broadcast_to(self.tails, (len(forecast), len(KNOTS)))
        return ReshapedForecast(rescaled, KNOTS, scores)

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.rescaling.effects

    @property
    def changes_nothing(self) -> bool:
        return self.tails is None and self.rescaling.changes_nothing


def _terms(lesson: Lesson) -> tuple[list[Term], list[Term]]:
    """Those of the log factor, and those of the shift."""
    rows, named = lesson.observations, named_term(lesson, NAMED_EFFECT)
    knots = knots_for(len(rows))
    roles = {column.name for column in (rows.order, rows.series, rows.horizon) if column}
    features = [
        one for one in rows.features if not (one.is_date or one.is_automatic or one.name in roles)
    ]
    factor = [
        *term_for(lesson, "series", BY_SERIES),
        *term_for(lesson, "horizon", BY_SERIES, knots),
        *term_for(lesson, "prediction", ALONG_PREDICTION, knots),
        *term_for(lesson, "width", ALONG_WIDTH, knots - 2),
    ]
    if len(features) <= MOST_FEATURES:
        factor += [Term.along("feature", one, ALONG_FEATURE, knots - 2) for one in features]
    shift = [*term_for(lesson, "series", SHIFT), *term_for(lesson, "prediction", SHIFT, knots)]
    taken = [(term.role, term.column.name) for term in named]
    factor, shift = (
        [*named, *(term for term in terms if (term.role, term.column.name) not in taken)]
        for terms in (factor, shift)
    )
    return factor, shift


def _tails(lesson: Lesson, found: Fit) -> list[list[float]]:
    """Normal or heavy, as the errors make likely, then moved towards their own distribution
    as far as it clearly differs from both (James and Stein 1961)."""
    counts = np.diff(_rows_below_cuts(lesson, found), prepend=0, axis=1)
    counts = np.maximum(counts, 0)
    rows = counts.sum(axis=1, keepdims=True) + 1e-12
    normal, heavy = (
        np.diff(below, prepend=0, append=1) for below in (ndtr(CUTS), np.exp(HEAVY.log_cdf(CUTS)))
    )
    odds = np.exp(np.clip(counts @ np.log(heavy / normal), -30, 30))[:, None]
    smooth = (normal + odds * heavy) / (1 + odds)
    misfit = 2 * xlogy(counts, counts / (rows * smooth)).sum(axis=1, keepdims=True)
    doubt = CHANCE_MISFIT / np.maximum(misfit, CHANCE_MISFIT)
    below = np.cumsum(doubt * smooth + (1 - doubt) * counts / rows, axis=1)[:, :-1]
    # The slight slope keeps the quantiles apart where the errors are tied.
    scores = ndtri(np.clip(below, 1e-12, 1 - 1e-12))
    return [(np.interp(KNOTS, fold, CUTS) + 1e-4 * KNOTS).tolist() for fold in scores]


def _rows_below_cuts(lesson: Lesson, found: Fit) -> Floats:
    """Folds by cuts, and then all rows. A ranged error is spread over its range."""
    errors, weights, at = lesson.errors, lesson.usable_weights, lesson.errors.ranged
    below = (found.standardised(errors.least)[:, :, None] <= np.r_[CUTS, np.inf]).astype(float)
    if len(at):
        low, high = (found.standardised(end)[:, at, None] for end in (errors.low, errors.high))
        part = HEAVY.log_chance(low, np.clip(CUTS, low, high)) - HEAVY.log_chance(low, high)
        below[:, at, :-1] = np.exp(np.minimum(part, 0))
    return (weights[:, None, :] @ below)[:, 0]
