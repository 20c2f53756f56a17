import numpy as np
import pytest

import reportgen
from reportgen.corrections.conformal import Conformal, conformal_rank
from reportgen.forecasts import NormalForecast, QuantileForecast
from reportgen.forecasts.levels import LevelPair
from reportgen.forecasts.scores import covered


def point(rows):
    return NormalForecast(np.zeros(rows), np.zeros(rows))


@pytest.mark.parametrize(
    ("rows", "level", "rank"),
    [(9, 0.9, 9), (19, 0.9, 18), (99, 0.9, 90), (24, 0.8, 20), (99, 0.55, 55)],
)
def test_ranks_are_exact(rows, level, rank):
    assert conformal_rank(rows, level) == rank


def test_too_few_rows_are_refused_with_the_number_needed():
    with pytest.raises(reportgen.InputError, match="9 rows are needed"):
        Conformal.learn(np.arange(3.0), point(3), [0.05, 0.95])


def test_the_margin_is_the_ranked_error():
    errors = np.arange(1.0, 20) * (-1) ** np.arange(19)
    assert Conformal.learn(errors, point(19), [0.05, 0.95]).offsets.tolist() == [-18, 18]


@pytest.mark.parametrize("rows", [19, 99])
def test_coverage_holds_on_average_for_skewed_errors(rows):
    rng = np.random.default_rng(0)

    def narrow(count):
        return QuantileForecast(np.array([0.05, 0.95]), np.tile([0.9, 1.1], (count, 1)))

    held = []
    for _ in range(600):
        correction = Conformal.learn(rng.exponential(size=rows), narrow(rows), [])
        fresh = correction.apply(narrow(200), ())
        held.append(covered(rng.exponential(size=200), fresh, LevelPair(0.05, 0.95)).mean())
    assert np.mean(held) == pytest.approx(0.9, abs=0.008)
