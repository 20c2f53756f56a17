"""Whether the saved correction helps on fresh rows, by seeded simulation.

python -m benchmarks.advice [TRIALS [NAME...]]
"""

import sys
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

import reportgen
from benchmarks.scenarios import LEVELS, as_quantiles, count_ensemble, normal, setting, student
from reportgen.forecasts import scores
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.arrays import FORECAST_KEYWORDS, forecast_from_keywords

FRESH_ROWS = 4000


class Outcome(NamedTuple):
    action: str | None
    promised: float
    gain: float
    held: float


def crossing(rng, rows):
    """True quantiles, each with an error of its own."""
    case = as_quantiles(normal)(rng, rows)
    noisy = {level: q + rng.normal(0, 0.4, rows) for level, q in case["quantiles"].items()}
    return case | {"quantiles": noisy}


def multiplicative(rng, rows):
    """Noise of 20% of the value, under a constant sigma that is right on average."""
    features, *_ = setting(rng, rows)
    mean = np.exp(3 * features["x"])
    observed = mean * np.exp(0.2 * rng.normal(size=rows) - 0.02)
    return {"observed": observed, "mean": mean, "std": np.full(rows, 1.66), "features": features}


def noise_left_out(rng, rows):
    """The sigma of a posterior of the mean, for measurements with a noise of 0.5."""
    mean, std = rng.uniform(0, 10, rows), np.exp(rng.normal(-2, 0.6, rows))
    return {"observed": rng.normal(mean, np.hypot(std, 0.5)), "mean": mean, "std": std}


def skewed(rng, rows):
    return normal(rng, rows, draw=lambda rng, rows: rng.exponential(size=rows) - 1)


def unlike_series(rng, rows, shift=0.5, worst=1.0):
    """Ten series of scale 1 to 1,000. The errors of the first are `worst` times too large."""
    series = np.arange(rows) % 10
    scale = 10 ** (series / 3)
    z = shift + rng.normal(size=rows) * np.where(series == 0, worst, 1)
    case = {"observed": scale * (10 + z), "mean": 10 * scale, "std": scale}
    return case | {"series": series, "order": np.arange(rows) // 10}


def twice(scenario, rows, rng):
    return scenario(rng, rows), scenario(rng, FRESH_ROWS)


def over_time(stretch_at, rng):
    """200 rows, and the next 50, which are drawn many times over to measure them closely."""

    def rows_at(times):
        mean = rng.uniform(0, 10, len(times))
        return {"observed": rng.normal(mean, stretch_at(times)), "mean": mean, "std": 1.0}

    past = np.arange(200)
    return rows_at(past) | {"order": past}, rows_at(200 + np.arange(FRESH_ROWS) % 50)


def wandering(rng, shift=0.0, stretch=1.0, steps=200, series=1, ahead=50):
    """Errors with a correlation of 0.8 from step to step, and many ways in which they may go on."""
    ways, settling = FRESH_ROWS // (ahead * series), 50
    shocks = rng.normal(size=(ways, series, settling + steps + ahead))
    shocks[:, :, :-ahead] = shocks[0, :, :-ahead]
    z = shift + stretch * lfilter([0.6], [1, -0.8], shocks)[:, :, settling:]

    def rows_of(errors):
        _, labels, times = np.indices(errors.shape).reshape(3, -1)
        mean = rng.uniform(0, 10, errors.size)
        case = {"observed": mean + errors.ravel(), "mean": mean, "std": 1.0, "order": times}
        return case | ({"series": labels} if series > 1 else {})

    return rows_of(z[:1, :, :steps]), rows_of(z[:, :, steps:])


SCENARIOS = {
    "perfect": partial(twice, normal, 200),
    "perfect, 30 rows": partial(twice, normal, 30),
    "perfect quantiles": partial(twice, as_quantiles(normal), 100),
    "errors 1.2 times too large, 30 rows": partial(twice, partial(normal, stretch=1.2), 30),
    "over-confident": partial(twice, partial(normal, stretch=1.45), 200),
    "over-confident quantiles": partial(twice, as_quantiles(partial(normal, stretch=2)), 200),
    "under-confident": partial(twice, partial(normal, stretch=0.72), 200),
    "biased": partial(twice, partial(normal, shift=0.45), 200),
    "crossing": partial(twice, crossing, 200),
    "multiplicative noise": partial(twice, multiplicative, 200),
    "noise left out": partial(twice, noise_left_out, 200),
    "heavy tails": partial(twice, partial(normal, draw=partial(student, dof=3)), 200),
    "skewed errors": partial(twice, skewed, 200),
    "count ensemble, too low": partial(twice, partial(count_ensemble, truth=1.5), 200),
    "biased series of unlike size": partial(twice, unlike_series, 300),
    "one wrong series": partial(twice, partial(unlike_series, shift=0, worst=3), 500),
    "errors grow from 1 to 2": partial(over_time, lambda time: 1 + time / 199),
    "wrong for 60 rows, then right": partial(over_time, lambda time: np.where(time < 60, 3, 1)),
    "wandering": wandering,
    "wandering, biased": partial(wandering, shift=1),
    "wandering, over-confident": partial(wandering, stretch=1.5),
    "wandering series, over-confident": partial(
        wandering, stretch=1.5, steps=40, series=10, ahead=10
    ),
}


def follow_advice(scenario, rng):
    """Assess some rows, and apply the saved correction to fresh ones."""
    seen, fresh = scenario(rng)
    evaluation = reportgen.assess(**seen)
    action = next((action for action in evaluation.actions if action.saved), None)
    observed, series = fresh["observed"], fresh.get("series")
    given = {key: fresh[key] for key in FORECAST_KEYWORDS if key in fresh}
    forecast = evaluation.correction.apply(**given, features=fresh.get("features"), series=series)
    before, after = (
        scores.wis(observed, one, LEVELS) for one in (forecast_from_keywords(given), forecast)
    )
    if series is not None:  # Each series counts alike.
        usual = np.bincount(series, before)[series]
        before, after = before / usual, after / usual
    held = scores.covered(observed, forecast, LevelPair(0.05, 0.95)).mean()
    gain = 1 - after.mean() / before.mean()
    return Outcome(action and action.id, action.gain if action else 0.0, gain, held)


def main(trials, names):
    print("| Model | Gets a fix | It helps | Promised | Delivered | 90% intervals hold | Usually |")
    print("|---|---|---|---|---|---|---|")
    for name in (name for name in SCENARIOS if not names or any(part in name for part in names)):
        rng = np.random.default_rng(list(name.encode()))
        outcomes = [follow_advice(SCENARIOS[name], rng) for _ in range(trials)]
        fixed = [outcome for outcome in outcomes if outcome.action]
        cells = ["", "", "", f"{np.mean([outcome.held for outcome in outcomes]):.1%}", ""]
        if fixed:
            actions, promised, gains, _ = zip(*fixed, strict=True)
            cells[0] = f"{np.mean(np.array(gains) > 0):.0%}"
            cells[1:3] = f"{np.mean(promised):.1%}", f"{np.mean(gains):.1%}"
            cells[4] = f"`{Counter(actions).most_common(1)[0][0]}`"
        print(f"| {name} | {len(fixed) / trials:.0%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300, sys.argv[2:])
