"""Ranks a dataset's models by WIS on the rows and levels that they share."""

from functools import reduce

import numpy as np

from reportgen import words
from reportgen.analysis import scores
from reportgen.analysis.dependence import Dependence
from reportgen.analysis.estimates import t_estimate
from reportgen.analysis.skill import baseline_losses, can_have_baseline
from reportgen.arrays import Ints
from reportgen.data.dataset import Observations, Predictions
from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import Pair, main_pair
from reportgen.results import Comparison, Standing, Status, severity

# Below 5%, because cross-validated losses share training rows and so vary more than they show.
FALSE_WINNER_RATE = 0.03
# A lead smaller than this share of the score is a tie, however many rows confirm it.
SMALLEST_LEAD = 0.01
FEWEST_ROWS = 3


def comparable(models: dict[str, Predictions]) -> dict[str, Predictions]:
    """The most models that share an interval, so that one odd model does not blind the ranking."""

    def stating(pair: Pair) -> dict[str, Predictions]:
        return {
            name: p
            for name, p in models.items()
            if not isinstance(p.forecast, QuantileForecast) or set(pair) <= set(p.forecast.levels)
        }

    pairs = (main_pair(scores.levels_of(p.forecast)) for p in models.values())
    most = max((stating(pair) for pair in pairs if pair), key=len, default={})
    return most if len(most) > 1 else models


def compare(models: dict[str, Predictions], statuses: dict[str, Status]) -> Comparison | str:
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
    return Comparison(
        rows=len(rows) // min(predictions.repeats for predictions in models.values()),
        levels=levels,
        coverage_level=pair.coverage if pair else None,
        standings=standings,
        winner=ranked[0] if len(contenders) == 1 else None,
        recommended=recommended,
        message=_message(standings, contenders, recommended),
    )


def on_shared_rows(models: dict[str, Predictions]) -> dict[str, Predictions] | None:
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


def _with_all_groups(models: dict[str, Predictions]) -> Observations:
    """Only fitted models know about replicates, which make every model's rows dependent."""
    return max((p.observations for p in models.values()), key=lambda rows: rows.groups is not None)


def _message(standings: list[Standing], contenders: list[str], recommended: str) -> str:
    best, second = standings[:2]
    if len(contenders) == 1:
        lead = words.percent(1 - best.wis / second.wis)
        return f"Use {best.model}: it scores clearly best, {lead} ahead of {second.model}."
    reason = "scores best so far" if recommended == best.model else "does best in the checks"
    tied = (
        words.listed(contenders) if len(contenders) <= 3 else f"the best {len(contenders)} models"
    )
    return f"The data cannot separate {tied}; use {recommended}, which {reason}."
