"""Several models in one long table."""

import numpy as np
import polars as pl
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets

NORMAL = {"kind": "predictions", "mean": "m", "std": "s"}
OUTCOMES = {
    "continuous": lambda rng, rows: rng.normal(size=rows),
    "rounded": lambda rng, rows: rng.normal(50, 10, rows).round(),
    "counts": lambda rng, rows: rng.poisson(3, rows).astype(float),
    "mostly zero": lambda rng, rows: rng.poisson(0.4, rows).astype(float),
}


def long_table(outcomes, seed, stacked=True, rows=200):
    """Three labels in any row order, each with its own gaps and its own run times."""
    rng = np.random.default_rng(seed)
    y, parts = OUTCOMES[outcomes](rng, rows), []
    for label in "abc":
        y = y if stacked else OUTCOMES[outcomes](rng, rows)
        own = {"m": rng.normal(size=rows), "s": 1.0, "seconds": rng.uniform(size=rows)}
        part = pl.DataFrame({"variant": label, "case": np.arange(rows), "y": y, **own})
        parts.append(part.filter(rng.uniform(size=rows) > 0.1))
    return pl.concat(parts).sample(fraction=1, shuffle=True, seed=seed)


def load_all(table, models, **keys):
    config = {"datasets": {"d": {"path": table, "target": "y", **keys}}, "models": models}
    [dataset] = load_datasets(load_config(config))
    return dataset


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("outcomes", OUTCOMES)
def test_keys_are_equal_just_where_the_same_case_is_forecast(outcomes, seed):
    table = long_table(outcomes, seed)
    dataset = load_all(table, {"teams": NORMAL | {"by": "variant"}})
    assert dataset.entries == {label: ("teams", label) for label in "abc"}
    pairs = set()
    for label, given in dataset.given.items():
        own = table[given.observations.rows - 2]
        assert own["variant"].unique().to_list() == [label]
        assert own["m"].to_list() == given.forecast.mean.tolist()
        pairs |= set(zip(given.keys, own["case"], strict=True))
    assert len(pairs) == len(dict(pairs)) == table["case"].n_unique()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("outcomes", OUTCOMES)
def test_models_are_never_pooled_but_other_labels_are(load, outcomes, seed):
    with pytest.raises(InputError, match="`by: variant`"):
        load(long_table(outcomes, seed), NORMAL)
    sites = long_table(outcomes, seed, stacked=False)
    assert len(load(sites, NORMAL).given["m"].observations) == len(sites)


@pytest.mark.parametrize("outcomes", OUTCOMES)
def test_a_model_may_be_a_cars(load, outcomes):
    cars = long_table(outcomes, 0, stacked=False).rename({"variant": "model"})
    assert load(cars, NORMAL).table_rows == len(cars)
    with pytest.raises(InputError, match="`by: model`"):
        load(long_table(outcomes, 0).rename({"variant": "model"}).drop("case"), NORMAL)


def test_variants_within_each_model_are_not_pooled():
    table = pl.concat(long_table("continuous", 0).with_columns(team=pl.lit(one)) for one in "xz")
    error = load_all(table, {"m": NORMAL | {"by": "team"}}).given["m"]
    assert "once for each variant" in str(error)


def test_horizons_may_repeat_an_outcome(load):
    table = long_table("continuous", 0).with_columns(
        pl.col("variant").replace({"a": 1, "b": 2, "c": 3})
    )
    assert load(table, NORMAL, horizon="variant").given["m"].observations.horizon.values.max() == 3
    assert load(table.rename({"variant": "lead"}), NORMAL).table_rows == len(table)


def test_a_fitted_model_sees_each_experiment_once():
    table = long_table("continuous", 0)
    models = {"a": {"kind": "gp"}, "teams": NORMAL | {"by": "variant"}}
    dataset = load_all(table, models, features=["case"], baseline="B")
    assert list(dataset.models) == ["a", "teams-a", "b", "c"]
    assert len(dataset.training.observations) == table["case"].n_unique()
    assert set(dataset.given["b"].keys) <= set(dataset.training.observations.rows)
    assert dataset.config.baseline == "b"
    unread = load_all(table, models, features=["case"], baseline="nobody")
    assert "'nobody' is not a model" in str(unread.training)
