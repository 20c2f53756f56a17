"""What a saved correction gains on later forecasts: python -m benchmarks.backtest FILE

FILE is a real backtest in Nixtla's layout, with the target `y`. At each cutoff of its second half,
every model is judged on the outcomes known by then, and its correction is applied to the forecasts
made at that cutoff, as a scheduled job would do.
"""

import re
import sys

import numpy as np
import polars as pl

import reportgen
from reportgen.forecasts.scores import pinball


def stated_quantiles(table, model):
    """Nixtla's `lo-80` and `hi-80` are the 0.1 and 0.9 quantiles."""
    ends = (re.fullmatch(rf"{re.escape(model)}-(lo|hi)-(\d+)", name) for name in table.columns)
    return {
        (100 + int(end[2]) * (1 if end[1] == "hi" else -1)) / 200: table[end[0]].to_numpy()
        for end in ends
        if end
    }


def scored(table, quantiles):
    """Each row's loss, and whether the widest interval held it."""
    observed = table["y"].to_numpy()
    lower, upper = quantiles[min(quantiles)], quantiles[max(quantiles)]
    losses = sum(pinball(observed, values, level) for level, values in quantiles.items())
    return pl.struct(
        loss=pl.Series(losses), held=pl.Series((lower <= observed) & (observed <= upper))
    )


def corrected_at(table, model, cutoff):
    past, new = table.filter(pl.col("ds") <= cutoff), table.filter(cutoff=cutoff)
    evaluation = reportgen.assess(
        past["y"],
        quantiles=stated_quantiles(past, model),
        series=past["unique_id"],
        horizon=past["horizon"],
        order=past["ds"],
    )
    raw = stated_quantiles(new, model)
    forecast = evaluation.correction.apply(
        quantiles=raw, series=new["unique_id"], horizon=new["horizon"]
    )
    return new.select(
        "unique_id",
        is_fixed=not evaluation.correction.changes_nothing,
        before=scored(new, raw),
        after=scored(new, {level: forecast.quantile(level) for level in raw}),
    )


def main():
    table = pl.read_csv(sys.argv[1], try_parse_dates=True)
    table = table.with_columns(horizon=pl.col("ds").rank("dense").over("unique_id", "cutoff"))
    cutoffs = table["cutoff"].unique().sort()
    print("| Model | Cutoffs with a fix | Gain | Widest interval held, before | After |")
    print("|---|---|---|---|---|")
    for model in (name for name in table.columns if stated_quantiles(table, name)):
        rows = pl.concat(corrected_at(table, model, at) for at in cutoffs[len(cutoffs) // 2 :])
        before, after = (pl.col(name).struct for name in ("before", "after"))
        ratios = rows.group_by("unique_id").agg(after["loss"].sum() / before["loss"].sum())
        gain = 1 - np.exp(ratios["loss"].log().mean())
        held = " | ".join(
            f"{rows.select(one['held'].mean()).item():.0%}" for one in (before, after)
        )
        print(f"| {model} | {rows['is_fixed'].mean():.0%} | {gain:.1%} | {held} |")


if __name__ == "__main__":
    main()
