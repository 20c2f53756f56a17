import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.data.loading import load_dataset
from reportgen.data.starter import starter_text, suggest_config


@pytest.fixture
def table(write):
    def table(header, rows=8):
        names = ["y", *header.split(",")]
        values = np.random.default_rng(0).uniform(size=(rows, len(names)))
        return write(pd.DataFrame(values, columns=names).to_csv(index=False))

    return table


def interval(lower, upper):
    return {"interval": {"lower": lower, "upper": upper, "level": 0.8}}


@pytest.mark.parametrize(
    ("header", "options", "keys"),
    [
        ("mean,0.1,0.9", {}, {"quantiles": {0.1: "0.1", 0.9: "0.9"}}),
        ("p10,p50,p90", {}, {"quantiles": {0.1: "p10", 0.5: "p50", 0.9: "p90"}}),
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
