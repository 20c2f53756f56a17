"""The rates that the manual gives, on few trials: enough to notice a check that has broken."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.scenarios import FAULTY, PERFECT
from benchmarks.targets import EARNED, GROWING, OVER_TIME
from benchmarks.verdicts import UNSETTLED, count, diagnoses, ever_fails, settled
from reportgen.analysis.checks import CHECKS

TRIALS = 60


def is_within(hits, trials, least=0.0, most=1.0):
    interval = stats.binomtest(hits, trials).proportion_ci(0.98)
    return interval.low <= most and interval.high >= least


def test_the_false_alarm_budget_is_five_percent():
    assert sum(entry.rate for entry in CHECKS) == pytest.approx(0.05)


@pytest.mark.parametrize("name", PERFECT)
def test_perfect_forecasts_seldom_raise_an_alarm(name):
    scenario, sizes = PERFECT[name]
    alarms = [bool(d.fired) for rows in sizes[:5:2] for d in diagnoses(scenario, rows, 30, seed=1)]
    assert is_within(sum(alarms), len(alarms), most=0.05)


@pytest.mark.parametrize("name", FAULTY)
def test_faults_are_named(name):
    scenario, rows, verdict, needed = FAULTY[name]
    named = sum(found.verdict == verdict for found in diagnoses(scenario, rows, TRIALS, seed=1))
    assert is_within(named, TRIALS, needed)


@pytest.mark.parametrize("name", EARNED | OVER_TIME)
def test_each_kind_of_case_gets_its_status(name):
    target = (EARNED | OVER_TIME)[name]
    assert is_within(count(target, TRIALS, seed=1), TRIALS, target.least, target.most)


@pytest.mark.parametrize("name", UNSETTLED)
def test_the_rows_that_are_asked_for_settle_it(name):
    outcomes = [is_settled for _, is_settled in settled(UNSETTLED[name], 40, seed=1)]
    assert len(outcomes) > 10
    assert is_within(sum(outcomes), len(outcomes), 0.85)


@pytest.mark.parametrize("name", GROWING)
def test_a_right_model_seldom_fails_however_often_it_is_judged(name):
    rng = np.random.default_rng(1)
    assert sum(ever_fails(*GROWING[name], rng) for _ in range(10)) <= 1
