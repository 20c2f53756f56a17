"""Whether advice holds on fresh data, and how often a tie is called a win, by seeded simulation.

python -m benchmarks.advice [TRIALS]
"""

import sys
from collections import Counter

import numpy as np
import polars as pl
import yaml

import reportgen
from benchmarks.scenarios import LEVELS, as_quantiles, normal, replicates, setting
from reportgen import corrections
from reportgen.analysis.comparison import compare
from reportgen.config.model_base import ModelBase
from reportgen.forecasts import scores
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.arrays import predictions_from_arrays

ROWS, FRESH_ROWS = 200, 5000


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


GIVEN = {
    "over-confident": lambda rng, rows: normal(rng, rows, stretch=1.45),
    "under-confident": lambda rng, rows: normal(rng, rows, stretch=0.72),
    "biased": lambda rng, rows: normal(rng, rows, shift=0.45),
    "crossing": crossing,
    "multiplicative noise": multiplicative,
}


def follow_first_action(scenario, rng):
    """Its id, whether it improved WIS on fresh rows, and their 90% coverage."""
    case = scenario(rng, ROWS)
    actions = reportgen.assess(**case).actions
    seen, fresh = (predictions_from_arrays(**c) for c in (case, scenario(rng, FRESH_ROWS)))
    forecast, observed = fresh.forecast, fresh.observations.observed
    if actions:
        settings = ModelBase(**yaml.safe_load(actions[0].config))
        correction = corrections.learn(settings, seen.observations, seen.forecast)
        forecast = correction.apply(forecast, fresh.observations.features)
    before, after = (scores.wis(observed, f, LEVELS).mean() for f in (fresh.forecast, forecast))
    held = scores.covered(observed, forecast, LevelPair(0.05, 0.95)).mean()
    return actions[0].id if actions else "none", after < before, held


def follow_first_refit(model, rng):
    """The same through a config, for a model fitted to multiplicative noise."""

    def evaluate(entry, **keys):
        dataset = {"path": train, "target": "y", **keys}
        config = {"datasets": {"d": dataset}, "models": {"m": entry}}
        return reportgen.run(config, jobs=1).evaluations[0]

    cases = multiplicative(rng, ROWS), multiplicative(rng, FRESH_ROWS)
    train, fresh = (pl.DataFrame({"x": c["features"]["x"], "y": c["observed"]}) for c in cases)
    actions = evaluate(model).actions
    changes = yaml.safe_load(actions[0].config) if actions else {}
    changed = changes if "kind" in changes else model | changes
    before, after = (evaluate(entry, test=fresh).metrics for entry in (model, changed))
    return actions[0].id if actions else "none", after["wis"] < before["wis"], after["coverage_90"]


def calls_a_winner(rng, rows, grouped):
    """Two models with equally large, independent errors."""
    case = replicates(rng, rows) if grouped else normal(rng, rows)
    units = case.get("groups", np.arange(rows))
    models = {
        name: predictions_from_arrays(
            **case | {"mean": case["mean"] + rng.normal(0, 0.5, rows)[units]}
        )
        for name in ("a", "b")
    }
    return compare(models, dict.fromkeys(models, "pass")).winner is not None


def main(trials=500):
    rng = np.random.default_rng(0)
    rows = {name: [follow_first_action(s, rng) for _ in range(trials)] for name, s in GIVEN.items()}
    rows["multiplicative noise, fitted `gp`"] = [
        follow_first_refit({"kind": "gp"}, rng) for _ in range(trials // 10)
    ]
    print("| Model | Score improved | 90% coverage | Usual first action |")
    for name, outcomes in rows.items():
        ids, improved, held = zip(*outcomes, strict=True)
        usual = Counter(ids).most_common(1)[0][0]
        print(f"| {name} | {np.mean(improved):.1%} | {np.mean(held):.1%} | {usual} |")
    print("\nOne of two equal models is called better:")
    for grouped in (False, True):
        for size in (20, 200, 2000):
            rate = np.mean([calls_a_winner(rng, size, grouped) for _ in range(4 * trials)])
            print(f"{size} rows{', in groups' * grouped}: {rate:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
