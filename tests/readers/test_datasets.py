"""Which rows and columns each model gets."""

import json

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets

NORMAL = {"kind": "predictions", "mean": "m", "std": "s"}
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, 20))


def names(dataset):
    return [feature.name for feature in dataset.training.observations.features]


def test_missing_cells_drop_their_rows_by_name(load):
    cells = ["", "n/a", "NaN", "#DIV/0!"]
    text = "y,m,s,unused\n0,0,1,\n" + "".join(f"1,{cell},1,a\n" for cell in cells) + ",,1,a\n"
    given = load(text, NORMAL).given["m"]
    assert given.observations.rows.tolist() == [2]
    assert [(one.reason, one.count, one.rows) for one in given.dropped] == [
        ("y is missing", 1, [7]),
        ("m is missing", 4, [3, 4, 5, 6]),
    ]


def test_each_model_keeps_its_own_rows_and_faults():
    table = {"x": X, "y": Y, "m": [None, *X[1:]], "s": abs(X), "bad": -abs(X)}
    models = {"gp": {"kind": "gp"}, "good": NORMAL, "bad": NORMAL | {"std": "bad"}}
    config = {"datasets": {"lab": {"path": table, "target": "y"}}, "models": models}
    dataset = load_datasets(load_config(config))[0]
    assert (len(dataset.training.observations), names(dataset)) == (20, ["x"])
    assert len(dataset.given["good"].observations) == 19
    assert [one.name for one in dataset.given["good"].observations.features] == ["x"]
    assert isinstance(dataset.given["bad"], InputError)


def test_sigma(load):
    with pytest.raises(InputError, match=r"column 's', rows 3 and 4: .*negative"):
        load("y,m,s\n1,1,1\n1,1,-2\n1,1,-3\n", NORMAL)
    variance = {"kind": "predictions", "mean": "m", "variance": "s"}
    assert load("y,m,s\n1,1,0\n1,1,4\n", variance).given["m"].forecast.std.tolist() == [0, 2]
    point = {"kind": "predictions", "mean": "m", "recalibrate": "conformal"}
    assert load("y,m\n1,2\n", point).given["m"].forecast.std.tolist() == [0]


def test_an_interval_is_two_unsorted_quantiles(load):
    model = {"kind": "predictions", "interval": {"lower": "a", "upper": "b", "level": 0.8}}
    forecast = load("y,a,b\n1,3,2\n", model).given["m"].forecast
    assert (forecast.levels.tolist(), forecast.values.tolist()) == ([0.1, 0.9], [[3, 2]])


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        ({"x": X, "y": [3] * 20}, {}, "constant"),
        ({"x": X[:5], "y": [*Y[:4], None]}, {}, r"4 usable rows \(y is missing in 1 row\)"),
        ({"x": X, "y": [None] * 20}, {}, "no row has a value"),
        ({"c": [1] * 20, "y": Y}, {}, r"c \(constant\)"),
        ({"x": X, "y": Y}, {"features": ["x", "Y"]}, "is the target"),
        ({"c": [f"c{at}" for at in range(201)], "y": range(201)}, {"features": ["c"]}, "200 categ"),
    ],
)
def test_tables_that_cannot_be_fitted(load, table, keys, words):
    with pytest.raises(InputError, match=words):
        load(table, **keys)


def test_a_frames_category_type_is_kept(load):
    frame = pd.DataFrame({"c": pd.Categorical([1, 2] * 10), "y": Y})
    assert load(frame).training.observations.features[0].categories == ("1", "2")


def test_noise_becomes_a_variance(load):
    table = {"x": X, "y": Y, "e": [3] * 20}
    assert load(table, noise={"std": "e"}).training.observations.noise_variance[0] == 9
    assert load(table, noise={"variance": "e"}).training.observations.noise_variance[0] == 3


def test_test_rows_and_candidates_share_the_category_codes(load, write):
    dataset = load(
        {"x": X, "c": ["b", "d"] * 10, "y": Y, "batch": range(20)},
        group="batch",
        test=write("Y;C;X\n1;d;0,5\n2;a;1\n;b;1\n", "test.csv"),
        candidates=write("x,c\n1,e\n,b\n2,b\n", "next.csv"),
        goal="maximize",
    )
    training = dataset.training
    parts = [training.observations, training.test, training.candidates]
    assert {part.features[1].categories for part in parts} == {("b", "d", "a", "e")}
    assert [part.features[1].values[:2].tolist() for part in parts] == [[0, 1], [1, 2], [3, 0]]
    assert training.test_dropped[0].rows == [4]
    assert training.candidates.rows.tolist() == [2, 4]
    assert "x is missing: row 3" in dataset.notes[-1]
    assert [file.name for file in dataset.files] == ["test.csv", "next.csv"]


def test_alchemist_files(load, write):
    table = pd.DataFrame({"x": X, "site": [1, 2] * 10, "Output": Y, "Noise": 0.04, "Subplot": X})
    variables = [{"name": "x", "type": "real"}, {"name": "site", "type": "categorical"}]
    session = {
        "search_space": {"variables": variables},
        "experiments": {"data": table.assign(Other=X).to_dict("records")},
    }
    for source in (table.to_csv(index=False), write(json.dumps(session), "session.json")):
        dataset = load(source, target="Output")
        assert names(dataset) == ["x", "site"]
        assert dataset.training.observations.noise_variance.tolist() == [0.04] * 20
    assert dataset.training.observations.features[1].categories == ("1", "2")


@pytest.mark.parametrize(
    ("file", "target", "rows", "features", "left_out"),
    [
        ("alchemist_catalyst.csv", "Output", 22, 4, []),
        ("alchemist_session.json", "Output", 22, 4, ["Iteration", "Reason"]),
        ("p3ht.csv", "Conductivity (measured) (S/cm)", 233, 5, []),
        ("crossed_barrel.csv", "toughness", 1800, 4, []),
        ("reizman_suzuki1.csv", "yld", 96, 4, ["NAME", "ton"]),
        ("edbo_arylation.csv", "yield", 1728, 5, ["entry"]),
        ("metis_cetch_noise.csv", "yield", 625, 32, ["yield_std"]),
        ("ch_activation.xlsx", "Yield /%", 23, 6, []),
        ("electrosynthesis_semicolon.csv", "Yield", 30, 10, ["Expected yield"]),
        ("engel.csv", "foodexp", 235, 1, []),
        ("randhie.csv", "mdvis", 20190, 9, []),
    ],
)
def test_real_tables(load, real_data, file, target, rows, features, left_out):
    training = load(real_data / file, target=target).training
    assert (len(training.observations), len(training.observations.features)) == (rows, features)
    assert list(training.left_out) == left_out


def test_test_rows_copied_from_training_are_dropped(load):
    table = {"x": X, "y": Y}
    training = load(table, test={"x": [X[0], X[1], 9], "y": [Y[0], 5, 5]}).training
    assert training.test.rows.tolist() == [3, 4]
    assert [(one.rows, "copy" in one.reason) for one in training.test_dropped] == [([2], True)]
    with pytest.raises(InputError, match="none is held out"):
        load(table, test={"x": X[:5], "y": Y[:5]})


@pytest.mark.parametrize("seed", range(10))
def test_discrete_rows_may_be_equal_by_chance(load, seed):
    rng = np.random.default_rng(seed)
    table, test = ({"x": rng.integers(0, 30, n), "y": rng.poisson(9, n)} for n in (200, 100))
    assert len(load(table, test=test).training.test) == 100
    with pytest.raises(InputError, match="none is held out"):
        load(table, test=table)


def test_a_fault_in_the_candidates_is_blamed_on_them(load, write):
    table = {"c": ["DMF", "THF"] * 10, "x": [f"{x} mM" for x in X], "y": Y}
    for row, words in (("dmf,1", "'DMF' and 'dmf'"), ("DMF,1 uM", "is in uM")):
        with pytest.raises(InputError, match=rf"^next\.csv.*{words}"):
            load(table, candidates=write(f"c,x\n{row}\n", "next.csv"), goal="maximize")


def test_a_named_pandas_index_is_read_as_columns(load):
    frame = pd.DataFrame({"unique_id": ["a", "b"] * 10, "ds": range(20), "y": Y, "m": X, "s": 1})
    rows = load(frame.set_index(["unique_id", "ds"]), NORMAL).given["m"].observations
    assert (rows.series.categories, rows.order.values.tolist()) == (("a", "b"), list(range(20)))
