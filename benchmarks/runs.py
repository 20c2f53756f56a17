"""Whole runs to HTML and PDF, beside the same job scripted from public libraries.

python -m benchmarks.runs
"""

import json
import shutil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import workloads
from benchmarks.workloads import GIVEN, KERNELS, LINEAR

# The last two entries are a score that both report, and how far the two may differ. Folds differ,
# and so do the Gaussian process's priors.
WORK = {
    "Three GP kernels, 60 rows × 3": ("gp", lambda: workloads.surface(60, 3), KERNELS, "rmse", 0.2),
    "Three GP kernels, 600 rows × 6": (
        "gp",
        lambda: workloads.surface(600, 6),
        KERNELS,
        "rmse",
        0.05,
    ),
    "Seven linear quantiles, 200,000 rows × 8": (
        "quantile",
        lambda: workloads.widening(200_000, 8),
        LINEAR,
        "wis",
        1e-3,
    ),
    "1,000,000 given predictions": (
        "predictions",
        lambda: workloads.predictions(1_000_000),
        GIVEN,
        "crps",
        1e-9,
    ),
}
# Each program's runs follow one another, so that the median has its libraries in the disk cache.
OWN_REPEATS, PEER_REPEATS = 5, (5, 1, 1, 1)


def compare(folder, repeats, job, simulate, models, score, tolerance):
    config = workloads.write_config(folder, [simulate()], models, validation={"folds": 5})
    ours = []
    for _ in range(OWN_REPEATS):
        shutil.rmtree(folder / "out", ignore_errors=True)
        ours.append(workloads.time_run(config).seconds)
    peer = "benchmarks.peer", job, folder / "data0.csv", folder / "peer"
    theirs = [workloads.time_module(*peer).seconds for _ in range(repeats)]
    peer_scores = json.loads((folder / "peer" / "scores.json").read_text())
    evaluations = json.loads((folder / "out" / "results.json").read_text())["evaluations"]
    gap = max(abs(e["metrics"][score] / peer_scores[e["model"]][score] - 1) for e in evaluations)
    if gap > tolerance:
        raise SystemExit(f"{job}: {score} differs from the peer's by {gap:.2%}")
    return median(ours), median(theirs), f"{score} within {gap:.2%}"


def main():
    print("| Work | reportgen | Peer | Ratio | Agreement |")
    for (name, work), repeats in zip(WORK.items(), PEER_REPEATS, strict=True):
        with TemporaryDirectory() as folder:
            ours, theirs, agreement = compare(Path(folder), repeats, *work)
        print(
            f"| {name} | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.1f}× | {agreement} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
