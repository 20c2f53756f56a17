import numpy as np
import polars as pl
import pytest

import reportgen
from benchmarks.rankings import FORMS, lists_any, perfect
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.suspects import find_suspects, look_again_table
from reportgen.config.thresholds import Thresholds
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import GIVEN, bell, evaluate, forecasts


@pytest.mark.parametrize("form", FORMS)
def test_a_perfect_model_seldom_lists_anything(form):
    rng = np.random.default_rng(0)
    assert np.mean([lists_any(perfect(rng, 100, form, replicates=2)) for _ in range(60)]) <= 0.07


@pytest.mark.parametrize("form", ["normal", "quantiles", "50 members"])
@pytest.mark.parametrize("stretch", [1, 3])
def test_only_the_slip_is_listed_even_by_an_overconfident_model(form, stretch):
    predictions = perfect(np.random.default_rng(0), 100, form, stretch, slip=12)
    assert [miss.row for miss in find_suspects(predictions, True).misses] == [0]


def test_a_biased_model_lists_nothing():
    assert reportgen.assess(bell(100, mean=6), mean=0, std=1).look_again is None


def test_a_value_at_a_limit_that_the_forecast_passes_is_no_miss():
    mean = np.r_[-20, np.full(49, 10.0)]
    observed = np.maximum(mean + bell(50), 0)
    assert reportgen.assess(observed, mean=mean, std=1).look_again.misses[0].row == 0
    assert reportgen.assess(observed, mean=mean, std=1, bounds=(0, None)).look_again is None


def test_replicates_can_disagree_well_inside_wide_error_bars():
    x = np.repeat(np.arange(30.0) + 0.125, 2)
    observed = x + np.repeat(bell(30), 2) + bell(60, std=0.05)
    observed[7] += 1
    predictions = predictions_from_arrays(observed, mean=x, std=1, features={"x": x})
    listed = reportgen.assess(observed, mean=x, std=1, features={"x": x}).look_again
    assert ([d.rows for d in listed.disagreements], listed.misses) == ([[6, 7]], [])
    table = look_again_table(listed, Evidence(predictions, Thresholds()))
    assert table.select("row", "x", "measured").rows() == [
        (row, "3.125", observed[row]) for row in (6, 7)
    ]


def test_a_miss_is_named_by_its_id_and_its_settings_stay_out_of_the_results():
    table = forecasts(60).with_columns(sample=pl.format("S{}", pl.int_range(60)))
    table[9, "y"], table[9, "x"] = table["mean"][9] + 10, 4.321987
    evaluation = evaluate(table, GIVEN, id="sample", features=["x"])
    [miss] = evaluation.look_again.misses
    assert (miss.id, miss.z, miss.expected) == ("S9", pytest.approx(10), table["mean"][9])
    assert "4.321987" not in evaluation.model_dump_json()
