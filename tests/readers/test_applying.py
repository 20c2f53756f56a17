"""Which rows of a file `apply` corrects."""

import polars as pl

import reportgen
from reportgen.applying import apply_to_file
from tests.support import GIVEN, config_for, forecasts


def test_the_rows_of_other_models_are_left_empty(tmp_path, write):
    table = pl.DataFrame(forecasts(200)).with_columns(team=pl.Series(["a", "b"] * 100))
    reportgen.run(config_for(table, GIVEN | {"by": "team"}), tmp_path / "report", ["json"], jobs=1)
    new = write("team,mean,std\na,1,1\nb,1,1\na,1,1\n")
    apply_to_file(tmp_path / "report/corrections/d--a.json", new, tmp_path / "out.csv")
    corrected = pl.read_csv(tmp_path / "out.csv")["q0.5_calibrated"]
    assert corrected.is_not_null().to_list() == [True, False, True]
