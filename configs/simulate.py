"""Writes the simulated tables in configs/data. None of them is a real measurement."""

from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).parent / "data"


def conditions(rng, rows):
    return {
        "Temperature (°C)": rng.uniform(40, 120, rows).round(0),
        "Loading (mol%)": rng.uniform(0.5, 5, rows).round(1),
        "Solvent": rng.choice(["MeCN", "THF", "Toluene"], rows),
    }


def true_yield(table):
    warmth = np.exp(-(((table["Temperature (°C)"] - 88) / 30) ** 2))
    solvent = np.select([table["Solvent"] == "THF", table["Solvent"] == "Toluene"], [-7, 4])
    return 22 + 58 * warmth * (1 - np.exp(-table["Loading (mol%)"] / 1.5)) + solvent


def reactions(rng, rows=120):
    """A campaign, with predictions from one over-confident and one biased imaginary tool."""
    table = {"Round": np.arange(rows) // 10 + 1, **conditions(rng, rows)}
    truth = true_yield(table)
    return table | {
        "Yield (%)": (truth + rng.normal(0, 3, rows)).round(1),
        "surrogate_mean": (truth + rng.normal(0, 2.5, rows)).round(1),
        "surrogate_sd": rng.uniform(2.0, 2.8, rows).round(2),
        "literature_mean": (truth - 3.5 + rng.normal(0, 2.5, rows)).round(1),
        "literature_sd": np.full(rows, 4.0),
    }


def crystals(rng, rows=300):
    """Sizes whose scatter widens with time."""
    hours = rng.uniform(1, 48, rows).round(1)
    size = 20 + 2.4 * hours + (2 + 0.45 * hours) * rng.normal(size=rows)
    return {"Growth time (h)": hours, "Crystal size (µm)": size.round(1)}


def demand(rng, days=240):
    """Daily demand with forecasts as quantiles, as an interval and as an ensemble."""
    day = np.arange(days)
    expected = 500 + 120 * np.sin(day / 18) + 0.5 * day
    numbers = {
        "Demand": expected + rng.normal(0, 40, days),
        "p10": expected - 51,
        "p50": expected,
        "p90": expected + 51,
        "lower": expected - 42,
        "upper": expected + 42,
        **{f"m{member}": expected + rng.normal(0, 40, days) for member in range(1, 9)},
    }
    dates = np.datetime64("2026-01-01") + day.astype("timedelta64[D]")
    return {"Date": dates, **{name: values.round(1) for name, values in numbers.items()}}


def shop_forecasts(rng, weeks=40, horizons=3):
    """Weekly sales of shops of unlike size, forecast each week by two imaginary tools.

    `planner` foresees most of each week's change, but its error bars do not widen with the
    horizon. `simple` repeats the last value. Weeks that have not come yet have no sales.
    """
    shops = np.array(["Airport", "Bridge", "Campus", "Harbour", "Market", "Mill", "Park", "Quay"])
    sizes = np.geomspace(6000, 150, len(shops))[:, None]
    foreseen, surprise = (
        (sizes * step * rng.normal(size=(len(shops), weeks + horizons))).cumsum(axis=1)
        for step in (0.03, 0.015)
    )
    sales = sizes + foreseen + surprise
    origin, shop, ahead = np.indices((weeks, len(shops), horizons)).reshape(3, -1)
    ahead, size = ahead + 1, sizes[shop, 0]
    week = origin + ahead
    numbers = {
        "Sales": np.where(week < weeks, sales[shop, week], np.nan),
        "planner": sales[shop, origin] + foreseen[shop, week] - foreseen[shop, origin],
        "planner_sd": 0.015 * size,
        "simple": sales[shop, origin],
        "simple_sd": np.hypot(0.03, 0.015) * size * np.sqrt(ahead),
    }
    dates = np.datetime64("2026-01-05") + (7 * week).astype("timedelta64[D]")
    labels = {"Shop": shops[shop], "Week": dates, "Weeks ahead": ahead}
    return pl.DataFrame(labels | {name: values.round(1) for name, values in numbers.items()})


if __name__ == "__main__":
    tables = {
        "reactions": reactions,
        "candidates": lambda rng: conditions(rng, 60),
        "crystals": crystals,
        "demand": demand,
    }
    for seed, (name, simulate) in enumerate(tables.items()):
        table = pl.DataFrame(simulate(np.random.default_rng(seed)))
        table.write_csv(FOLDER / f"simulated_{name}.csv")
    campaign = pl.DataFrame(reactions(np.random.default_rng(0))).select(pl.nth(range(5)))
    campaign.write_csv(FOLDER / "simulated_campaign.csv")
    forecasts = shop_forecasts(np.random.default_rng(len(tables)))
    forecasts.drop_nans().write_csv(FOLDER / "simulated_backtest.csv")
    latest = forecasts.group_by("Shop", "Weeks ahead", maintain_order=True).last()
    latest.select(forecasts.columns).drop("Sales").write_csv(FOLDER / "simulated_next_weeks.csv")
