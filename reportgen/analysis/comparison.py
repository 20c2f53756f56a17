"""Ranks a dataset's models by WIS on the rows and levels that they share."""

from functools import reduce

import numpy as np

from reportgen import words
from reportgen.analysis.checks.overall import ROWS_TO_PASS
from reportgen.analysis.evidence import place_in_words
from reportgen.analysis.skill import baseline_losses, can_have_baseline
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import t_estimate
from reportgen.arrays import Floats, Ints
from reportgen.forecasts import QuantileForecast, scores
from reportgen.forecasts.levels import LevelPair, main_pair
from reportgen.results.base import Status, severity
from reportgen.results.comparison import Comparison, Standing
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.regions import Regions

# Below 5%, because cross-validated losses share training rows and so vary more than they show.
FALSE_WINNER_RATE = 0.03
# A lead smaller than this share of the score is a tie, however many rows confirm it.
SMALLEST_LEAD = 0.01
FEWEST_ROWS = 3
# A model with under this share of another's rows would leave too few for them all.
SHARE_OF_ROWS = 0.5
# Shares of the score and of the rows, for one category to be said to decide the ranking.
DOMINANT_SCORE, DOMINANT_ROWS = 0.85, 0.5

Models = dict[str, Predictions]


def comparable(models: Models) -> tuple[Models, list[tuple[str, list[str]]]]:
    """The models to rank, and the rest by reason. One odd model must not blind the ranking."""
    unranked = []
    for reason, choose in (
        ("for want of a shared interval", _sharing_an_interval),
        ("for predicting too few of the rows", _with_enough_rows),
    ):
        if 1 < len(kept := choose(models)) < len(models):
            unranked.append((reason, [name for name in models if name not in kept]))
            models = kept
    return models, unranked


def _with_enough_rows(models: Models) -> Models:
    rows = {name: len(p.keys) / p.repeats for name, p in models.items()}
    least = SHARE_OF_ROWS * max(rows.values(), default=0)
    return {name: p for name, p in models.items() if rows[name] >= least}


def _sharing_an_interval(models: Models) -> Models:
    def stating(pair: LevelPair) -> Models:
        return {
            name: p
            for name, p in models.items()
            if not isinstance(p.forecast, QuantileForecast) or set(pair) <= set(p.forecast.levels)
        }

    pairs = (main_pair(scores.levels_of(p.forecast)) for p in models.values())
    return max((stating(pair) for pair in pairs if pair), key=len, default={})


def compare(models: Models, statuses: dict[str, Status]) -> Comparison | str:
    """The comparison, or the reason why there is none."""
    levels = scores.levels_of(*(predictions.forecast for predictions in models.values()))
    if not levels:
        return "The models share no quantile level, so their scores cannot be compared."
    shared = on_shared_rows(models)
    if shared is None:
        return "The models were judged on different rows, so their scores cannot be compared."
    rows = _with_all_groups(shared)
    losses = {name: scores.wis(rows.observed, p.forecast, levels) for name, p in shared.items()}
    ranked = sorted(losses, key=lambda name: losses[name].mean())
    baseline = baseline_losses(rows, levels).mean() if can_have_baseline(rows) else 0.0
    dependence, pair = Dependence.of(rows), main_pair(levels)
    rate = FALSE_WINNER_RATE / (len(ranked) - 1)

    def standing(name: str) -> Standing:
        wis, forecast = float(losses[name].mean()), shared[name].forecast
        differences = losses[name] - losses[ranked[0]]
        excess = t_estimate(differences.mean(), *dependence.mean_error(differences), rate)
        width = forecast.quantile(pair.upper) - forecast.quantile(pair.lower) if pair else None
        return Standing(
            model=name,
            wis=wis,
            excess=excess.value,
            excess_interval=None if name == ranked[0] else excess.interval,
            clearly_worse=excess.low > 0 and excess.value > SMALLEST_LEAD * wis,
            skill=1 - wis / baseline if baseline else None,
            coverage=float(scores.covered(rows.observed, forecast, pair).mean()) if pair else None,
            mean_width=None if width is None else float(width.mean()),
        )

    standings = [standing(name) for name in ranked]
    contenders = [entry.model for entry in standings if not entry.clearly_worse]
    recommended = min(contenders, key=lambda name: severity(statuses[name]))
    shared_rows = len(rows) // min(predictions.repeats for predictions in models.values())
    return Comparison(
        rows=shared_rows,
        levels=levels,
        coverage_level=pair.coverage if pair else None,
        standings=standings,
        winner=ranked[0] if len(contenders) == 1 else None,
        recommended=recommended,
        message=_message(standings, contenders, recommended, shared_rows),
        caveat=_caveat(rows, losses[ranked[0]]),
    )


def on_shared_rows(models: Models) -> Models | None:
    first, *others = models.values()
    if not all(np.array_equal(first.keys, other.keys) for other in others):
        keys = np.sort(
            reduce(lambda keys, other: keys[np.isin(keys, other.keys)], others, first.keys)
        )
        models = {name: p.take(_positions(p.keys, keys)) for name, p in models.items()}
    observed, *rest = (predictions.observations.observed for predictions in models.values())
    agree = all(np.array_equal(observed, other) for other in rest)
    return models if agree and len(observed) >= FEWEST_ROWS else None


def _positions(keys: Ints, wanted: Ints) -> Ints:
    order = np.argsort(keys, kind="stable")
    return order[np.searchsorted(keys, wanted, sorter=order)]


def _with_all_groups(models: Models) -> Observations:
    """Only fitted models know about replicates, which make every model's rows dependent."""
    return max((p.observations for p in models.values()), key=lambda rows: rows.groups is not None)


def _message(standings: list[Standing], contenders: list[str], recommended: str, rows: int) -> str:
    best = standings[0]
    second = next((s for s in standings[1:] if not s.clearly_worse), standings[1])
    lead = 1 - best.wis / second.wis if second.wis else 0.0
    # On a small table, another split into folds can change the outcome.
    few = f" on these {rows} rows" if rows < ROWS_TO_PASS else ""
    if len(contenders) == 1:
        return (
            f"Use {best.model}: it scores {'best' + few if few else 'clearly best'}, "
            f"{words.percent(lead)} ahead of {second.model}."
        )
    reason = "does best in the checks"
    if recommended == best.model:
        margin = f"{words.percent(lead)} better" if lead > 2 * SMALLEST_LEAD else "best"
        reason = f"scores {margin} so far"
    tied = (
        words.listed(contenders) if len(contenders) <= 3 else f"the best {len(contenders)} models"
    )
    return f"The data cannot separate {tied}{few}; use {recommended}, which {reason}."


def _caveat(rows: Observations, losses: Floats) -> str | None:
    """Scores are in the target's units, so one large place or product can swamp the others."""
    for regions in (Regions.along(f) for f in rows.features if f.categories and losses.any()):
        shares = regions.sums(losses) / losses.sum()
        top = int(shares.argmax())
        if shares[top] > DOMINANT_SCORE and regions.sizes[top] <= DOMINANT_ROWS * len(rows):
            return (
                f"Rows {place_in_words(regions, top, top)} make up {words.percent(shares[top])} "
                "of the best score, so they decide the ranking."
            )
    return None
