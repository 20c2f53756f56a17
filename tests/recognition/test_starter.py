import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_dataset
from reportgen.recognition.starter import starter_text, suggest_config


@pytest.fixture
def table(write):
    def table(header, rows=8):
        names = ["y", *header.split(",")]
        values = np.random.default_rng(0).uniform(size=(rows, len(names)))
        return write(pd.DataFrame(values, columns=names).to_csv(index=False))

    return table


TWO = "y_pred,y_std,y_pred_rf,y_std_rf"


def quantiles(columns):
    return {"quantiles": columns}


def interval(lower, upper):
    return {"interval": {"lower": lower, "upper": upper, "level": 0.8}}


@pytest.mark.parametrize(
    ("header", "options", "keys"),
    [
        ("mean,0.1,0.9", {}, {"quantiles": {0.1: "0.1", 0.9: "0.9"}}),
        ("p10,p50,p90", {}, {"quantiles": {0.1: "p10", 0.5: "p50", 0.9: "p90"}}),
        ("q025,q500,q975", {}, quantiles({0.025: "q025", 0.5: "q500", 0.975: "q975"})),
        ("q025,q50,q975", {}, quantiles({0.025: "q025", 0.5: "q50", 0.975: "q975"})),
        ("q005,q050,q095", {}, quantiles({0.05: "q005", 0.5: "q050", 0.95: "q095"})),
        ("q0.5,q99.5", {}, quantiles({0.005: "q0.5", 0.995: "q99.5"})),
        ("2.5%,97.5%", {}, quantiles({0.025: "2.5%", 0.975: "97.5%"})),
        ("pred_q10,pred_q90", {}, quantiles({0.1: "pred_q10", 0.9: "pred_q90"})),
        ("forecast,lower_80,upper_80", {}, quantiles({0.1: "lower_80", 0.9: "upper_80"})),
        ("y_lo90,y_hi90", {"level": 0.9}, quantiles({0.05: "y_lo90", 0.95: "y_hi90"})),
        (
            "Point Forecast,Lo 80,Hi 80,Lo 95,Hi 95",
            {"mean": "Point Forecast"},
            quantiles({0.025: "Lo 95", 0.1: "Lo 80", 0.9: "Hi 80", 0.975: "Hi 95"}),
        ),
        (TWO, {"mean": "y_pred_rf"}, {"mean": "y_pred_rf", "std": "y_std_rf"}),
        (TWO, {"std": "y_std_rf"}, {"mean": "y_pred_rf", "std": "y_std_rf"}),
        ("x,y_mean,y_std", {}, {"mean": "y_mean", "std": "y_std"}),
        ("y_pred,y_var", {}, {"mean": "y_pred", "variance": "y_var"}),
        ("y_pred", {}, {"mean": "y_pred", "recalibrate": "conformal"}),
        ("logS,logS_unc", {"variance": "logS_unc"}, {"mean": "logS", "variance": "logS_unc"}),
        ("a,b", {"mean": "a", "std": "b", "samples": []}, {"mean": "a", "std": "b"}),
        ("a,b", {"lower": "a", "upper": "b", "level": 0.8}, interval("a", "b")),
        (".pred_lower,.pred_upper", {"level": 0.8}, interval(".pred_lower", ".pred_upper")),
        (
            "mean,mean_se,mean_ci_lower,mean_ci_upper,obs_ci_lower,obs_ci_upper",
            {"level": 0.8},
            interval("obs_ci_lower", "obs_ci_upper"),
        ),
    ],
)
def test_layouts(table, header, options, keys):
    config = suggest_config(table(header), "y", **options)
    assert list(config["datasets"]) == ["lab"]
    assert list(config["models"].values()) == [{"kind": "predictions", **keys}]
    load_config(config)


def test_each_nixtla_model_is_found(table):
    models = suggest_config(table("ETS,ETS-lo-90,ETS-hi-90,GPT-q-10,GPT-q-90"), "y")["models"]
    assert models["ETS"]["quantiles"] == {0.05: "ETS-lo-90", 0.95: "ETS-hi-90"}
    assert models["GPT"]["quantiles"] == {0.1: "GPT-q-10", 0.9: "GPT-q-90"}


@pytest.mark.parametrize(
    ("header", "options", "words"),
    [
        ("yhat,yhat_lower,yhat_upper", {}, "--level"),
        ("yhat_lower,yhat_upper", {"level": 90}, "write 0.9"),
        ("mean,mean_ci_lower,mean_ci_upper", {"level": 0.9}, "obs_ci_lower"),
        ("pred,y_unc", {}, "--variance y_unc or --std y_unc"),
        ("y_pred,y_err", {}, "--variance y_err or --std y_err"),
        ("m,spread", {"mean": "m"}, "--std spread"),
        ("y_pred,y_std,other", {"mean": "other"}, "--std y_std"),
        ("y_pred,ci_low,ci_high", {}, "ci_low and ci_high"),
        ("lower_5,upper_95", {}, "lower_5 and upper_95"),
        ("x", {"level": 0.9}, "no interval"),
        ("lower_80,upper_80", {"level": 0.9}, "no interval of that level"),
        ("y_pred,y_std", {"where": {"a": "1"}}, "--truth"),
        ("a,b", {"std": "b"}, "--mean"),
        ("a,b", {"lower": "a"}, "--upper"),
        ("a,b", {"decimal": ";"}, "--decimal"),
        ("output_type,output_type_id,value", {}, "--truth"),
    ],
)
def test_what_a_file_cannot_tell_is_asked(table, header, options, words):
    with pytest.raises(InputError, match=words):
        suggest_config(table(header), "y", **options)


@pytest.mark.parametrize(("rows", "kind"), [(5000, "gp"), (5001, "quantile")])
def test_a_file_without_predictions_gets_a_model(table, rows, kind):
    config = suggest_config(table("p1,p2,y_std", rows), "y")
    assert list(config["models"].values()) == [{"kind": kind}]
    assert "No predictions were found" in config["notes"]
    assert config["datasets"]["lab"]["noise"] == {"std": "y_std"}


def test_the_starter_loads_as_written_whatever_the_names(table, write, tmp_path):
    names = ["NO", "010", "null", "a: b", "#1", "[x]", "it's", "温度", "*"]
    text = starter_text(table(",".join(names)), "y", tmp_path / "configs")
    assert "path: ../lab.csv" in text
    dataset = load_dataset("lab", load_config(write(text, "configs/lab.yaml")))
    assert [feature.name for feature in dataset.training.observations.features] == names


def test_a_hub_starter(real_data, write, tmp_path):
    hub = real_data / "flu_hub"
    text = starter_text(
        hub / "model-output/FS-base", "observation", tmp_path, truth=hub / "truth.csv"
    )
    dataset = load_dataset("truth", load_config(write(text, "hub.yaml")))
    assert len(dataset.given["FS-base"].observations) == 32


@pytest.mark.parametrize(
    ("header", "means"),
    [
        ("gp_mean,gp_std,rf_mean,rf_std", {"gp": "gp_mean", "rf": "rf_mean"}),
        (TWO, {"predictions": "y_pred", "rf": "y_pred_rf"}),
    ],
)
def test_each_labelled_model_is_found(table, header, means):
    config = suggest_config(table(header), "y")
    assert {name: model["mean"] for name, model in config["models"].items()} == means
    assert all("std" in model for model in config["models"].values())
    assert "notes" not in config


def test_only_values_tell_an_unknown_label_from_an_input(write):
    def suggest(centre, **options):
        frame = pd.DataFrame({"y": np.arange(9), "x": 1, "jan_mean": centre, "jan_std": 1})
        return suggest_config(write(frame.to_csv(index=False)), "y", **options)["models"]

    assert list(suggest(300 + np.arange(9))) == ["gp"]
    assert list(suggest(np.arange(9) + 0.5, features=["x"])) == ["gp"]
    with pytest.raises(InputError, match="jan_mean and jan_std may be predictions"):
        suggest(np.arange(9) + 0.5)


@pytest.mark.parametrize("errors", [[1, -2, 3], [1, 2, 3]])
def test_residuals_are_no_error_bars_and_made_intervals_are_declared(write, errors):
    frame = pd.DataFrame({"y": [1, -2, 3], "y_pred": 0, "error": errors})
    config = suggest_config(write(frame.to_csv(index=False)), "y")
    assert "No error bars were given for y_pred" in config["notes"]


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
    given = load_dataset("lab", load_config(suggest_config(path, "observed"))).given["lab"]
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
    assert len(load_dataset("truth", load_config(config)).given["team"].observations) == 3
    with pytest.raises(InputError, match="--truth"):
        suggest_config(tmp_path / "team", "value")


def test_a_point_forecast_beside_its_interval_is_no_second_model(write):
    y = np.arange(9)
    frame = pd.DataFrame({"y": y, "Point Forecast": y, "Lo 80": y - 1, "Hi 80": y + 1})
    config = suggest_config(write(frame.to_csv(index=False)), "y")
    assert (list(config["models"]), "notes" in config) == (["predictions"], False)


def test_stacked_models_are_not_pooled(write):
    def table(second_starts_at):
        starts = {"a": 0, "b": second_starts_at}
        rows = (f"{name},{start + n},{n},1\n" for name, start in starts.items() for n in range(9))
        return write("model,y,y_pred,y_std\n" + "".join(rows))

    with pytest.raises(InputError, match="stacks the predictions of a and b"):
        suggest_config(table(0), "y")
    # Models of car, say, whose rows are of different measurements.
    assert list(suggest_config(table(20), "y")["models"]) == ["predictions"]
