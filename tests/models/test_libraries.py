"""Models that a config names by class, against the libraries themselves."""

from importlib import import_module

import numpy as np
import polars as pl
import pytest

import reportgen
from tests.support import evaluate, held_out, needs_module, wave

TREES = {"n_estimators": 10}


def named(name, params, **keys):
    return {"kind": "estimator", "class": name, "params": params, **keys}


def built(name, params):
    module, _, class_name = name.rpartition(".")
    return getattr(import_module(module), class_name)(**params)


def case(name, *rest):
    return pytest.param(name, *rest, marks=needs_module(name.partition(".")[0]), id=name)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        case(
            "lightgbm.LGBMRegressor", TREES | {"objective": "quantile", "alpha": 0.8, "verbose": 1}
        ),
        case(
            "xgboost.XGBRegressor",
            TREES | {"objective": "reg:quantileerror", "quantile_alpha": 0.8, "max_depth": 2},
        ),
        case(
            "sklearn.ensemble.GradientBoostingRegressor", TREES | {"loss": "quantile", "alpha": 0.8}
        ),
        case("sklearn.linear_model.QuantileRegressor", {"quantile": 0.8, "alpha": 0.01}),
        case(
            "quantile_forest.RandomForestQuantileRegressor",
            TREES | {"default_quantiles": 0.8, "random_state": 1},
        ),
    ],
)
def test_a_quantile_model_gives_the_librarys_own_quantiles(tmp_path, capfd, name, params):
    train, test = wave(80), wave(12, seed=1)
    judged = held_out(tmp_path, train, named(name, params), test=test)
    assert capfd.readouterr() == ("", "")
    direct = built(name, params).fit(train[["x"]].to_numpy(), train["y"].to_numpy())
    assert judged["q0.8"].to_numpy() == pytest.approx(direct.predict(test[["x"]].to_numpy()))
    assert judged["q0.05"].mean() < judged["q0.95"].mean()


@needs_module("xgboost")
def test_an_estimators_own_list_of_levels_is_kept():
    params = TREES | {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.5, 0.8]}
    judged = evaluate(wave(15), named("xgboost.XGBRegressor", params), {"folds": 2})
    assert [entry.level for entry in judged.levels] == [0.2, 0.5, 0.8]


@needs_module("ngboost")
@pytest.mark.parametrize(("family", "form"), [("Normal", "normal"), ("LogNormal", "distribution")])
def test_ngboost_keeps_its_distribution(capfd, family, form):
    table = wave(80).with_columns(pl.col("y").exp())
    params = {"Dist": family, "n_estimators": 15, "learning_rate": 0.15}
    judged = evaluate(table, named("ngboost.NGBRegressor", params), {"folds": 2})
    assert (judged.form, capfd.readouterr().out) == (form, "")
    assert judged.metrics["r2"] > 0.4


@pytest.mark.parametrize(
    ("name", "params"),
    [
        case("sklearn.linear_model.TweedieRegressor", {"power": 0, "link": "log", "alpha": 0}),
        case("lightgbm.LGBMRegressor", {"objective": "tweedie", "min_child_samples": 5}),
    ],
)
def test_a_log_link_gets_a_target_that_is_not_centred(name, params):
    x = np.linspace(0, 2, 200)
    table = pl.DataFrame({"x": x, "y": np.exp(x) + np.random.default_rng(0).normal(0, 0.1, 200)})
    judged = evaluate(table, named(name, params, recalibrate="conformal"), {"folds": 2})
    assert judged.metrics["r2"] > 0.98


@needs_module("lightgbm")
def test_a_misspelt_parameter_is_caught_where_the_library_would_ignore_it():
    with pytest.raises(reportgen.InputError, match="Did you mean 'learning_rate'"):
        evaluate(wave(), named("lightgbm.LGBMRegressor", {"lerning_rate": 0.1}))


@needs_module("lightgbm")
@pytest.mark.parametrize("is_named", [True, False])
def test_a_loss_that_needs_a_positive_target_is_not_tried_on_its_logarithm(is_named, capfd):
    from sklearn.pipeline import make_pipeline

    name, params = "lightgbm.LGBMRegressor", {"objective": "tweedie", **TREES}
    own = {"kind": "estimator", "object": make_pipeline(built(name, params))}
    model = (named(name, params) if is_named else own) | {"recalibrate": "conformal"}
    x = np.linspace(0, 3, 300)
    table = pl.DataFrame({"x": x, "y": np.random.default_rng(0).exponential(np.exp(x) / 4)})
    judged = evaluate(table, model, {"folds": 2})
    assert not [note for note in judged.notes if "log-target" in note]
    assert not capfd.readouterr().err
