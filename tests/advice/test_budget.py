import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from reportgen.advice import remedies
from reportgen.advice.remedies import corrections_for
from reportgen.analysis.diagnosis import evaluate as diagnose
from reportgen.config.model_base import ModelBase
from reportgen.models.fitting import Fitting
from reportgen.readers.arrays import predictions_from_arrays
from tests.support import evaluate, wave

SKEWED = wave(120, noise=0.12).with_columns(y=(2 * pl.col("y")).exp())
SOUND = wave(60).with_columns(y=pl.col("y") + 2)


@pytest.fixture
def operations(monkeypatch):
    """Of each distinct model that is fitted, the user's own first."""
    counted, start = {}, Fitting.start

    def counting(fitting, config):
        counted[config.model_dump_json()] = fitting.cost(config)
        return start(fitting, config)

    monkeypatch.setattr(Fitting, "start", counting)
    return counted


@pytest.mark.parametrize(("table", "has_fault", "times"), [(SKEWED, True, 3), (SOUND, False, 1)])
def test_refits_keep_to_their_budget(table, has_fault, times, operations, monkeypatch):
    def spent(least_budget):
        operations.clear()
        monkeypatch.setattr(remedies, "LEAST_BUDGET", least_budget)
        evaluation = evaluate(table, {"kind": "gp"}, {"folds": 3}, bounds=[0, 20])
        assert (evaluation.status in ("warn", "fail")) == has_fault
        own, *refits = operations.values()
        return sum(refits) / own, any("To save time" in note for note in evaluation.notes)

    (limited, names_skipped), (unlimited, names_more) = spent(0), spent(1e15)
    assert 0 < limited <= 1.001 * times < unlimited
    assert (names_skipped, names_more) == (has_fault, False)


@pytest.mark.parametrize(("slope", "tried"), [(0, []), (0.4, ["adaptive"])])
def test_given_predictions_without_a_fault_get_a_trial_only_on_a_hint(slope, tried):
    x = np.linspace(-1, 1, 100)
    errors = np.resize(np.outer([-1, 1], stats.halfnorm.ppf([0.1, 0.7, 0.3, 0.9, 0.5])).T, 100)
    given = predictions_from_arrays(errors * 1.05 * np.exp(slope * x), mean=0, std=1, features=x)
    diagnosis = diagnose(given)
    assert not diagnosis.fired
    assert [one.id for one in corrections_for(ModelBase(), diagnosis, given)] == tried


@pytest.mark.parametrize(
    ("shift", "stretch", "tried"), [(0, 3, {"scale-by-series"}), (3, 1, {"shift-scale-by-series"})]
)
def test_one_series_that_is_only_too_narrow_needs_one_trial(shift, stretch, tried):
    series, z = np.arange(300) % 5, np.random.default_rng(3).normal(size=300)
    observed = np.where(series == 0, shift + stretch * z, z)
    evaluation = reportgen.assess(observed, mean=0, std=1, series=series)
    shown = {action.id for action in evaluation.actions + evaluation.rejected_actions}
    assert shown > tried if shift else shown == tried
