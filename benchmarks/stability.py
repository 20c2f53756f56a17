"""How often a status survives another seed and another order of the rows, on real tables.

python -m benchmarks.stability FOLDER [--rows 90] [--seeds 10]

FOLDER holds CSV files whose target is `yield`, or else the last column.
"""

import argparse
from collections import Counter
from pathlib import Path

import polars as pl

import reportgen

VALIDATIONS = {"default": {}, "10 folds": {"folds": 10}}


def share_with_usual_status(table: pl.DataFrame, validation: dict[str, int], seeds: int) -> float:
    target = "yield" if "yield" in table.columns else table.columns[-1]
    features = table.columns[: table.columns.index(target)]
    statuses: Counter[str] = Counter()
    for seed in range(seeds):
        shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
        config = {
            "datasets": {"d": {"path": shuffled, "target": target, "features": features}},
            "models": {"gp": {"kind": "gp"}},
            "validation": validation | {"seed": seed},
        }
        statuses[reportgen.run(config, jobs=1).evaluations[0].status] += 1
    return max(statuses.values()) / seeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=90)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    tables = [pl.read_csv(path, infer_schema_length=None) for path in options.folder.glob("*.csv")]
    cut = [table.sample(min(options.rows, len(table)), seed=0) for table in tables]
    for name, validation in VALIDATIONS.items():
        shares = [share_with_usual_status(table, validation, options.seeds) for table in cut]
        print(f"{name}: {sum(shares) / len(shares):.1%} (worst table {min(shares):.0%})")


if __name__ == "__main__":
    main()
