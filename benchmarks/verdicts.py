"""False alarms, power and earned passes of the checks, by seeded simulation.

python -m benchmarks.verdicts [TRIALS [TABLE ...]]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

from benchmarks import scenarios
from benchmarks.scenarios import FAULTY, PERFECT, SIZES
from benchmarks.short_panels import SHORT_PANELS
from benchmarks.targets import EARNED, GROWING, OUTCOMES, OVER_TIME
from reportgen.analysis.checks import CHECKS
from reportgen.analysis.diagnosis import evaluate
from reportgen.readers.arrays import predictions_from_arrays

# The checks were developed on other seeds.
SEED = 2027
UNSETTLED = {
    "Normal, right": scenarios.drawn,
    "Normal, errors 1.15 times": lambda rng, rows: scenarios.drawn(rng, rows, 1.15),
    "Seven quantiles, right": scenarios.as_quantiles(scenarios.drawn),
    "One 90% interval, right": scenarios.as_quantiles(scenarios.drawn, (0.05, 0.95)),
    "Replicate groups, right": scenarios.replicates,
    "Correlated along the order, right": scenarios.series,
}


def diagnoses(scenario, rows, trials, seed=SEED):
    rng = np.random.default_rng([seed, rows or 0])
    for _ in range(trials):
        yield evaluate(predictions_from_arrays(**scenario(rng, rows)))


def count(target, trials, seed=SEED):
    found = diagnoses(target.scenario, target.rows, trials, seed)
    return sum(diagnosis.status in OUTCOMES[target.outcome] for diagnosis in found)


def settled(scenario, trials, seed=SEED):
    """For each inconclusive start on 40 rows: the rows asked for, and whether they settled it."""
    rng = np.random.default_rng(seed)
    for _ in range(trials):
        rows = predictions_from_arrays(**scenario(rng, 3000))
        if rows.observations.groups is not None:
            rows = rows.take(np.argsort(rows.observations.groups, kind="stable"))
        if more := evaluate(rows.take(slice(40))).rows_to_settle:
            yield more, evaluate(rows.take(slice(40 + more))).status != "inconclusive"


def fails(evidence):
    """Only these two checks can fail, so the others need not run."""
    return any(check.run(evidence, check.rate).status == "fail" for check in CHECKS[:2])


def ever_fails(scenario, looks, rng):
    rows = predictions_from_arrays(**scenario(rng))
    return any(fails(evaluate(rows.take(slice(look))).evidence) for look in looks)


def false_alarms(name, trials):
    scenario, sizes = PERFECT[name]
    rates = {n: np.mean([bool(d.fired) for d in diagnoses(scenario, n, trials)]) for n in sizes}
    return [f"{100 * rates[rows]:.1f}" if rows in rates else "" for rows in SIZES]


def power(name, trials):
    scenario, rows, verdict, _ = FAULTY[name]
    named = sum(diagnosis.verdict == verdict for diagnosis in diagnoses(scenario, rows, trials))
    return [str(rows), verdict, f"{named / trials:.0%}"]


def outcome(name, trials):
    target = (EARNED | OVER_TIME)[name]
    rows = [f"{target.rows:,}"] if target.rows else []
    return [*rows, target.outcome, f"{count(target, trials) / trials:.1%}"]


def passes_and_alarms(name, trials, seed=SEED):
    statuses = [d.status for d in diagnoses(SHORT_PANELS[name].scenario, None, trials, seed)]
    return [sum(one in OUTCOMES[kind] for one in statuses) for kind in ("Passes", "Alarms")]


def short_panel(name, trials):
    return [f"{hits / trials:.1%}" for hits in passes_and_alarms(name, trials)]


def settling(name, trials):
    asked, outcomes = zip(*settled(UNSETTLED[name], trials // 2), strict=True)
    return [f"{np.median(asked):.0f}", f"{np.mean(outcomes):.0%}"]


def growing(name, trials):
    rng = np.random.default_rng(SEED)
    return [f"{np.mean([ever_fails(*GROWING[name], rng) for _ in range(trials // 2)]):.1%}"]


TABLES = {
    "false-alarms": (false_alarms, PERFECT, [f"{rows:,}" for rows in SIZES]),
    "power": (power, FAULTY, ["Rows", "Verdict", "Named"]),
    "earned": (outcome, EARNED, ["Rows", "Outcome", "Rate"]),
    "time": (outcome, OVER_TIME, ["Outcome", "Rate"]),
    "short-panels": (short_panel, SHORT_PANELS, ["Passes", "Alarms"]),
    "settling": (settling, UNSETTLED, ["Rows asked for, median", "Settled"]),
    "growing": (growing, GROWING, ["Ever fails in 52 runs"]),
}


def main(trials="1000", *tables):
    for table in tables or TABLES:
        measure, names, headings = TABLES[table]
        lines = Parallel(-1)(delayed(measure)(name, int(trials)) for name in names)
        print(f"\n| Case | {' | '.join(headings)} |\n|{'---|' * (len(headings) + 1)}")
        for name, cells in zip(names, lines, strict=True):
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
