"""Every correction, on every form of forecast, through the same assertions."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy import stats

from reportgen import Correction
from reportgen.config.model_base import DEFAULT_LEVELS, ModelBase, Recalibration
from reportgen.corrections import cross_correct, learn
from reportgen.corrections.methods import METHODS
from reportgen.forecasts import scores
from reportgen.readers.arrays import FORECAST_KEYWORDS, predictions_from_arrays

# Each gives measurements whose errors are twice as large as the forecast states.
FORMS = {
    "normal": lambda rng, m, s: {"observed": rng.normal(m, 2 * s), "mean": m, "std": s},
    "bounded": lambda rng, m, s: {
        "observed": np.clip(rng.normal(m, 2 * s), 3, 17),
        "mean": m,
        "std": s,
        "bounds": (3, 17),
    },
    "quantiles": lambda rng, m, s: {
        "observed": rng.normal(m, 2 * s),
        "quantiles": {level: stats.norm.ppf(level, m, s) for level in DEFAULT_LEVELS},
    },
    "samples": lambda rng, m, s: {
        "observed": rng.normal(m, 2 * s),
        "samples": rng.normal(m, s, (39, len(m))).T,
    },
    "t": lambda rng, m, s: {
        "observed": m + 2 * s * rng.standard_t(5, len(m)),
        "distribution": stats.t(5, m, s),
    },
    "log-normal": lambda rng, m, s: {
        "observed": m * np.exp(rng.normal(0, s / 5)),
        "distribution": stats.lognorm(s / 10, scale=m),
    },
    "counts": lambda rng, m, s: {
        "observed": rng.negative_binomial(5 * m / 3, 0.25),
        "distribution": stats.poisson(5 * m),
    },
}
LEARNING = [name for name, method in METHODS.items() if method.needs_rows]
every_form = pytest.mark.parametrize("form", FORMS)


def simulated(form, rows, seed):
    rng = np.random.default_rng(seed)
    case = FORMS[form](rng, rng.uniform(5, 15, rows), rng.uniform(0.8, 1.2, rows))
    return case | {"features": {"kind": rng.choice(["a", "b"], rows)}}


def test_every_value_of_recalibrate_has_a_method():
    assert set(METHODS) == set(get_args(Recalibration))


@every_form
@pytest.mark.parametrize("method", METHODS)
def test_it_mends_fresh_rows_and_survives_a_file(method, form, tmp_path):
    seen, new = predictions_from_arrays(**simulated(form, 600, 0)), simulated(form, 2000, 1)
    correction = learn(ModelBase(recalibrate=method), seen.observations, seen.forecast)
    correction.save(tmp_path / "fix.json")
    loaded = Correction.load(tmp_path / "fix.json")
    assert loaded == correction

    keywords = {key: new[key] for key in (*FORECAST_KEYWORDS, "features") if key in new}
    forecast, observed = loaded.apply(**keywords), new["observed"]
    quantiles = np.array([forecast.quantile(level) for level in DEFAULT_LEVELS])
    low, high = new.get("bounds", (-np.inf, np.inf))
    assert (np.diff(quantiles, axis=0) >= 0).all()
    assert low <= quantiles.min() <= quantiles.max() <= high
    if method in LEARNING:
        held = np.mean((quantiles[0] <= observed) & (observed <= quantiles[-1]))
        assert held == pytest.approx(0.9, abs=0.04)
        before = predictions_from_arrays(**new).forecast
        losses = [scores.wis(observed, one, DEFAULT_LEVELS).mean() for one in (before, forecast)]
        assert losses[1] < 0.95 * losses[0]


@every_form
@pytest.mark.parametrize("method", LEARNING)
def test_no_row_teaches_its_own_correction(method, form):
    seen = predictions_from_arrays(**simulated(form, 80, 2))
    observed = seen.observations.observed.copy()
    observed[7] = 13 if observed[7] < 10 else 6
    changed = replace(seen, observations=replace(seen.observations, observed=observed))
    first, second = (
        cross_correct(ModelBase(recalibrate=method), one, 0).forecast for one in (seen, changed)
    )
    for level in (0.05, 0.5, 0.95):
        assert first.quantile(level)[7] == pytest.approx(second.quantile(level)[7], rel=1e-9)


@pytest.mark.parametrize("method", LEARNING)
def test_with_an_order_only_the_past_teaches(method):
    case = simulated("normal", 200, 3) | {"order": np.arange(200)}
    later = case | {"observed": case["observed"] + 30 * (np.arange(200) >= 120)}
    first, second = (
        cross_correct(ModelBase(recalibrate=method), predictions_from_arrays(**one), 0)
        for one in (case, later)
    )
    assert first.dropped[0].rows == list(range(30))
    early = first.observations.rows <= 120
    ends = first.forecast.quantile(0.95), second.forecast.quantile(0.95)
    assert ends[0][early] == pytest.approx(ends[1][early])
    assert ends[1][-1] > ends[0][-1] + 10


@pytest.mark.parametrize("method", LEARNING)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_does_not_matter(method, unit):
    case = simulated("normal", 100, 4)
    scaled = case | {key: case[key] * unit for key in ("observed", "mean", "std")}
    first, second = (
        cross_correct(ModelBase(recalibrate=method), predictions_from_arrays(**one), 0).forecast
        for one in (case, scaled)
    )
    assert second.quantile(0.9) / unit == pytest.approx(first.quantile(0.9), rel=1e-6)
