"""What every kind of model must do, alone and with a transform or a correction."""

import numpy as np
import pytest
from pydantic import TypeAdapter

from reportgen.config.schema import ModelConfig
from reportgen.models.catalogue import KINDS, build_learner, changed, fit_cost, kind_of, refits_for
from reportgen.models.external.frames import FrameLayout
from reportgen.models.kinds.base import Shape
from reportgen.models.learner import predict_rows
from reportgen.rows.observations import Feature, Observations
from tests.support import evaluate, wave

ENTRIES = {
    "gp": {"kind": "gp"},
    "quantile": {"kind": "quantile"},
    "estimator": {"kind": "estimator", "class": "sklearn.linear_model.BayesianRidge"},
}
FAULTS = {"over-confident", "under-confident", "over-predicting", "uneven", "crossing"}
WRAPPINGS = [
    {},
    *({"transform": name} for name in ("log", "root", "arcsine")),
    *({"recalibrate": name} for name in ("shift-scale", "adaptive", "conformal")),
    {"transform": "log", "recalibrate": "scale"},
]


def parsed(entry):
    return TypeAdapter(ModelConfig).validate_python(entry)


def yields(rows, seed):
    """From 0 to 100, with some zeros."""
    rng = np.random.default_rng(seed)
    x, base = rng.uniform(0, 1, rows), rng.integers(0, 2, rows)
    y = np.clip(4 + 40 * x + 10 * base + rng.normal(0, 7, rows), 0, 100)
    y[0] = 0
    features = Feature("x", x), Feature("base", base.astype(float), ("a", "b"))
    return Observations(y, np.arange(rows), features, bounds=(0, 100))


def learner_of(config, rows):
    return build_learner(config, rows, FrameLayout({}), is_forward=False)


@pytest.mark.parametrize("wrapping", WRAPPINGS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_about_their_share_and_each_row_stands_alone(kind, wrapping):
    train, test = yields(150, seed=0), yields(1000, seed=1)
    learner = learner_of(parsed(ENTRIES[kind] | wrapping), train)
    forecast = predict_rows(learner, train, test, seed=0)
    low, high = forecast.quantile(0.1), forecast.quantile(0.9)
    assert np.mean((low <= test.observed) & (test.observed <= high)) == pytest.approx(0.8, abs=0.12)
    assert np.corrcoef(forecast.centre, test.observed)[0, 1] > 0.8
    again = predict_rows(learner, train, test.take(slice(3)), seed=0)
    assert again.quantile(0.9) == pytest.approx(high[:3])
    if "transform" in wrapping:
        assert forecast.quantile(0.05).min() >= 0


@pytest.mark.parametrize("kind", KINDS)
def test_each_remedy_is_a_valid_entry_that_can_be_fitted(kind):
    config, rows = parsed(ENTRIES[kind]), yields(40, seed=0)
    refits = list(refits_for(config, FAULTS, rows))
    assert len({refit.id for refit in refits}) == len(refits) > 3
    for _, _, changes in refits:
        pasted = parsed(changes if "kind" in changes else ENTRIES[kind] | changes)
        assert pasted == changed(config, changes) != config
        assert predict_rows(learner_of(pasted, rows), rows, rows, seed=0).is_finite()


@pytest.mark.parametrize("kind", KINDS)
def test_it_has_a_name_and_a_cost_that_grows(kind):
    config = parsed(ENTRIES[kind])
    assert kind_of(config).description()[0].isupper()
    assert 0 < fit_cost(config, Shape(50, 2, 2, 1)) < fit_cost(config, Shape(500, 2, 2, 1))


@pytest.mark.parametrize("recalibrate", ["adaptive", "noise", "conformal"])
def test_a_correction_is_learnt_from_the_past_in_forward_validation(recalibrate):
    table = wave(150).with_columns(step=np.arange(150) // 30)
    model = {"kind": "gp", "recalibrate": recalibrate}
    judged = evaluate(table, model, {"method": "forward"}, order="step")
    assert judged.metrics["coverage_90"] == pytest.approx(0.9, abs=0.08)
