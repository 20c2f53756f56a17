"""False alarms and power of the checks, by seeded simulation.

python -m benchmarks.verdicts [TRIALS]
"""

import sys
from collections import Counter

import numpy as np

from benchmarks.scenarios import FAULTY, PERFECT, SIZES
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.verdict import diagnose
from reportgen.config.schema import Thresholds
from reportgen.data.arrays import predictions_from_arrays


def diagnoses(scenario, rows, trials, seed=0):
    rng = np.random.default_rng([seed, rows])
    for _ in range(trials):
        yield diagnose(Evidence(predictions_from_arrays(**scenario(rng, rows)), Thresholds()))


def main(trials=2000):
    print(f"| Perfect forecast | {' | '.join(f'{rows:,}' for rows in SIZES)} |")
    by_check, runs = Counter(), 0
    for name, (scenario, sizes) in PERFECT.items():
        rates = {}
        for rows in sizes:
            fired = [diagnosis.fired for diagnosis in diagnoses(scenario, rows, trials)]
            rates[rows] = f"{100 * np.mean([bool(findings) for findings in fired]):.1f}"
            if name == "normal":
                by_check.update(finding.check for findings in fired for finding in findings)
                runs += trials
        print(f"| {name} | {' | '.join(rates.get(rows, '') for rows in SIZES)} |", flush=True)
    print("\nNormal forecasts, by check:", {k: f"{n / runs:.2%}" for k, n in by_check.items()})

    print("\n| Fault | Rows | Verdict | Named | Other verdicts |")
    for name, (scenario, rows, verdict, _) in FAULTY.items():
        named = Counter(diagnosis.verdict for diagnosis in diagnoses(scenario, rows, trials))
        right = named.pop(verdict, 0) / trials
        others = ", ".join(f"{other} {n / trials:.1%}" for other, n in named.most_common(2))
        print(f"| {name} | {rows} | {verdict} | {right:.1%} | {others} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
