"""The config that `init` writes, and the hub model of `check`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets
from reportgen.recognition.starter import starter_text
from reportgen.recognition.suggestion import suggest_config


def loaded(config):
    [dataset] = load_datasets(load_config(config))
    return dataset


def test_the_starter_loads_as_written_whatever_the_names(write, tmp_path):
    names = ["NO", "010", "null", "a: b", "#1", "[x]", "it's", "温度", "*"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(30, 10)), columns=["y", *names])
    frame["Base ID"] = [1, 2, 3] * 10
    text = starter_text(write(frame.to_csv(index=False)), "y", tmp_path / "configs")
    assert "path: ../lab.csv" in text
    features = loaded(write(text, "configs/lab.yaml")).training.observations.features
    assert [feature.name for feature in features] == [*names, "Base ID"]
    assert features[-1].categories == ("1", "2", "3")


def test_a_hub_starter(real_data, write, tmp_path):
    hub = real_data / "flu_hub"
    text = starter_text(
        hub / "model-output/FS-base", "observation", tmp_path, truth=hub / "truth.csv"
    )
    dataset = loaded(write(text, "hub.yaml"))
    assert len(dataset.given["FS-base"].observations) == 32


@pytest.mark.parametrize(
    ("member", "form"), [("quantile_level", "quantiles"), ("sample_id", "samples")]
)
def test_long_forecasts_beside_their_truth(write, member, form):
    rows = [
        f"{place},2026-01-10,{horizon},{level},{place + level},{10 * place}\n"
        for place in (1, 2, 3)
        for horizon in (0, 1)
        for level in (0.1, 0.9)
    ]
    path = write(f"location,target_end_date,horizon,{member},predicted,observed\n" + "".join(rows))
    given = loaded(suggest_config(path, "observed")).given["lab"]
    assert given.forecast.form == form
    assert sorted(given.observations.observed) == [10, 10, 20, 20, 30, 30]
    assert [one.name for one in given.observations.features] == ["horizon", "location"]


def test_a_sample_id_may_name_specimens(write):
    path = write("sample_id,predicted,observed\n" + "".join(f"{n},{n},{n % 2}\n" for n in range(9)))
    assert suggest_config(path, "observed")["models"]["predictions"]["mean"] == "predicted"


def test_a_team_folder_of_mixed_formats_is_read_whole(write, tmp_path):
    truth = write("date,value\n" + "".join(f"2026-01-0{day},5\n" for day in (1, 2, 3)), "truth.csv")
    for day in (1, 2, 3):
        keys = {"target_end_date": f"2026-01-0{day}", "output_type": "quantile"}
        frame = pd.DataFrame({**keys, "output_type_id": [0.1, 0.9], "value": [4, 6]})
        path = write(frame.to_csv(index=False), f"team/{day}.csv")
        if day == 2:
            pl.read_csv(path).with_row_index("__index_level_0__").write_parquet(
                path.with_suffix(".parquet")
            )
            path.unlink()
    config = suggest_config(tmp_path / "team", "value", truth=truth)
    assert len(loaded(config).given["team"].observations) == 3
    with pytest.raises(InputError, match="--truth"):
        suggest_config(tmp_path / "team", "value")


def write_hub(write, tmp_path, targets):
    """Two teams. `targets` gives each target's size, and whether it is for a date."""
    (tmp_path / "hub" / "model-output").mkdir(parents=True)
    days = [f"2026-01-{day:02}" for day in (3, 10, 17)]
    write("date,value\n" + "".join(f"{day},500\n" for day in days), "hub/target-data/seen.csv")
    header = "reference_date,target,target_end_date,output_type,output_type_id,value\n"
    for team in ("north", "south"):
        rows = [
            f"{day},{target},{day if is_dated else 'NA'},quantile,{level},{size * (0.5 + level)}\n"
            for target, (size, is_dated) in targets.items()
            for day in days
            for level in (0.1, 0.9)
        ]
        write(header + "".join(rows), f"hub/model-output/{team}/2026-01-03-{team}.csv")
    return tmp_path / "hub"


def test_a_whole_hub_is_judged_on_the_target_that_has_dates(write, tmp_path):
    hub = write_hub(write, tmp_path, {"peak": (900, False), "weekly": (500, True)})
    given = loaded(suggest_config(hub, "value")).given
    assert {team: len(one.observations) for team, one in given.items()} == {"north": 3, "south": 3}


def test_the_target_that_is_suggested_is_of_the_size_of_the_truth(write, tmp_path):
    hub = write_hub(write, tmp_path, {"a share": (0.02, True), "cases": (450, True)})
    with pytest.raises(InputError, match='--where "target=cases"'):
        suggest_config(hub, "value")
