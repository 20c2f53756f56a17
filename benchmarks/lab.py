"""Whether verdicts and fixes hold on real laboratory tables: python -m benchmarks.lab FILE...

A Gaussian process is fitted to up to 120 rows of each table, with `bounds` stated. The report's
first action is pasted into its entry, and both versions predict up to 400 other rows.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from benchmarks.lab_peers import PEERS, Plain
from reportgen.analysis.checks.bias import LARGE_BIAS
from reportgen.analysis.checks.spread import LARGE_SPREAD
from reportgen.analysis.diagnosis import Diagnosis, evaluate
from reportgen.arrays import Floats
from reportgen.config.loading import load_config
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import QuantileForecast, scores
from reportgen.models.predicting import Case, cases_of
from reportgen.pipeline import judge
from reportgen.readers.loading import load_datasets
from reportgen.workers import Workers

TRAINING_ROWS, TRAINING_SHARE, FRESH_ROWS = 120, 0.6, 400
LEVELS = list(DEFAULT_LEVELS)
# Columns that are no inputs: a second outcome, and a row number.
UNUSED = ("turnover", "entry")


class Run(NamedTuple):
    table: str
    status: str
    fresh: Diagnosis
    """Of the same model, on the fresh rows."""
    action: str | None
    promised: float
    losses: dict[str, float]
    """WIS on the fresh rows, by method."""
    held: dict[str, float]

    @property
    def is_flagged(self) -> bool:
        return self.status in ("warn", "fail")


def run_once(path: Path, split: int, with_peers: bool) -> Run:
    table = pl.read_csv(path, infer_schema_length=None).drop(UNUSED, strict=False)
    table = table[np.random.default_rng(split).permutation(len(table))]
    rows = min(TRAINING_ROWS, int(TRAINING_SHARE * len(table)))
    training, fresh, target = table[:rows], table[rows : rows + FRESH_ROWS], table.columns[-1]
    bounds = [0, 100 if target == "yield" else None]
    dataset = {"path": training, "target": target, "bounds": bounds, "features": table.columns[:-1]}

    [first] = judge(_cases(dataset, {"gp": {"kind": "gp"}}), Thresholds())
    if first.error:
        raise first.error
    action = next(iter(first.evaluation.actions), None)
    changes = action.changes if action else {}
    pasted = changes if action and action.replaces_entry else {"kind": "gp", **changes}
    both = _cases(dataset | {"test": fresh}, {"gp": {"kind": "gp"}, "fixed": pasted})
    plain, fixed = (case.fitting.start(case.config)() for case in both)
    bounded = plain.forecast
    forecasts = {
        "plain": bounded.unbounded,
        "bounds alone": bounded,
        "first action": fixed.forecast,
    }
    if with_peers:
        held_out = first.predicted.predictions
        process = Plain(
            held_out.observations.observed, held_out.forecast.unbounded, bounded.unbounded
        )
        for name, peer in PEERS.items():
            forecasts[name] = QuantileForecast(np.array(LEVELS), peer(process, LEVELS))
    observed = plain.observations.observed
    return Run(
        path.stem,
        first.evaluation.status,
        evaluate(plain),
        action and action.id,
        action.gain if action else 0.0,
        {name: scores.wis(observed, one, LEVELS).mean() for name, one in forecasts.items()},
        {name: _held(observed, one) for name, one in forecasts.items()},
    )


def summary(runs: list[Run]) -> str:
    lines = [
        "| Method | Gain | Gain over bounds alone | Over 2% worse than each | 90% intervals hold |",
        "|---|---|---|---|---|",
    ]
    for name in runs[0].losses:
        plain, bounded = (_ratios(runs, name, base) for base in ("plain", "bounds alone"))
        worse = f"{np.mean(plain > 1.02):.0%}; {np.mean(bounded > 1.02):.0%}"
        held = np.mean([run.held[name] for run in runs])
        lines.append(
            f"| {name} | {_gain(plain):.1%} | {_gain(bounded):.1%} | {worse} | {held:.1%} |"
        )
    flagged, fixed = [run for run in runs if run.is_flagged], [run for run in runs if run.action]
    promised = _gain(1 - np.array([run.promised for run in fixed]))
    delivered = _gain(_ratios(fixed, "first action", "bounds alone"))
    mended = sum(bool(run.action) for run in flagged)
    lines += [
        f"\n{len(runs)} runs. {mended} of the {len(flagged)} flagged ones got a fix.",
        f"The {len(fixed)} first actions promised {promised:.1%} and gave {delivered:.1%}.",
    ]
    return "\n".join(lines)


def verdicts_borne_out(runs: list[Run]) -> str:
    lines = [
        "| Status | Runs | Fresh rows: an alarm | A large fault | 90% intervals hold |",
        "|---|---|---|---|---|",
    ]
    for status in ("pass", "inconclusive", "warn", "fail"):
        if chosen := [run for run in runs if run.status == status]:
            alarms = sum(bool(run.fresh.fired) for run in chosen)
            large = sum(_has_large_fault(run.fresh) for run in chosen)
            held = [run.held["bounds alone"] for run in chosen]
            span = f"{min(held):.0%} to {max(held):.0%}"
            lines.append(f"| {status} | {len(chosen)} | {alarms} | {large} | {span} |")
    return "\n".join(lines)


def _has_large_fault(diagnosis: Diagnosis) -> bool:
    """Of the kind that a pass rules out."""
    errors, (low, high) = diagnosis.evidence.errors, LARGE_SPREAD
    return abs(errors.mean) > LARGE_BIAS or not low < errors.std < high


def _cases(dataset: dict[str, Any], models: dict[str, Any]) -> list[Case]:
    config_file = load_config({"datasets": {"lab": dataset}, "models": models})
    [loaded] = load_datasets(config_file)
    return cases_of(loaded, config_file.config.validation, Workers(None))


def _held(observed: Floats, forecast: Any) -> float:
    return float(
        np.mean((forecast.quantile(0.05) <= observed) & (observed <= forecast.quantile(0.95)))
    )


def _ratios(runs: list[Run], name: str, base: str) -> Floats:
    return np.array([run.losses[name] / run.losses[base] for run in runs])


def _gain(ratios: Floats) -> float:
    return float(1 - np.exp(np.log(ratios).mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="CSV files; the target comes last")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    runs = []
    for path in options.files:
        for split in range(options.splits):
            runs.append(run := run_once(path, split, not options.no_peers))
            gave = 1 - run.losses["first action"] / run.losses["bounds alone"]
            print(
                f"{run.table}, {run.status}:",
                f"{run.action} promised {run.promised:.1%}, gave {gave:.1%}",
                flush=True,
            )
    print(summary(runs), verdicts_borne_out(runs), sep="\n\n")


if __name__ == "__main__":
    main()
