"""Which columns a fitted model gets when none are named."""

import numpy as np
import pytest

from benchmarks import questions
from reportgen import InputError

RNG = np.random.default_rng(0)
ROWS = 48
HEAT, AMOUNT, NOISE, JITTER = *RNG.uniform(1, 2, (2, ROWS)), *RNG.normal(size=(2, ROWS))
Y = 40 * HEAT - 20 * AMOUNT + 4 * NOISE
SETTINGS = {"heat": HEAT, "amount": AMOUNT}


def names(dataset):
    return [feature.name for feature in dataset.training.observations.features]


def test_automatic_features(load):
    inputs = {
        **SETTINGS,
        "time (h)": range(ROWS),
        "NO": RNG.choice(300, ROWS),
        "base": [*"ab"] * 24,
    }
    others = {
        "Unnamed: 0": range(ROWS),
        "position": range(1, ROWS + 1),
        "entry": RNG.choice(2000, ROWS, replace=False),
        "Sample ID": [*range(ROWS - 1), "7b"],
        "Batch ID": np.arange(ROWS) // 2,
        "vial": [f"v{at}" for at in range(ROWS)],
        "constant": [1] * ROWS,
        "empty": [None] * ROWS,
        "sparse": [1, 2, *[None] * (ROWS - 2)],
        "day": [f"2026-01-{at % 28 + 1:02}" for at in range(ROWS)],
        "Yield_std": abs(JITTER),
        "log yield": JITTER,
        "Substrate conversion (%)": JITTER,
        "score": np.exp(-Y / 50),
        "Reason": ["a", "b"] * 24,
        "batch": [1, 2] * 24,
    }
    dataset = load(inputs | others | {"Yield_mean": Y}, target="Yield_mean", group="batch")
    assert names(dataset) == list(inputs)
    assert set(dataset.training.left_out) == set(others)


@pytest.mark.parametrize("codes", [[*"PQRS"], [11, 12, 13, 14]])
def test_an_id_with_few_levels_is_a_category(load, codes):
    dataset = load({"LigandID": codes * 12, **SETTINGS, "y": Y})
    assert dataset.training.observations.features[0].categories == tuple(map(str, codes))


def test_a_lone_counter_is_a_sweep(load):
    assert names(load({"stage": range(ROWS), "y": Y})) == ["stage"]


def test_a_counter_that_moves_the_target_is_kept_or_asked_about(load):
    count = np.arange(1, ROWS + 1)
    assert "Layers" in names(load({"Layers": count, **SETTINGS, "y": Y + count}))
    with pytest.raises(InputError, match=r"'Durchgang' numbers the rows.*--features heat,amount"):
        load({"Durchgang": count, **SETTINGS, "y": Y + count})


@pytest.mark.parametrize("outcome", [900 * Y + 700 * JITTER, Y / AMOUNT, (Y + JITTER) ** 3])
@pytest.mark.parametrize("order", ["heat amount y Fläche", "heat amount Fläche y"])
def test_another_outcome_is_asked_about_whatever_its_name(load, outcome, order):
    columns = {**SETTINGS, "y": Y, "Fläche": outcome}
    table = {name: columns[name] for name in order.split()}
    with pytest.raises(InputError, match=r"'Fläche' .*--features heat,amount "):
        load(table)
    assert "Fläche" in names(load(table, features=["heat", "Fläche"]))


def test_the_parts_of_a_total_are_asked_about(load):
    walk_in, booked = RNG.poisson(30, (2, ROWS))
    with pytest.raises(InputError, match=r"computed.*Add walk_in and booked only"):
        load({"walk_in": walk_in, "booked": booked, **SETTINGS, "y": walk_in + booked})


def test_a_dominant_setting_is_kept_wherever_it_stands(load):
    y = 100 * JITTER + HEAT + NOISE * 9
    assert "power" in names(load({**SETTINGS, "power": JITTER, "y": y}))
    assert "power" in names(load({**SETTINGS, "y": y, "power": JITTER}))


def test_clean_designs_are_seldom_asked_anything(tmp_path):
    rng, asked = np.random.default_rng(5), 0
    for _ in range(150):
        table = questions.design(rng)[0]
        table.write_csv(tmp_path / "t.csv")
        asked += questions.outcome(tmp_path / "t.csv", table.columns[-1], []) != "read"
    assert asked <= 3


def test_no_public_table_is_asked_anything(real_data):
    targets = {
        "alchemist_catalyst.csv": "Output",
        "alchemist_session.json": "Output",
        "p3ht.csv": "Conductivity (measured) (S/cm)",
        "crossed_barrel.csv": "toughness",
        "reizman_suzuki1.csv": "yld",
        "edbo_arylation.csv": "yield",
        "metis_cetch_noise.csv": "yield",
        "ch_activation.xlsx": "Yield /%",
        "electrosynthesis_semicolon.csv": "Yield",
        "engel.csv": "foodexp",
        "randhie.csv": "mdvis",
    }
    cases = [(real_data / name, target) for name, target in targets.items()]
    cases += questions.real_cases(real_data / "lab")
    assert [questions.outcome(path, target, []) for path, target in cases] == ["read"] * 22


def test_a_ratio_of_the_target_is_asked_about_even_when_noise_is_slight(load):
    y = 60 * np.exp(-8 * (HEAT - 1.5) ** 2) + 10 + NOISE / 9
    with pytest.raises(InputError, match="--features heat,amount "):
        load({**SETTINGS, "y": y, "per gram": (y / AMOUNT).round(2)})


def test_a_grade_of_the_target_is_left_out(load):
    assert names(load({**SETTINGS, "y": Y, "Güte": np.where(Y > 30, "A", "B")})) == [*SETTINGS]


def test_a_name_with_commas_is_one_feature(suggest):
    columns = {"2,6-lutidine": range(9), "6": range(9), "y": range(9)}
    config = suggest(columns, features=["2", "6-Lutidine", "6"])
    assert config["datasets"]["lab"]["features"] == ["2,6-lutidine", "6"]
