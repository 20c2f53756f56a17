import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import reportgen
from reportgen.models.external.frames import FrameLayout
from reportgen.rows.observations import Feature
from tests.support import config_for, evaluate, held_out, needs_module, wave, write_project

FEW_FOLDS = {"folds": 3}


def reactions(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"T (K)": rng.uniform(300, 400, rows), "base": rng.choice([*"ab"], rows)})
    return table.assign(y=table["T (K)"] / 10 + 5 * (table["base"] == "a") + rng.normal(size=rows))


def pipeline(last):
    columns = [("t", StandardScaler(), ["T (K)"]), ("b", OneHotEncoder(), ["base"])]
    return make_pipeline(ColumnTransformer(columns), last)


def entry(model, **keys):
    return {"kind": "estimator", "object": model, **keys}


def constant(X, y, X_new):
    return {"mean": y.mean(), "std": y.std()}


def test_a_pipeline_gives_what_it_gives_its_owner(tmp_path):
    train, test, model = reactions(), reactions(20, seed=1), pipeline(BayesianRidge())
    judged = held_out(tmp_path, train, entry(model), test=test)
    assert not hasattr(model[-1], "coef_")
    mean, std = model.fit(train, train["y"]).predict(test, return_std=True)
    assert judged["mean"].to_numpy() == pytest.approx(mean)
    assert judged["std"].to_numpy() == pytest.approx(std)


def test_a_function_gets_the_users_names_types_and_units():
    table = pd.DataFrame(
        {
            "two  spaces": np.arange(30) * 1.5,
            7: np.arange(30) % 7,
            "wet": np.arange(30) % 2 == 0,
            "site": pd.Categorical([30, 10, 20] * 10, [30, 20, 10]),
            "code": ["1", "2", "3"] * 10,
            "day": pd.date_range("2024-01-01", periods=30).as_unit("us"),
            "y": np.arange(30) + 1000.0,
        }
    )
    seen = []

    def spy(X, y, X_new):
        seen.append(X.assign(y=y).sort_values("y", ignore_index=True))
        return constant(X, y, X_new)

    keys = {"features": ["two spaces", "7", "wet", "site", "code", "day"], "categories": ["code"]}
    evaluate(table, entry(spy), test=table.assign(y=table["y"] + 0.5), **keys)
    pd.testing.assert_frame_equal(max(seen, key=len), table)


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (pipeline(RandomForestRegressor(10)), "samples"),
        (pipeline(GradientBoostingRegressor(loss="quantile", n_estimators=3)), "quantiles"),
        (GridSearchCV(pipeline(BayesianRidge()), {"bayesianridge__tol": [0.1]}, cv=2), "normal"),
        (reportgen.GaussianProcess(), "normal"),
        (reportgen.LinearQuantiles(), "quantiles"),
        (lambda X, y, new: {"distribution": stats.t(4, y.mean(), y.std())}, "distribution"),
        (lambda X, y, new: {"lower": y.min(), "upper": y.max(), "level": 0.9}, "quantiles"),
    ],
)
def test_each_way_of_stating_a_forecast_is_read(model, form):
    [judged] = reportgen.run(config_for(reactions(15), {"m": model}, FEW_FOLDS), jobs=1).evaluations
    assert judged.form == form


def test_a_point_model_needs_and_gets_conformal_intervals():
    with pytest.raises(reportgen.InputError, match="recalibrate: conformal"):
        evaluate(reactions(), entry(pipeline(Ridge())), FEW_FOLDS)
    model = entry(pipeline(Ridge()), recalibrate="conformal")
    assert evaluate(reactions(200), model, FEW_FOLDS).metrics["coverage_90"] == pytest.approx(
        0.9, abs=0.06
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda X, y, new: X["Temp"], "In fold 1 of 3: KeyError: 'Temp'"),
        (lambda X, y, new: (new["x"], new["x"]), "does not say what its numbers are"),
        (lambda X, y, new: {"mean": y, "std": 1}, "equally long"),
        (lambda X, y, new: {"mean": 0, "sd": 1}, "'sd' is not a keyword"),
        (lambda X, y, new: None, "NoneType"),
    ],
)
def test_an_error_names_the_model_and_the_fold_and_spares_the_others(model, message):
    config = config_for(wave(), {"mine": model, "other": constant}, FEW_FOLDS)
    failed, spared = reportgen.run(config, jobs=1).evaluations
    assert (failed.status, spared.rows) == ("error", 60)
    assert "'mine'" in failed.summary
    assert message in failed.summary


def test_lambdas_and_local_classes_give_the_same_numbers_with_any_jobs(capfd):
    class Noisy:
        def __init__(self):
            self.lock, self.seen = threading.Lock(), []

        def fit(self, X, y):
            print("fitting")
            self.seen.extend(y)

        def predict(self, X, return_std=False):
            return np.random.normal(size=len(X)), np.full(len(X), len(self.seen))  # noqa: NPY002

    noisy = Noisy()
    models = {
        "class": noisy,
        "lambda": lambda X, y, new: {"samples": np.random.choice(y, (len(new), 20))},  # noqa: NPY002
    }
    alone, shared = (
        reportgen.run(config_for(wave(), models, FEW_FOLDS), jobs=jobs).evaluations
        for jobs in (1, 2)
    )
    assert [one.metrics for one in alone] == [one.metrics for one in shared]
    assert noisy.seen == []
    assert capfd.readouterr().out == ""


def test_objects_that_print_alike_are_fitted_apart():
    class Fixed:
        def __init__(self, std):
            self.std = std

        def __repr__(self):
            return "Fixed"

        def __call__(self, X, y, X_new):
            return {"mean": np.sin(X_new["x"]), "std": self.std}

    config = config_for(wave(), {"a": Fixed(0.03), "b": Fixed(3)}, FEW_FOLDS)
    verdicts = [one.verdict for one in reportgen.run(config, jobs=1).evaluations]
    assert verdicts == ["over-confident", "under-confident"]


def test_a_run_with_an_object_is_stored_and_never_skipped(tmp_path):
    config = config_for(wave(), {"m": constant}, FEW_FOLDS, candidates=pl.DataFrame({"x": [1, 2]}))
    for _ in range(2):
        reportgen.run(config, tmp_path, ["json"], jobs=1, if_changed=True)
    assert len(list(tmp_path.glob("runs/*/candidates/d--m.csv"))) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [(BayesianRidge, "an instance"), (StandardScaler(), "`fit` and `predict`")],
)
def test_what_is_not_a_model_is_refused(model, message):
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.run(config_for(wave(), {"m": model}))


def test_yaml_cannot_name_an_object(tmp_path):
    with pytest.raises(reportgen.InputError, match="runs no code"):
        reportgen.run(write_project(tmp_path, wave(), entry("os.system")))


@needs_module("botorch")
def test_a_botorch_model_inside_a_function():
    def single_task(X, y, X_new):
        import torch
        from botorch.models import SingleTaskGP

        model = SingleTaskGP(torch.tensor(X.to_numpy()), torch.tensor(y[:, None]))
        model.likelihood.noise = 0.15
        posterior = model.posterior(torch.tensor(X_new.to_numpy()), observation_noise=True)
        return {"mean": posterior.mean, "variance": posterior.variance}

    assert evaluate(wave(), entry(single_task), FEW_FOLDS).metrics["r2"] > 0.6


def test_a_column_that_was_left_out_can_be_asked_for():
    def by_length(X, y, X_new):
        return {
            "mean": X_new["smiles"].str.len() - X["smiles"].str.len().mean() + y.mean(),
            "std": 1,
        }

    table = reactions().assign(smiles=["C" * length for length in range(1, 61)])
    with pytest.raises(reportgen.InputError, match="To give it smiles, list"):
        evaluate(table, entry(by_length), FEW_FOLDS)
    assert evaluate(table, entry(by_length), FEW_FOLDS, features=["smiles"]).rows == 60


def test_without_pandas_the_frame_is_polars(monkeypatch):
    monkeypatch.setattr("reportgen.models.external.frames.find_spec", lambda name: None)
    features = Feature("x", np.array([1.5, 2])), Feature("base", np.array([1.0, 0]), ("a", "b"))
    assert FrameLayout({}).frame(features).equals(pl.DataFrame({"x": [1.5, 2], "base": ["b", "a"]}))
