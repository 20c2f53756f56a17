import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.config.loading import load_config
from reportgen.models.predicting import cases_of
from reportgen.readers.loading import load_datasets
from reportgen.workers import Workers
from tests.support import GIVEN, config_for, evaluate, forecasts, held_out, needs_module, wave

GP = {"kind": "gp"}
FEW_FOLDS = {"folds": 3}


def estimator(name, **keys):
    return {"kind": "estimator", "class": f"sklearn.{name}", **keys}


MODELS = {
    "gp": GP,
    "gp scaled": GP | {"recalibrate": "shift-scale"},
    "gp log": GP | {"transform": "log"},
    "linear": {"kind": "quantile", "recalibrate": "conformal"},
    "noncrossing": {"kind": "quantile", "method": "noncrossing"},
    "spline": {"kind": "quantile", "method": "spline", "levels": [0.1, 0.9]},
    "boosting": {"kind": "quantile", "method": "boosting", "levels": [0.8]},
    "ridge": estimator("linear_model.BayesianRidge"),
    "process": estimator("gaussian_process.GaussianProcessRegressor"),
    "forest": estimator("ensemble.RandomForestRegressor", params={"n_estimators": 8}),
    "point": estimator("linear_model.Ridge", recalibrate="conformal"),
}
FOREST = MODELS["forest"]


def case_of(table, model, validation=None, **keys):
    config_file = load_config(config_for(table, model, validation, **keys))
    [dataset] = load_datasets(config_file)
    return cases_of(dataset, config_file.config.validation, Workers())[0]


def plan(table, validation=None, model=FOREST, **keys):
    return case_of(table, model, validation, **keys).fitting.holdout


def predicted(table, model, validation=None, **keys):
    """Two quantiles of each held-out forecast."""
    case = case_of(table, model, validation, **keys)
    forecast = case.fitting.start(case.config)().forecast
    return np.column_stack([forecast.quantile(0.1), forecast.quantile(0.8)])


@pytest.mark.parametrize(
    ("name", "validation"),
    [*((name, FEW_FOLDS) for name in MODELS), ("gp", {}), ("gp scaled", {}), ("gp log", {})],
)
def test_a_rows_target_never_reaches_its_own_prediction(name, validation):
    table = wave(45).with_columns(pl.col("y") + 5)
    changed = table.clone()
    changed[10, "y"] += 0.7
    before, after = (predicted(version, MODELS[name], validation) for version in (table, changed))
    assert before[10].tolist() == after[10].tolist()
    assert before.tolist() != after.tolist()


@pytest.mark.parametrize("name", ["gp", "noncrossing", "spline", "ridge", "process"])
@pytest.mark.parametrize(("unit", "offset"), [(1000, 273), (1e-6, 0)])
def test_units_change_nothing(name, unit, offset):
    other = wave().with_columns(pl.col("y") * unit + offset, pl.col("x") * 86_400 + 1.7e9)
    first, second = (predicted(table, MODELS[name], FEW_FOLDS) for table in (wave(), other))
    assert (second - offset) / unit == pytest.approx(first, abs=1e-3)


def test_shared_hyperparameters_come_close_to_exact_leave_one_out():
    quick, exact = (predicted(wave(), GP, keys) for keys in ({}, {"method": "leave-one-out"}))
    assert 0 < np.abs(quick - exact).mean() < 0.02


@pytest.mark.parametrize("model", [GP, MODELS["process"]])
def test_stated_noise_is_part_of_sigma(model):
    table = wave(150).with_columns(variance=0.09)
    metrics = evaluate(table, model, FEW_FOLDS, noise={"variance": "variance"}).metrics
    assert metrics["coverage_95"] == pytest.approx(0.95, abs=0.04)


def test_scikit_learns_alpha_is_part_of_sigma():
    model = MODELS["process"] | {"params": {"alpha": 0.09}}
    assert evaluate(wave(150), model, FEW_FOLDS).metrics["std_z"] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("name", ["gp", "noncrossing", "boosting", "ridge", "forest"])
def test_an_unseen_category_gets_a_sensible_prediction(name):
    table = wave().with_columns(pl.col("y") + 50, base=pl.Series(["rare", *["a", "b"] * 29, "a"]))
    low, high = predicted(table, MODELS[name] | {"levels": [0.1, 0.8]}, FEW_FOLDS)[0]
    assert 46 < low < high - 0.1 < 54


def test_the_default_folds():
    assert [len(plan(wave(rows)).rounds[0]) for rows in (8, 200, 201)] == [8, 10, 5]
    assert [len(plan(wave(rows), model=GP).splits) for rows in (90, 300, 900)] == [90, 170, 5]
    assert len(plan(wave(90), model={"a": GP, "b": FOREST}).splits) == 10
    assert len(plan(wave(30), {"method": "leave-one-out"}).rounds[0]) == 30


def test_replicates_share_a_fold_unless_inputs_are_few():
    for distinct, together in ((20, True), (4, False)):
        x = np.arange(80) % distinct
        splits = plan(wave(80).with_columns(x=x)).rounds[0]
        assert all(not set(x[train]) & set(x[test]) for train, test in splits) == together


def test_a_named_group_is_held_out_whole():
    batch = np.arange(60) % 6
    splits = plan(wave().with_columns(batch=batch), group="batch").rounds[0]
    assert sorted(tuple(set(batch[test])) for _, test in splits) == [(n,) for n in range(6)]


@pytest.mark.parametrize("per_step", [1, 12])
def test_forward_validation_sees_only_the_past_in_few_fits(per_step):
    step = np.random.default_rng(0).permutation(96) // per_step
    splits = plan(wave(96).with_columns(step=step), {"method": "forward"}, order="step").rounds[0]
    assert all(step[train].max() < step[test].min() for train, test in splits)
    assert 7 <= len(splits) <= 10
    assert sum(test.sum() for _, test in splits) == 96 - splits[0].train.sum()


def test_repeats_add_no_evidence(tmp_path):
    evaluation = evaluate(wave(20), GP, {"folds": 4, "repeats": 5})
    assert (evaluation.rows, evaluation.independent_rows, evaluation.verdict) == (
        20,
        20,
        "inconclusive",
    )
    low, high = evaluation.findings[0].interval
    assert high - low > 0.9
    assert (
        held_out(tmp_path, wave(20), GP, {"repeats": 2})["repeat"].to_list() == [1] * 20 + [2] * 20
    )


def test_a_test_file_is_predicted_from_the_whole_table(tmp_path):
    train, test = wave(), wave(25, seed=1)
    direct = reportgen.GaussianProcess().fit(train["x"], train["y"]).predict(test["x"])
    assert held_out(tmp_path, train, GP, test=test)["mean"].to_numpy() == pytest.approx(direct.mean)


def test_a_joint_fit_does_not_cross_on_held_out_rows():
    table = wave(30).with_columns(w=np.random.default_rng(1).exponential(size=30))
    separate, joint = (
        evaluate(table, model) for model in ({"kind": "quantile"}, MODELS["noncrossing"])
    )
    assert separate.metrics["crossed_rows"] > joint.metrics["crossed_rows"] == 0
    assert separate.curves.crossed_points >= joint.curves.crossed_points == 0


def test_a_point_prediction_gets_conformal_intervals():
    model = {"kind": "predictions", "mean": "mean", "recalibrate": "conformal"}
    evaluation = evaluate(forecasts(300, stretch=4), model)
    assert evaluation.metrics["coverage_90"] == pytest.approx(0.9, abs=0.02)
    assert "marginal" in " ".join(evaluation.notes)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (estimator("linear_model.Ridge"), "recalibrate: conformal"),
        (estimator("linear_model.BayesianRige"), "BayesianRidge"),
        (estimator("linear_model.BayesianRidge", params={"max_itr": 5}), "max_iter"),
        (estimator("linear_model.LogisticRegression"), "not a regressor"),
        (estimator("datasets.fetch_openml"), "not a scikit-learn estimator"),
        ({"kind": "estimator", "class": "os.system"}, "not a scikit-learn estimator"),
        ({"kind": "estimator", "class": "this.Anything"}, "not a scikit-learn estimator"),
        (GP | {"max_rows": 50}, "max_rows"),
        (GP | {"transform": "log"}, "0 or more"),
    ],
)
def test_a_model_that_cannot_run_is_refused(capsys, model, message):
    with pytest.raises(reportgen.InputError, match=message):
        evaluate(wave(), model)
    assert capsys.readouterr().out == ""


def test_an_exact_process_is_limited_to_5000_rows():
    with pytest.raises(reportgen.InputError, match="5,000 rows"):
        evaluate(wave(5001), GP)


def test_given_predictions_are_corrected_by_other_rows(tmp_path):
    table, model = forecasts(stretch=2), GIVEN | {"recalibrate": "scale"}
    changed = table.clone()
    changed[5, "y"] += 30
    before, after = (held_out(tmp_path, version, model)["std"] for version in (table, changed))
    assert before[5] == pytest.approx(after[5])
    assert after.mean() > before.mean()


@needs_module("botorch")
def test_botorch_is_compared_beside_our_own_process():
    models = {"ours": GP, "theirs": GP | {"backend": "botorch"}}
    report = reportgen.run(config_for(wave(40), models, FEW_FOLDS), jobs=1)
    ours, theirs = (evaluation.metrics["wis"] for evaluation in report.evaluations)
    assert theirs == pytest.approx(ours, rel=0.2)
    assert "botorch" in report.results.record.versions


@pytest.mark.parametrize("model", [MODELS["point"], {"kind": "quantile", "recalibrate": "scale"}])
def test_corrected_bounds_of_a_log_target_are_never_negative(model):
    table = wave(120).with_columns(y=(pl.col("x") + pl.col("y") - pl.col("x").sin()).exp())
    assert predicted(table, model | {"transform": "log"}, FEW_FOLDS).min() >= 0


def test_labels_that_differ_only_in_case_need_a_decision():
    table = wave().with_columns(metal=pl.Series(["Co", "CO", "Ni"] * 20))
    with pytest.raises(reportgen.InputError, match="'CO' and 'Co'"):
        evaluate(table, GP)
    assert evaluate(table, GP, FEW_FOLDS, categories=["metal"]).rows == 60


def test_stated_noise_becomes_relative_under_a_log_target():
    table = wave(150, noise=0.1).with_columns(y=1000 * pl.col("y").exp())
    table = table.with_columns(sd=100 * pl.col("x").sin().exp())
    metrics = evaluate(table, MODELS["gp log"], FEW_FOLDS, noise={"std": "sd"}).metrics
    assert metrics["equivalent_std_z"] == pytest.approx(1, abs=0.2)
    assert metrics["skill"] > 0.75


def test_an_estimator_whose_loss_needs_a_positive_target_gets_one():
    model = {
        "kind": "estimator",
        "class": "sklearn.ensemble.HistGradientBoostingRegressor",
        "params": {"loss": "gamma", "max_iter": 20, "min_samples_leaf": 5},
        "recalibrate": "conformal",
    }
    table = wave(150)
    evaluation = evaluate(table.with_columns(table["y"] + 3), model, {"folds": 2})
    assert evaluation.metrics["r2"] > 0.5
