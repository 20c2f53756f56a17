import hashlib
import random
import subprocess
import sys
from pathlib import Path

import jsonschema
import pandas as pd
import polars as pl
import pytest
import yaml

from reportgen import InputError
from reportgen.config.loading import input_files, load_config
from reportgen.config.schema import Config

LAB = """\
title: Screening
datasets:
  lab:
    path: data/lab.csv
    target: Yield
    features: [Temperature, Catalyst]
    noise: {variance: Noise}
models:
  matern:
    kind: gp
    kernel: matern52
  ridge:
    kind: estimator
    class: sklearn.linear_model.BayesianRidge
    params: {max_iter: 500}
  mine:
    kind: predictions
    interval: {lower: lo, upper: hi, level: 0.8}
validation: {folds: 10, seed: 0}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "lab.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "lab.yaml")

    return load


@pytest.fixture
def refusal(load):
    def refusal(text):
        with pytest.raises(InputError) as caught:
            load(text)
        return str(caught.value)

    return refusal


def mapping(dataset=None, model=None, **keys):
    return {
        "datasets": {"lab": {"path": "lab.csv", "target": "y", **(dataset or {})}},
        "models": {"m": {"kind": "gp", **(model or {})}},
        **keys,
    }


def test_a_file_knows_its_name_folder_digest_and_lines(load, tmp_path):
    loaded = load(LAB)
    assert (loaded.name, loaded.folder) == ("lab", tmp_path)
    assert loaded.sha256 == hashlib.sha256(LAB.encode()).hexdigest()
    assert loaded.place("models", "ridge", "class") == "lab.yaml, line 14"
    assert loaded.place("models", "matern", "max_rows") == "lab.yaml, line 9"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(load, encoding):
    assert load(LAB.replace("\n", "\r\n").encode(encoding)).config == load(LAB).config


def test_names_stay_as_written(load):
    names = ["NO", "010", "on", "1e-3", "1.10", "2026-01-02", "1:30", "None"]
    config = load(LAB.replace("Temperature, Catalyst", ", ".join(names))).config
    assert config.datasets["lab"].features == names


def test_params_get_real_types(load):
    params = "{a: 1e-3, b: 010, c: true, d: null, e: [1, 2.5], f: '3', g: sqrt, h: None, i: none}"
    got = load(LAB.replace("{max_iter: 500}", params)).config.models["ridge"].params
    assert (
        repr(list(got.values())) == "[0.001, 10, True, None, [1, 2.5], '3', 'sqrt', None, 'none']"
    )


def test_merged_keys_may_be_overridden(load):
    text = LAB.replace("  matern:", "  matern: &base").replace(
        "  ridge:", "  rough: {<<: *base, kernel: matern12}\n  ridge:"
    )
    assert load(text).config.models["rough"].kernel == "matern12"


def test_all_faults_come_at_once_with_line_and_nearest_name(refusal):
    text = LAB.replace("target:", "traget:").replace("matern52", "matren52")
    text = text.replace("kind: estimator", "kind: estimater").replace("0.8", "90")
    text = text.replace("folds: 10", "method: forward, repeats: 2") + "title: Again\n"
    expected = [
        (5, "Did you mean 'target'?"),
        (11, "Did you mean 'matern52'?"),
        (13, "Did you mean 'estimator'?"),
        (18, "write 0.9"),
        (19, "repeats"),
        (20, "line 1 and line 20"),
    ]
    for message, (line, words) in zip(refusal(text).splitlines(), expected, strict=True):
        assert message.startswith(f"lab.yaml, line {line}: ")
        assert words in message


GIVEN = {"kind": "predictions"}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (mapping({"features": ["x", "y"]}), "is the target"),
        (mapping({"features": ["x", "x"]}), "twice"),
        (mapping({"noise": {"std": "a", "variance": "b"}}), "either"),
        (mapping({"noise": {"sdt": "a"}}), "Did you mean 'std'"),
        (mapping({"encoding": "ansi-ish"}), "not an encoding"),
        (mapping({"path": "https://example.invalid/lab.csv"}), "only local files"),
        (mapping({"path": ["a.csv", "b.csv"]}), "a file"),
        (mapping({"test": "t.csv"}, GIVEN | {"mean": "m", "std": "s"}), "only fitted"),
        (mapping(model={"datasets": ["lba"]}), "(?s)no model runs.*Did you mean 'lab'"),
        (mapping(model={"method": "spline"}), "only to models of kind quantile"),
        (mapping(model={"levels": [0, 0.5]}), "strictly"),
        (mapping(model={"recalibrate": "sort"}), "gives none"),
        (mapping(model={"recalibrate_by": "x"}), "needs `recalibrate: scale`"),
        (
            mapping({"features": ["temp"]}, {"recalibrate": "scale", "recalibrate_by": "tmep"}),
            "Did you mean 'temp'",
        ),
        (mapping(model=GIVEN), "name columns"),
        (mapping(model=GIVEN | {"mean": "m"}), "conformal"),
        (mapping(model=GIVEN | {"std": "s"}), "needs `mean`"),
        (mapping(model=GIVEN | {"mean": "y", "std": "s"}), "is the target"),
        (mapping(model=GIVEN | {"mean": "m", "std": "s", "samples": ["a", "b"]}), "Keep one"),
        (mapping(model=GIVEN | {"quantiles": {10: "a", 90: "b"}}), "write 0.9"),
        (mapping(model=GIVEN | {"quantiles": {"0.1": "a", "0.10": "b"}}), "twice"),
        (mapping(model=GIVEN | {"quantiles": {0.1: "a", 0.9: "a"}}), "twice"),
        (mapping(validation={"method": "forward"}), "order"),
        (mapping(thresholds={"bias_warn": 0.5}), "bias_fail"),
        (mapping(thresholds={"skew": float("nan")}), "finite"),
    ],
)
def test_refusals(config, words):
    with pytest.raises(InputError, match=words):
        load_config(config)


def test_accepted_spellings():
    config = load_config(
        mapping({"path": Path("a.csv")}, {"levels": [0.9, 0.1, 0.1]}, validation={"folds": "loo"})
    ).config
    assert config.models["m"].levels == [0.1, 0.9]
    assert config.validation.method == "leave-one-out"
    ends = load_config(mapping(model=GIVEN | {"mean": "b", "quantiles": {1: "b", 0: "a"}})).config
    assert list(ends.models["m"].quantiles.items()) == [(0, "a"), (1, "b")]


def test_limits(refusal):
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
    )
    assert "aliases" in refusal(laughs)
    assert "aliases" in refusal("a: &a [*a]")
    assert "aliases" in refusal("a: &a {<<: *a}")
    assert "1 MB" in refusal(LAB + "#" * 10**6)
    assert "plain values" in refusal(LAB + "notes: !!python/name:builtins.print\n")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_the_digest_of_a_mapping_follows_its_frames(frame):
    def digest(middle):
        columns = {"y": [0.0] * 999 + [middle] + [0.0] * 999, "c": ["label"] * 1999}
        return load_config(mapping({"path": frame(columns)})).sha256

    assert digest(1.0) == digest(1.0) != digest(2.0)


def test_input_files_expand_hub_paths(load, tmp_path):
    (tmp_path / "team [a]").mkdir()
    forecasts = [tmp_path / "team [a]" / name for name in ("1.csv", "2.csv")]
    for file in forecasts:
        file.touch()
    hub = "  team: {kind: hub, path: 'team [a]/*.csv', join: {a: b}}\nvalidation"
    text = LAB.replace("validation", hub).replace("    target", "    test: t\\new.csv\n    target")
    assert input_files(load(text)) == [
        tmp_path / "data/lab.csv",
        tmp_path / "t/new.csv",
        *forecasts,
    ]


def test_the_json_schema_accepts_a_config():
    jsonschema.validate(yaml.safe_load(LAB), Config.model_json_schema())


def test_no_numerical_library_is_imported():
    code = "import sys, reportgen.config.loading; print({'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_damaged_config_loads_or_is_refused(load):
    rng = random.Random(0)
    scraps = [*"[]{}:,-?&*!|>'\"#%\t\n\0 ", ": {a: 1}", ": [1]", "null", "<<: ", "\\U9", "1e999"]
    for _ in range(200):
        text = LAB
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 12]) :]
        try:
            load(text)
        except InputError as error:
            assert str(error).startswith("lab.yaml")


def test_levels_that_would_be_ignored_are_refused():
    model = {"kind": "predictions", "quantiles": {0.1: "a", 0.9: "b"}, "recalibrate": "conformal"}
    datasets = {"d": {"path": "d.csv", "target": "y"}}
    with pytest.raises(InputError, match="keep their own levels"):
        load_config({"datasets": datasets, "models": {"m": model | {"levels": [0.05, 0.95]}}})
