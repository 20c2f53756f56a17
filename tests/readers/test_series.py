"""Series, times and horizons from other tools' layouts."""

import pandas as pd
import pytest

from reportgen import InputError
from reportgen.config.datasets import Reading
from reportgen.readers.frames import frame_table
from reportgen.readers.series import horizon_of

NORMAL = {"kind": "predictions", "mean": "m", "std": "s"}


def backtest(times, horizons, every):
    rows = [
        (name, times[origin + step], times[origin], step)
        for name in ("a", "b")
        for origin in range(0, len(times) - max(horizons), every)
        for step in horizons
    ]
    frame = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "truth"])
    return frame.assign(y=range(len(frame)), m=0.0, s=1.0)


@pytest.mark.parametrize(
    "frequency", ["15min", "h", "D", "B", "W", "4W", "MS", "ME", "QS", "YS", None]
)
@pytest.mark.parametrize(
    ("horizons", "every"), [(range(1, 25), 6), ([1, 2], 7), ([1], 5), ([3], 1)]
)
def test_the_horizon_counts_steps_from_the_cutoff(load, frequency, horizons, every):
    times = pd.date_range("1990-01-01", periods=60, freq=frequency) if frequency else range(60)
    frame = backtest(times, horizons, every)
    rows = load(frame.drop(columns="truth"), NORMAL).given["m"].observations
    assert rows.horizon.values.tolist() == frame["truth"].tolist()
    assert (rows.series.categories, rows.order.name, rows.groups) == (("a", "b"), "ds", None)


def test_the_config_has_the_last_word(load):
    text = (
        "item_id,timestamp,store,lead,y,m,s\n007,2026-01-01,x,h2,1,1,1\n7,2026-01-01,z,h10,2,1,1\n"
    )
    assert load(text, NORMAL).given["m"].observations.series.categories == ("007", "7")
    rows = load(text, NORMAL, series="store", horizon="lead").given["m"].observations
    assert (rows.series.name, rows.horizon.values.tolist()) == ("store", [2, 10])


def test_new_forecasts_count_from_each_series_first_time():
    table = frame_table("new", {"unique_id": list("abab"), "ds": [8, 3, 7, 4]}, Reading())
    assert horizon_of(table).values.tolist() == [2, 1, 1, 2]


def test_a_window_needs_an_order(load):
    assert load("ds,y,m,s\n2026-01-01,1,1,1\n", NORMAL, window=3).given["m"].observations.order
    with pytest.raises(InputError, match="steps of `order`"):
        load("ds,y,m,s\n0.7,1,1,1\n", NORMAL, window=3)
