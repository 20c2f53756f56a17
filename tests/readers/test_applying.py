"""Which rows of a file `apply` corrects."""

import polars as pl

import reportgen
from reportgen.applying import apply_to_file
from tests.support import GIVEN, config_for, forecasts


def test_a_row_must_meet_every_where_of_the_correction(tmp_path, write):
    table = pl.DataFrame(forecasts(200)).with_columns(site=pl.lit("a"), line=pl.lit("x"))
    config = config_for(table, GIVEN, where={"site": "a", "line": "x"})
    reportgen.run(config, tmp_path / "report", ["json"], jobs=1)
    new = write("site,line,mean,std\na,x,1,1\nb,x,1,1\na,z,1,1\n")
    apply_to_file(tmp_path / "report/corrections/d--m.json", new, tmp_path / "out.csv")
    corrected = pl.read_csv(tmp_path / "out.csv")["q0.5_calibrated"]
    assert corrected.is_not_null().to_list() == [True, False, False]
