"""The columns along which given predictions are checked when none are named."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from reportgen import InputError
from reportgen.applying import apply_to_file
from reportgen.recognition.suggestion import suggest_config
from tests.support import GIVEN, config_for, evaluate

ROWS = 300


def reactions(nickel_offset=0.0, seed=0):
    rng = np.random.default_rng(seed)
    catalyst, mean = rng.choice(["Pd", "Ni", "Cu"], ROWS), rng.normal(50, 8, ROWS)
    z = rng.normal(size=ROWS) + nickel_offset * ((catalyst == "Ni") - 1 / 3)
    inputs = {"temp": rng.uniform(20, 100, ROWS), "catalyst": catalyst}
    return pl.DataFrame({**inputs, "y": mean + 4 * z, "mean": mean, "std": 4.0})


def made_from_outcome(table):
    rng, y, mean = np.random.default_rng(1), table["y"].to_numpy(), table["mean"].to_numpy()
    z, rival = (y - mean) / 4, mean + rng.normal(0, 4, ROWS)
    return {
        "residual": y - mean,
        "absolute": abs(y - mean),
        "squared": z**2,
        "relative": abs(1 - mean / y),
        "pit": stats.norm.cdf(z),
        "held": abs(z) < 1.645,
        "held as text": np.where(abs(z) < 1.96, "u", "v"),
        "side": np.array(list("pqr"))[np.digitize(z, [-1.28, 1.28])],
        "interval score": 10 + 10 * np.maximum(abs(z) - 1.28, 0),
        "rank": stats.rankdata(y),
        "grade": np.array(list("ABC"))[np.digitize(y, [45, 55])],
        "second outcome": 200 + 0.7 * y + rng.normal(0, 4, ROWS),
        "outcome that shares the noise": 200 + z + rng.normal(0, 1.5, ROWS),
        "better model": (y + mean) / 2 + rng.normal(0, 2, ROWS),
        "rival's error": y - rival,
        "rival's absolute error": abs(y - rival),
        "rival's pit": stats.norm.cdf((y - rival) / 32**0.5),
        "rank of rival's error": stats.rankdata(y - rival),
        "empty for misses": np.where(abs(z) > 1.5, np.nan, rng.random(ROWS)),
    }


def chosen(dataset):
    return [feature.name for feature in dataset.given["m"].observations.features]


@pytest.mark.parametrize("order", [1, -1])
def test_a_fault_for_one_catalyst_is_found_unless_no_features_are_asked_for(order):
    table = reactions(nickel_offset=1)
    table = table.select(table.columns[::order])
    found = evaluate(table, GIVEN)
    assert (found.verdict, "catalyst is Ni" in found.summary) == ("uneven", True)
    assert evaluate(table, GIVEN, features=[]).verdict != "uneven"


def test_a_setting_that_the_errors_follow_is_kept(load):
    table = reactions().with_columns(y=pl.col("y") + (pl.col("temp") - 60) / 12)
    assert chosen(load(table, GIVEN)) == ["temp", "catalyst"]


def test_a_fault_along_a_designed_input_is_found_whatever_its_name_and_place():
    table = reactions().select("y", "mean", "std", k="temp")
    found = evaluate(table.with_columns(y=pl.col("y") + (pl.col("k") - 60) / 7), GIVEN)
    assert (found.verdict, "where k " in found.summary) == ("uneven", True)


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("kind", made_from_outcome(reactions()))
def test_columns_made_from_the_outcome_are_left_out_whatever_their_name(load, kind, is_first):
    table = reactions()
    table.insert_column(0 if is_first else 5, pl.Series("k", made_from_outcome(table)[kind]))
    dataset = load(table, GIVEN)
    assert chosen(dataset) == ["temp", "catalyst"]
    assert "Did not check them along k (" in dataset.notes[-1]


def test_a_label_for_the_closer_of_two_models_is_left_out(load):
    table = reactions().with_columns(k=pl.col("mean") + np.random.default_rng(1).normal(0, 4, ROWS))
    is_closer = (pl.col("y") - pl.col("k")).abs() < (pl.col("y") - pl.col("mean")).abs()
    table = table.with_columns(pick=pl.when(is_closer).then(pl.lit("u")).otherwise(pl.lit("v")))
    assert chosen(load(table, GIVEN)) == ["temp", "catalyst"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "12..5"],
        [1.5, 2.5, -999.0],
        [1.0, 2.0, np.inf],
        ["03/04/2026", "04/05/2026", "05/06/2026"],
        [None, None, None],
    ],
)
def test_a_column_that_would_be_asked_about_stops_nothing(load, cells):
    dataset = load(reactions().with_columns(k=pl.Series(cells * (ROWS // 3))), GIVEN)
    assert (chosen(dataset), len(dataset.given["m"].keys)) == (["temp", "catalyst"], ROWS)
    assert " k (" in dataset.notes[-1]


def test_a_label_in_another_letter_case_hides_no_fault():
    table = reactions(nickel_offset=1)
    table[0, "catalyst"] = "ni"
    assert "catalyst is Ni" in evaluate(table, GIVEN).summary


def test_a_wide_table_keeps_its_labels(load):
    numbers = np.random.default_rng(1).random((80, ROWS))
    wide = pl.DataFrame({f"x{at}": one for at, one in enumerate(numbers)}).hstack(reactions())
    names = chosen(load(wide, GIVEN))
    assert (len(names), names[-1]) == (12, "catalyst")


def test_recalibrate_by_overrides_a_doubt(load):
    table = reactions().rename({"temp": "earlier_guess", "catalyst": "best"})
    assert "best" not in chosen(load(table, GIVEN))
    assert "best" in chosen(load(table, GIVEN | {"recalibrate": "scale", "recalibrate_by": "best"}))


def test_an_empty_option_asks_for_no_features(tmp_path):
    reactions().write_csv(tmp_path / "d.csv")
    assert suggest_config(tmp_path / "d.csv", "y", features=[""])["datasets"]["d"]["features"] == []


def test_apply_names_the_column_that_it_needs(tmp_path, write):
    reportgen.run(config_for(reactions(nickel_offset=2), GIVEN), tmp_path / "r", ["json"], jobs=1)
    new = write("temp,mean,std\n50,1,1\n")
    with pytest.raises(InputError, match="varies with catalyst, so the file needs that column"):
        apply_to_file(tmp_path / "r/corrections/d--m.json", new, tmp_path / "out.csv")
