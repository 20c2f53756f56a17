"""False alarms and power of the checks, by seeded simulation.

python -m benchmarks.verdicts [TRIALS]
"""

import sys
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

from benchmarks.scenarios import FAULTY, PERFECT, SIZES
from reportgen.analysis.diagnosis import evaluate
from reportgen.readers.arrays import predictions_from_arrays


def diagnoses(scenario, rows, trials, seed=0):
    rng = np.random.default_rng([seed, rows])
    for _ in range(trials):
        yield evaluate(predictions_from_arrays(**scenario(rng, rows)))


def false_alarms(name, trials):
    scenario, sizes = PERFECT[name]
    fired = {rows: [d.fired for d in diagnoses(scenario, rows, trials)] for rows in sizes}
    rates = {rows: f"{100 * np.mean([bool(f) for f in fired[rows]]):.1f}" for rows in sizes}
    checks = Counter(f.check for runs in fired.values() for findings in runs for f in findings)
    by_check = {check: f"{n / trials / len(sizes):.2%}" for check, n in checks.most_common()}
    return f"| {name} | {' | '.join(rates.get(rows, '') for rows in SIZES)} |", by_check


def power(name, trials):
    scenario, rows, verdict, _ = FAULTY[name]
    named = sum(diagnosis.verdict == verdict for diagnosis in diagnoses(scenario, rows, trials))
    return f"| {name} | {rows} | {verdict} | {named / trials:.0%} |"


def main(trials=1000):
    lines, by_check = zip(
        *Parallel(-1)(delayed(false_alarms)(n, trials) for n in PERFECT), strict=True
    )
    print(f"| Perfect forecast | {' | '.join(f'{rows:,}' for rows in SIZES)} |", *lines, sep="\n")
    for name, rates in zip(PERFECT, by_check, strict=True):
        print(f"By check, {name}: {rates}")
    lines = Parallel(-1)(delayed(power)(name, trials) for name in FAULTY)
    print("| Fault | Rows | Verdict | Named |", *lines, sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
