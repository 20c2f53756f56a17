import numpy as np
import polars as pl

import reportgen
from tests.support import GIVEN, bell, config_for


def test_a_stand_in_for_a_missing_feature_is_never_shown_as_data(tmp_path):
    x, z = np.linspace(0, 1, 300), bell(300)
    is_gap = np.arange(300) % 10 == 0
    z[0] = 40
    mean = 10 * np.sin(np.arange(300))
    table = pl.DataFrame(
        {"x": np.where(is_gap, np.nan, x), "y": mean + z * (0.3 + 2 * x), "mean": mean, "std": 1.0}
    )
    model = GIVEN | {"recalibrate": "scale", "recalibrate_by": "x"}
    report = reportgen.run(config_for(table, model, features=["x"]), tmp_path, ["json"], jobs=1)

    [written] = map(pl.read_csv, (tmp_path / "predictions").iterdir())
    assert written["x"].is_null().to_list() == is_gap.tolist()
    [listed] = map(pl.read_csv, (tmp_path / "tables").glob("*look-again*"))
    assert not listed["x"][0]
    [axes] = report.evaluations[0].figure("errors-by-feature").axes
    clouds = [len(line.get_xdata()) for line in axes.lines if len(line.get_xdata()) > 20]
    assert sum(clouds) == 270
