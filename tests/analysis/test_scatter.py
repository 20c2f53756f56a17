"""Many short series that are each a little wrong."""

import numpy as np
import pytest

import reportgen
from benchmarks.panels import as_panel, each_its_own, random_walk, right
from benchmarks.scenarios import as_quantiles
from benchmarks.short_panels import SHORT_PANELS
from benchmarks.verdicts import diagnoses, passes_and_alarms
from tests.analysis.test_rates import is_within
from tests.support import finding

TRIALS = 20


def scatter_in(case):
    [diagnosis] = diagnoses(lambda rng, rows: case, None, 1)
    return diagnosis.finding("series").scatter


@pytest.mark.parametrize("name", SHORT_PANELS)
def test_each_kind_of_panel_gets_its_status(name):
    passes, alarms = passes_and_alarms(name, TRIALS, seed=1)
    assert is_within(passes, TRIALS, *SHORT_PANELS[name].passes)
    assert is_within(alarms, TRIALS, *SHORT_PANELS[name].alarms)


@pytest.mark.parametrize("wrap", [lambda scenario: scenario, as_quantiles])
@pytest.mark.parametrize(("aspect", "amount"), [("offset", 0.6), ("size", 0.35)])
def test_the_scatter_is_measured(wrap, aspect, amount):
    scenario = wrap(lambda rng, rows: each_its_own(rng, 12, 1500, **{aspect: amount}))
    scatter = scatter_in(scenario(np.random.default_rng(0), None))
    assert scatter == (aspect, pytest.approx(amount, rel=0.2), True)


def test_offsets_that_last_are_a_fault_and_get_a_shift():
    evaluation = reportgen.assess(**each_its_own(np.random.default_rng(0), 6, 400, offset=0.8))
    assert (evaluation.status, finding(evaluation, "series").regions) == ("warn", [])
    assert "too high for some series and too low for others" in evaluation.headline
    assert evaluation.actions[0].changes["recalibrate"] == "shift-scale"
    assert evaluation.actions[0].gain > 0.1


@pytest.mark.parametrize(("change", "step"), [({}, "more dates"), ({"order": None}, "`order`")])
def test_offsets_that_may_pass_leave_it_open(change, step):
    case = each_its_own(np.random.default_rng(0), 3, 300, offset=0.5)
    evaluation = reportgen.assess(**case | change)
    assert (evaluation.status, evaluation.rows_to_settle) == ("inconclusive", None)
    assert "each series" in evaluation.headline
    assert step in evaluation.next_step


def test_what_forecasts_of_one_origin_share_is_no_fault():
    case = each_its_own(np.random.default_rng(0), 8, 500, offset=0.7)
    assert scatter_in(case).is_proven
    assert scatter_in(case | {"horizon": case["order"] + 1}) is None


def test_many_series_with_overlapping_horizons_pass():
    assert scatter_in(random_walk(np.random.default_rng(0), 10, 12, 1500)) is None


def test_series_may_start_and_end_at_any_step_and_rows_come_in_any_order():
    rng = np.random.default_rng(0)
    case = each_its_own(rng, 10, 500, offset=0.7)
    case["order"] = case["order"] + np.tile(rng.integers(40, size=500), 10)
    kept = np.flatnonzero(np.arange(5000) < np.tile(rng.integers(3000, 6000, 500), 10))
    first, second = (
        scatter_in({key: np.asarray(values)[rows] for key, values in case.items()})
        for rows in (kept, rng.permutation(kept))
    )
    assert first == ("offset", pytest.approx(0.7, rel=0.15), True)
    assert second == ("offset", pytest.approx(first.amount), True)


def test_one_step_shows_no_scatter():
    assert scatter_in(right(np.random.default_rng(0), 1, 200)) is None


def test_errors_that_never_change_do_not_pass():
    rng = np.random.default_rng(0)
    case = as_panel(rng, np.tile(rng.normal(size=300), (5, 1)))
    assert reportgen.assess(**case).status != "pass"
