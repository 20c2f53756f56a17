"""The saved correction, from Python and through `reportgen apply`."""

import json

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen import Correction, InputError
from reportgen.applying import apply_to_file
from tests.support import GIVEN, ROOT, bell, config_for, forecasts, wave

FROZEN = ROOT / "tests" / "stored" / "correction-1.json"


def saved(folder, table, model=GIVEN, **dataset):
    reportgen.run(config_for(table, model, **dataset), folder / "report", ["json"], jobs=1)
    return folder / "report" / "corrections" / "d--m.json"


def applied(correction, folder, text, separator=","):
    (folder / "new.csv").write_text(text, "utf-8")
    outcome = apply_to_file(correction, folder / "new.csv", folder / "out.csv")
    return pl.read_csv(folder / "out.csv", separator=separator), " ".join(outcome.notes)


@pytest.fixture(scope="module")
def by_kind(tmp_path_factory):
    kinds = np.tile(["a", "b", "c"], 300)
    y = bell(900) * np.select([kinds == "a", kinds == "b"], [0.4, 1], 2.5)
    table = pl.DataFrame({"kind": kinds, "y": y, "mean": 0.0, "std": 1.0})
    return saved(tmp_path_factory.mktemp("kinds"), table, features=["kind"])


def test_a_file_keeps_its_cells_and_gains_the_calibrated_ones(tmp_path):
    correction = saved(tmp_path, forecasts(2000, stretch=2, shift=3))
    text = "id,mean,std,note\n007,10.0,1,=cmd\n008,,1,x\n009,-2e1,1,\n"
    table, notes = applied(correction, tmp_path, text)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[1].startswith("007,10.0,1,'=cmd,")
    assert lines[3].startswith("009,-2e1,1,,")
    assert table["mean_calibrated"].to_list() == pytest.approx([13, None, -17], abs=0.02)
    assert table["q0.95_calibrated"][0] == pytest.approx(13 + 1.645 * 2, abs=0.03)
    assert "row 3" in notes


def test_decimal_commas_stay_decimal_commas(tmp_path):
    applied(saved(tmp_path, forecasts(500)), tmp_path, "mean;std\n1,5;0,25\n2,5;0,75\n", ";")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("1,5;0,25;1,5;0,25;")


def test_labels_are_matched_by_name_and_new_ones_are_named(by_kind, tmp_path):
    table, notes = applied(by_kind, tmp_path, "kind,mean,std\nc,0,1\nb,0,1\nz,0,1\n")
    assert table["std_calibrated"].to_list() == pytest.approx([2.5, 1, 1], rel=0.12)
    assert "'z'" in notes
    with pytest.warns(UserWarning, match="'z'"):
        forecast = Correction.load(by_kind).apply(mean=[0, 0, 0], std=1, features=table[["kind"]])
    assert forecast.std == pytest.approx(table["std_calibrated"].to_numpy())


def test_what_is_missing_or_of_another_form_is_named(by_kind, tmp_path):
    for text, column in (("mean,std\n0,1\n", "'kind'"), ("kind,mean\na,1\n", "'std'")):
        with pytest.raises(InputError, match=column):
            applied(by_kind, tmp_path, text)
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(InputError, match="'kind'"):
        Correction.load(by_kind).apply(mean=0, std=1)
    with pytest.raises(InputError, match="cannot correct quantiles"):
        Correction.load(by_kind).apply(lower=0, upper=1, level=0.9, features={"kind": ["a"]})


def test_an_input_is_never_overwritten(by_kind, tmp_path):
    (file := tmp_path / "new.csv").write_text("kind,mean,std\nc,0,1\n")
    with pytest.raises(InputError, match="overwrite"):
        apply_to_file(by_kind, file, tmp_path / ".." / tmp_path.name / "new.csv")
    assert file.read_text() == "kind,mean,std\nc,0,1\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format": 1', '"format": 2', "newer"),
        ('"format": 1,', "", "not a correction"),
        ('"method": "adaptive"', '"method": "os.system"', "damaged"),
        ('"overall": 0.5', '"overall": NaN', "damaged"),
        ('"overall": 0.5', '"overall": 1e4', "damaged"),
        ('["a", "b"]', '["a"]', "damaged"),
        ("[0, null]", "[9, 1]", "damaged"),
        ('"tails"', '"tales"', "damaged"),
        ("}\n", "", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(old, new, words, tmp_path):
    text = FROZEN.read_text()
    assert old in text
    (tmp_path / "fix.json").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=words):
        Correction.load(tmp_path / "fix.json")


def test_a_file_of_format_1_keeps_its_meaning(tmp_path):
    table, _ = applied(FROZEN, tmp_path, "solvent,mu,sd\nb,15,2\na,0,2\n")
    factor = np.exp(0.5 + 0.25 + 0.1)
    assert table["q0.95_calibrated"][0] == pytest.approx(15 + 0.2 * 2 + 2 * 2 * factor)
    assert table["q0.05_calibrated"].to_list() == pytest.approx([15.4 - 1.5 * 2 * factor, 0])


def test_a_right_model_gets_a_correction_that_changes_nothing():
    correction = reportgen.assess(bell(200), mean=0, std=1).correction
    forecast = correction.apply(mean=[3.0], std=[2.0])
    assert (correction.changes_nothing, forecast.mean[0], forecast.std[0]) == (True, 3, 2)


def test_only_one_models_rows_of_a_stacked_file_are_corrected(tmp_path):
    table = forecasts(300, stretch=2)
    stacked = pl.concat([table.with_columns(team=pl.lit(name)) for name in ("m", "n")])
    correction = saved(tmp_path, stacked, {"teams": GIVEN | {"by": "team"}})
    new, _ = applied(correction, tmp_path, "team,mean,std\nn,0,1\nm,0,1\n")
    assert new["std_calibrated"].to_list() == pytest.approx([None, 2], abs=0.05)


def test_a_transformed_models_own_correction_reads_its_quantiles(tmp_path):
    model = {"kind": "gp", "transform": "log", "recalibrate": "scale", "noise_floor": 0.9}
    correction = saved(tmp_path, wave(30, 0.1).with_columns(pl.col("y").exp()), model)
    names = json.loads(correction.read_text())["columns"]["model"]["quantiles"].values()
    new, _ = applied(correction, tmp_path, f"{','.join(names)}\n1,1.5,2.5,4,6,10,14\n")
    assert new["q0.5_calibrated"][0] == pytest.approx(4)
    assert 1.5 < new["q0.05_calibrated"][0] < new["q0.95_calibrated"][0] < 10
