"""Ranks a dataset's models by WIS, pair by pair, on the rows and levels that they share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from reportgen.analysis.comparison.field import Entrant, Field
from reportgen.analysis.comparison.scores import Scored
from reportgen.forecasts import scores
from reportgen.forecasts.levels import LevelPair, main_pair
from reportgen.results.comparison import Comparison
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Predictions

# A model with fewer rows than this, and under half of another's, could lead by luck alone.
FEWEST_ROWS, SHARE_OF_ROWS = 20, 0.5
# After a change that all models share, this many steps make a ranking of their own.
STEPS_SINCE_CHANGE = 8
# Shares of the score and of the rows, for one category to be said to decide the ranking.
DOMINANT_SCORE, DOMINANT_ROWS = 0.85, 0.5

Unranked = Literal["no-interval", "few-rows", "other-rows"]
Obstacle = Literal["no-level", "other-rows"]


class Dominant(NamedTuple):
    """A category whose rows make up most of the best score."""

    feature: str
    category: str
    share: float


@dataclass(frozen=True)
class Ranked:
    comparison: Comparison
    """Without its sentences."""
    unranked: dict[str, Unranked]
    dominant: Dominant | None
    across_change: bool = False


def compare(entrants: dict[str, Entrant], baseline: str | None = None) -> Ranked | Obstacle:
    """`baseline` names one of the models, or is "naive".

    A model that has changed is ranked as it is now. But a recent shock to all of them leaves too
    little to rank on, so the earlier rows count too, unless the latest clearly overturn them.
    """
    now = _rank(entrants, baseline)
    whole = {n: e._replace(predictions=e.history) for n, e in entrants.items() if e.history}
    if len(whole) < len(entrants) or max(map(_steps, entrants.values())) >= STEPS_SINCE_CHANGE:
        return now
    overall = _rank(whole, baseline)
    if isinstance(overall, str):
        return now
    standings = [] if isinstance(now, str) else now.comparison.standings
    if any(s.clearly_worse and s.model == overall.comparison.recommended for s in standings):
        return now
    return replace(overall, across_change=True)


def _steps(entrant: Entrant) -> int:
    order = entrant.predictions.observations.order
    return len(step_codes(order)[0]) if order else 0


def _rank(entrants: dict[str, Entrant], baseline: str | None) -> Ranked | Obstacle:
    unranked: dict[str, Unranked] = {}
    for reason, choose in ENTRY_RULES.items():
        if len(kept := choose({name: e.predictions for name, e in entrants.items()})) > 1:
            unranked |= {name: reason for name in entrants if name not in kept}
            entrants = {name: entrants[name] for name in kept}
    levels = scores.levels_of(*(entrant.predictions.forecast for entrant in entrants.values()))
    if not levels:
        return "no-level"
    field = Field(entrants, levels, baseline)
    if not field.tournament.log_ratios:
        return "other-rows"
    unranked |= {name: "other-rows" for name in entrants if name not in field.log_scores}
    dominant = None if field.by_series else _dominant(field.scored[field.leader])
    return Ranked(field.comparison(), unranked, dominant)


def _with_enough_rows(models: dict[str, Predictions]) -> list[str]:
    rows = {name: len(p.keys) / p.repeats for name, p in models.items()}
    least = min(FEWEST_ROWS, SHARE_OF_ROWS * max(rows.values()))
    return [name for name in models if rows[name] >= least]


def _sharing_an_interval(models: dict[str, Predictions]) -> list[str]:
    """One model that lacks the others' interval must not reduce them all to a median."""
    stated = {name: p.forecast.stated_levels for name, p in models.items()}

    def stating(pair: LevelPair) -> list[str]:
        return [name for name, levels in stated.items() if set(pair) <= set(levels or pair)]

    pairs = (main_pair(scores.levels_of(p.forecast)) for p in models.values())
    return max((stating(pair) for pair in pairs if pair), key=len, default=[])


ENTRY_RULES: dict[Unranked, Callable[[dict[str, Predictions]], list[str]]] = {
    "no-interval": _sharing_an_interval,
    "few-rows": _with_enough_rows,
}


def _dominant(best: Scored) -> Dominant | None:
    """Scores are in the target's units, so one large place or product can swamp the others."""
    for feature in best.observations.features:
        if feature.categories and best.losses.any():
            codes = feature.values.astype(np.intp)
            shares = np.bincount(codes, best.losses) / best.losses.sum()
            top = int(shares.argmax())
            if shares[top] > DOMINANT_SCORE and np.mean(codes == top) <= DOMINANT_ROWS:
                return Dominant(feature.name, feature.categories[top], float(shares[top]))
    return None
