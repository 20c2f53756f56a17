"""Single jobs as a user would script them from public libraries, for timing.

python -m benchmarks.peer_scripts scores BACKTEST.parquet
python -m benchmarks.peer_scripts conformal PAST.csv NEW.csv OUT.csv
"""

import sys

import polars as pl

PERCENTILES = [5, 10, 25, 50, 75, 90, 95]


def scores(path):
    from utilsforecast import losses
    from utilsforecast.evaluation import evaluate

    five = [losses.mae, losses.rmse, losses.coverage, losses.calibration, losses.scaled_crps]
    table = pl.read_parquet(path).drop("cutoff")
    evaluate(table, five, level=[80, 95]).write_csv(f"{path}.csv")


def conformal(past, new, out):
    from crepes import ConformalPredictiveSystem

    seen, table = pl.read_csv(past), pl.read_csv(new)
    system = ConformalPredictiveSystem()
    system.fit((seen["y"] - seen["mean"]).to_numpy(), sigmas=seen["std"].to_numpy())
    quantiles = system.predict_percentiles(
        table["mean"].to_numpy(), sigmas=table["std"].to_numpy(), higher_percentiles=PERCENTILES
    )
    table.hstack(pl.DataFrame(quantiles, [f"q{level}" for level in PERCENTILES])).write_csv(out)


if __name__ == "__main__":
    {"scores": scores, "conformal": conformal}[sys.argv[1]](*sys.argv[2:])
