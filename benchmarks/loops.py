"""Times `assess` as a loop calls it: a new table each time. python -m benchmarks.loops [ROWS]"""

import sys
import time

import numpy as np

import reportgen
from benchmarks import panels, scenarios

TABLES = 41
SCENARIOS = {name: entry[0] for name, entry in (scenarios.PERFECT | scenarios.FAULTY).items()} | {
    "five series": lambda rng, rows: panels.right(rng, rows // 5, 5),
    "five series, one wrong": lambda rng, rows: panels.one_wrong(rng, rows // 5, 5),
    "four horizons": lambda rng, rows: panels.random_walk(rng, rows // 4, 4),
    "a change along the order": lambda rng, rows: panels.changing(
        rng, [(rows // 2, 1, 0), (rows // 2, 2, 0)]
    ),
    "count ensemble, 1.5 times too low": lambda rng, rows: scenarios.count_ensemble(rng, rows, 1.5),
}


def milliseconds(case):
    start = time.perf_counter()
    reportgen.assess(**case)
    return 1000 * (time.perf_counter() - start)


def main(rows="100"):
    rng, times = np.random.default_rng(2), {name: [] for name in SCENARIOS}
    # In turns, so that a slow spell of the machine falls on all alike. The first turn warms up.
    for _ in range(1 + TABLES):
        for name, scenario in SCENARIOS.items():
            times[name].append(milliseconds(scenario(rng, int(rows))))
    print("| Scenario | Median | Nine in ten |")
    for name, (_, *warm) in times.items():
        print("| {} | {:.1f} ms | {:.1f} ms |".format(name, *np.quantile(warm, [0.5, 0.9])))
    every = np.array([warm for _, *warm in times.values()])
    print(f"All: median {np.median(every):.1f} ms, {np.mean(every < 25):.1%} under 25 ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
