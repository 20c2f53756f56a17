import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from reportgen.advice.calibrated import Calibration
from reportgen.advice.candidates import acquisitions, rank_candidates
from reportgen.analysis.evidence import Evidence
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import NormalForecast, QuantileForecast
from reportgen.readers.arrays import predictions_from_arrays
from reportgen.rows.dataset import Candidates
from tests.support import bell, config_for, wave

FORECAST = NormalForecast(np.array([0.0, 1.0, 4.0]), np.array([1.0, 2.0, 0.5]))


@pytest.mark.parametrize("sign", [1, -1])
def test_rules_match_numerical_integration(sign):
    rules = acquisitions(FORECAST, 2.0, sign)
    for row, law in enumerate(map(stats.norm, FORECAST.mean, FORECAST.std)):
        side = {"lb" if sign > 0 else "ub": 2.0}
        assert rules["ei"][0][row] == pytest.approx(
            law.expect(lambda y: sign * (y - 2), **side), rel=1e-4
        )
        assert rules["pi"][0][row] == pytest.approx(law.sf(2) if sign > 0 else law.cdf(2))
    assert rules["ucb"][0] == pytest.approx(FORECAST.mean + 2 * sign * FORECAST.std)


def test_quantiles_of_a_normal_give_its_rules():
    exact = acquisitions(FORECAST, 2.0, 1)
    for rule, (values, _) in acquisitions(
        QuantileForecast.of(FORECAST, [0.1, 0.5, 0.9]), 2.0, 1
    ).items():
        assert values == pytest.approx(exact[rule][0], abs=0.005)


def test_hopeless_candidates_still_rank():
    merit = acquisitions(NormalForecast(np.array([-90.0, -60.0]), np.ones(2)), 0.0, 1)["ei"][1]
    assert merit[0] < merit[1]


@pytest.mark.parametrize(("goal", "best"), [("maximize", 1.6), ("minimize", 4.7)])
def test_candidates_are_ranked_towards_the_goal(tmp_path, goal, best):
    candidates = pl.DataFrame({"x": [0.2, 1.6, 3.1, 4.7]})
    config = config_for(wave(), {"kind": "gp"}, candidates=candidates, goal=goal)
    evaluation = reportgen.run(config, tmp_path, ["json"], jobs=1).evaluations[0]
    ranked = pl.read_csv(tmp_path / "candidates" / "d--m.csv")
    assert ranked["x"][0] == best
    factors = ranked["std_calibrated"] / ranked["std"]
    assert factors.to_numpy() == pytest.approx(evaluation.metrics["scale_factor"])
    assert "does not change the next experiment" in evaluation.optimisation


def test_calibration_can_change_the_next_experiment():
    # A safe small gain, or a long shot that pays only if the error bars are three times too narrow.
    held_out = Evidence(predictions_from_arrays(bell(100, std=3), mean=0, std=1), Thresholds())
    forecast = NormalForecast(np.array([0.2, -1.0]), np.array([0.01, 1.0]))
    ranking = rank_candidates(
        Candidates(np.array([2, 3]), ()), forecast, Calibration(held_out), 0.0, 1
    )
    assert "changes the next experiment" in ranking.message
    assert "row 3 instead of row 2" in ranking.message
