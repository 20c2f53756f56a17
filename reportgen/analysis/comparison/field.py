"""The standings of models that state the same levels, and which of them to use."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reportgen.analysis.baselines import baseline_of
from reportgen.analysis.comparison.pairs import log_ratio
from reportgen.analysis.comparison.scores import ALL, Match, Scored, Tournament
from reportgen.analysis.stats.estimates import Estimate
from reportgen.caching import cached_property
from reportgen.forecasts import scores
from reportgen.forecasts.levels import main_pair
from reportgen.results.comparison import Comparison, Standing, Yardstick
from reportgen.rows.observations import Predictions

# Below 5%, because cross-validated losses share training rows and so vary more than they show.
FALSE_WINNER_RATE = 0.03
# A lead smaller than this share of the score is a tie, however many rows confirm it.
SMALLEST_LEAD = 0.01
# An interval from below 0 to beyond this says nothing, as happens with one or two dates.
UNBOUNDED_GAP = 100


class Fix(NamedTuple):
    """The first change that is advised for a model."""

    gain: float
    """The share of the score that it saves."""
    predictions: Predictions | None = None
    """The model's own rows after it, where those are at hand."""


class Entrant(NamedTuple):
    predictions: Predictions
    passes: bool = False
    fix: Fix | None = None
    history: Predictions | None = None
    """All of its rows, if `predictions` are only those since a change."""


@dataclass(frozen=True)
class Field:
    """Models that state the same levels."""

    entrants: dict[str, Entrant]
    levels: list[float]
    baseline: str | None

    @cached_property
    def scored(self) -> dict[str, Scored]:
        return {name: Scored.of(e.predictions, self.levels) for name, e in self.entrants.items()}

    @cached_property
    def by_series(self) -> bool:
        return any(scored.series is not None for scored in self.scored.values())

    @cached_property
    def tournament(self) -> Tournament:
        return Tournament.among(self.scored, self.by_series)

    @cached_property
    def log_scores(self) -> dict[str, float]:
        return self.tournament.log_scores()

    @property
    def leader(self) -> str:
        return next(iter(self.log_scores))

    @property
    def rate(self) -> float:
        return FALSE_WINNER_RATE / (len(self.log_scores) - 1)

    @cached_property
    def with_leader(self) -> dict[str, Match]:
        leader, *others = self.log_scores
        matches = {name: Match.of(self.scored[name], self.scored[leader]) for name in others}
        return {name: match for name, match in matches.items() if match}

    def comparison(self) -> Comparison:
        standings = [self._standing(name) for name in self.log_scores]
        keys = [self.scored[name].keys[self.tournament.contested[name]] for name in self.log_scores]
        by_pairs = not all(np.array_equal(keys[0], other) for other in keys[1:])
        pair = main_pair(self.levels)
        return Comparison(
            rows=len(np.unique(np.concatenate(keys)) if by_pairs else keys[0]),
            series=self._series_won[0] if self._series_won else None,
            by_pairs=by_pairs,
            levels=self.levels,
            coverage_level=pair.coverage if pair else None,
            skill_against=self._skills[0],
            baseline=self.baseline if self._skills[0] == "model" else None,
            standings=standings,
            winner=self.leader if all(s.clearly_worse for s in standings[1:]) else None,
            recommended=self._best_once_fixed(standings) or self._best_as_it_is(standings),
            message="",
        )

    def _standing(self, name: str) -> Standing:
        scored, contested = self.scored[name], self.tournament.contested[name]
        rows = ALL if contested.all() else contested
        predictions, fix = self.entrants[name].predictions, self.entrants[name].fix
        behind = float(np.expm1(self.log_scores[name] - self.log_scores[self.leader]))
        interval = excess = coverage = width = None
        if match := self.with_leader.get(name):
            paired = match.paired(self.by_series)
            excess = paired.excess(match.dependence, self.rate)
            interval = _about(behind, paired.behind(match.dependence, self.rate))
        if pair := main_pair(self.levels):
            forecast, observed = predictions.forecast, predictions.observations.observed
            widths = forecast.quantile(pair.upper) - forecast.quantile(pair.lower)
            coverage = scored.by_row(scores.covered(observed, forecast, pair))[rows].mean()
            width = scored.by_row(widths)[rows].mean()
        return Standing(
            model=name,
            rows=np.count_nonzero(contested),
            wis=scored.losses[rows].mean(),
            behind=behind,
            behind_interval=interval,
            behind_after_fix=(1 + behind) * (1 - fix.gain) - 1 if fix else None,
            excess=excess.value if excess else 0.0,
            excess_interval=excess.interval if excess else None,
            clearly_worse=interval is not None and interval[0] > 0 and behind > SMALLEST_LEAD,
            series_won=self._series_won[1][name] if self._series_won else None,
            skill=self._skills[1].get(name),
            coverage=coverage,
            mean_width=width,
        )

    def _best_as_it_is(self, standings: list[Standing]) -> str:
        """The score decides. Only a tie goes to a model whose error bars pass."""
        tied = (s.model for s in standings if (s.behind or 0) <= SMALLEST_LEAD)
        return next((name for name in tied if self.entrants[name].passes), self.leader)

    def _best_once_fixed(self, standings: list[Standing]) -> str | None:
        """A model that its fix puts clearly ahead of the leader, even with the leader's own fix."""
        after = {
            s.model: (s.behind or 0) if s.behind_after_fix is None else s.behind_after_fix
            for s in standings
        }
        best = min(after, key=after.__getitem__)
        if after[best] > after[self.leader] - SMALLEST_LEAD:
            return None
        match = Match.of(self._fixed(self.leader), self._fixed(best))
        if match and match.paired(self.by_series).behind(match.dependence, self.rate).low > 0:
            return best
        return None

    def _fixed(self, name: str) -> Scored:
        scored, fix = self.scored[name], self.entrants[name].fix
        if fix and fix.predictions:
            return Scored.of(fix.predictions, self.levels)
        return replace(scored, losses=scored.losses * (1 - fix.gain)) if fix else scored

    @cached_property
    def _series_won(self) -> tuple[int, dict[str, int]] | None:
        """Of the leader's series: how many there are, and in how many each model alone is best."""
        series = self.scored[self.leader].series
        if series is None:
            return None
        present = series.sizes > 0
        ratios = np.full((len(self.log_scores), len(present)), np.inf)
        ratios[0] = 0
        for place, name in enumerate(self.log_scores):
            if match := self.with_leader.get(name):
                paired = match.paired(by_series=True)
                ratios[place, paired.rows > 0] = log_ratio(*paired.totals)
        is_best = (ratios == ratios.min(axis=0))[:, present]
        wins = is_best[:, is_best.sum(axis=0) == 1].sum(axis=1)
        return int(present.sum()), dict(zip(self.log_scores, wins.tolist(), strict=True))

    @cached_property
    def _skills(self) -> tuple[Yardstick | None, dict[str, float]]:
        if self.baseline in self.log_scores:
            level = self.log_scores[self.baseline]
            return "model", {n: 1 - float(np.exp(s - level)) for n, s in self.log_scores.items()}
        fullest = max((self.scored[name] for name in self.log_scores), key=lambda s: len(s.keys))
        baseline = baseline_of(fullest.observations, self.levels, self.baseline == "naive")
        if baseline is None or not np.nansum(baseline.losses):
            return None, {}
        simple, skills = replace(fullest, losses=baseline.losses), {}
        for name in self.log_scores:
            match = Match.of(self.scored[name], simple)
            if match and (paired := match.paired(self.by_series).where_known()):
                skills[name] = -float(np.expm1(paired.log_ratio))
        return baseline.kind, skills


def _about(value: float, direct: Estimate) -> tuple[float, float] | None:
    """A pair's own interval, stretched to where all the pairs together put the value."""
    if direct.low < 0 and direct.high > UNBOUNDED_GAP:
        return None
    shift = value - direct.value
    return max(direct.low + min(shift, 0), -1.0), direct.high + max(shift, 0)
