"""What a saved correction gains on later forecasts: python -m benchmarks.backtest FILE

FILE is a real backtest in Nixtla's layout, with the target `y`. At each cutoff of its second half,
every model is judged on the outcomes known by then, and its correction is applied to the forecasts
made at that cutoff, as a scheduled job would do, and at the next few, as if it were kept.
"""

import re
import sys
from typing import NamedTuple

import numpy as np
import polars as pl

import reportgen
from reportgen.forecasts.scores import pinball

KEPT_FOR = 6


class Outcome(NamedTuple):
    promised: float
    gain_at_once: float
    gain_if_kept: float
    held_before: float
    held_after: float


def stated_quantiles(table, model):
    """Nixtla's `lo-80` and `hi-80` are the 0.1 and 0.9 quantiles."""
    ends = (re.fullmatch(rf"{re.escape(model)}-(lo|hi)-(\d+)", name) for name in table.columns)
    return {
        (100 + int(end[2]) * (1 if end[1] == "hi" else -1)) / 200: table[end[0]].to_numpy()
        for end in ends
        if end
    }


def scored(table, quantiles):
    """Each series' loss, and the share of rows that the widest interval held."""
    observed, series = table["y"].to_numpy(), table["unique_id"].rank("dense").to_numpy() - 1
    lower, upper = quantiles[min(quantiles)], quantiles[max(quantiles)]
    losses = sum(pinball(observed, values, level) for level, values in quantiles.items())
    return np.bincount(series, losses), np.mean((lower <= observed) & (observed <= upper))


def delivered(correction, table, model):
    """The gain, with each series counting alike, and the share held before and after."""
    raw = stated_quantiles(table, model)
    forecast = correction.apply(quantiles=raw, series=table["unique_id"], horizon=table["horizon"])
    before, held_before = scored(table, raw)
    after, held_after = scored(table, {level: forecast.quantile(level) for level in raw})
    return 1 - np.exp(np.log(after / before).mean()), held_before, held_after


def follow_advice(table, model, cutoffs):
    """None if nothing is advised at the first of the `cutoffs`."""
    past = table.filter(pl.col("ds") <= cutoffs[0])
    evaluation = reportgen.assess(
        past["y"],
        quantiles=stated_quantiles(past, model),
        series=past["unique_id"],
        horizon=past["horizon"],
        order=past["ds"],
    )
    if (action := next((one for one in evaluation.actions if one.saved), None)) is None:
        return None
    at_once, kept = (
        delivered(evaluation.correction, table.filter(pl.col("cutoff").is_in(used)), model)
        for used in (cutoffs[:1], cutoffs)
    )
    return Outcome(action.gain, at_once[0], *kept)


def read(path):
    table = pl.read_csv(path, try_parse_dates=True)
    return table.with_columns(horizon=pl.col("ds").rank("dense").over("unique_id", "cutoff"))


def main():
    table = read(sys.argv[1])
    cutoffs = table["cutoff"].unique().sort().to_list()
    starts = range(len(cutoffs) // 2, len(cutoffs))
    print("| Model | Fixes | Promised | At once | If kept | Worst if kept | Held before | After |")
    print("|---|---|---|---|---|---|---|---|")
    for model in (name for name in table.columns if stated_quantiles(table, name)):
        outcomes = (follow_advice(table, model, cutoffs[at : at + KEPT_FOR]) for at in starts)
        cells = [""] * 6
        if fixed := list(filter(None, outcomes)):
            means, worst = np.mean(fixed, axis=0), min(one.gain_if_kept for one in fixed)
            cells = [f"{share:.1%}" for share in (*means[:3], worst, *means[3:])]
        print(f"| {model} | {len(fixed)} of {len(starts)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
