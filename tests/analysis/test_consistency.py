"""A verdict never contradicts a number, a caption or an action of its own report."""

import numpy as np
import pytest
from scipy import stats

import reportgen
from benchmarks.scenarios import LEVELS, drawn_setting, with_errors


def muddled(rng):
    """Any mixture of faults, in any form, with any kind of dependence."""
    rows = int(rng.choice([15, 40, 90, 250, 1200]))
    case = drawn_setting(rng, rows)
    z = [
        rng.normal(size=rows),
        rng.standard_t(2.5, rows),
        rng.exponential(size=rows) - 1,
        1 - rng.lognormal(0, 0.8, rows),
        rng.uniform(-1.7, 1.7, rows),
    ][rng.choice(5, p=[0.6, 0.1, 0.1, 0.1, 0.1])]
    z = z * rng.choice([1, 1, 1, 0.5, 0.85, 1.2, 2, 30]) + rng.choice([0, 0, 0, -0.3, 0.5, 3])
    place = case["features"]["x0"] > rng.uniform(0.4, 0.9)
    case = with_errors(
        case, z * (1 + place * rng.choice([0, 0, 2])) + place * rng.choice([0, 0, 1])
    )
    if form := rng.integers(3):
        mean, std = case.pop("mean"), case.pop("std")
        case |= [
            {"quantiles": {level: stats.norm.ppf(level, mean, std) for level in LEVELS}},
            {"samples": rng.normal(mean[:, None], std[:, None], (rows, 25))},
        ][form - 1]
    return (
        case
        | [{}, {}, {"groups": np.arange(rows) // 3}, {"order": np.arange(rows)}][rng.integers(4)]
    )


def contradictions(evaluation):
    numbers = {key.removeprefix("equivalent_"): value for key, value in evaluation.metrics.items()}
    verdict, fired = evaluation.verdict, [f for f in evaluation.findings if f.fired]
    main = next(coverage for coverage in evaluation.coverage if coverage.level == 0.9)
    too_few, too_many = main.interval[1] < 0.9, main.interval[0] > 0.9
    below = next(level.below for level in evaluation.levels if level.level == 0.5)
    chance = 1.5 / np.sqrt(evaluation.rows)
    needed = [action for action in evaluation.actions if not action.optional]
    claims = {
        "only a pass is trusted": ("can be trusted" in evaluation.summary)
        == (verdict == "well-calibrated"),
        "an alarm has a finding": bool(fired) == (evaluation.status in ("warn", "fail")),
        "no fault, no needed action": bool(fired) or not needed,
        "a pass holds its share": verdict != "well-calibrated" or not too_few or main.held > 0.875,
        "too narrow": verdict != "over-confident" or (numbers["std_z"] > 1 and not too_many),
        "too wide": verdict != "under-confident" or (numbers["std_z"] < 1 and not too_few),
        "too low": verdict != "under-predicting"
        or (numbers["mean_z"] > 0 and below < 0.5 + chance),
        "too high": verdict != "over-predicting"
        or (numbers["mean_z"] < 0 and below > 0.5 - chance),
        "the costliest is named": not fired
        or verdict in {f.verdict for f in fired if f.cost == max(f.cost for f in fired)},
        "an uneven verdict has a place": verdict != "uneven" or any(f.regions for f in fired),
        "inconclusive says how to settle it": (verdict == "inconclusive")
        == bool(evaluation.rows_to_settle),
        "actions do not cost": all(
            a.after["wis"] < 1.011 * a.before["wis"] for a in evaluation.actions
        ),
    }
    return [claim for claim, holds in claims.items() if not holds]


@pytest.mark.parametrize("seed", range(120))
def test_no_report_contradicts_itself(seed):
    evaluation = reportgen.assess(**muddled(np.random.default_rng(seed)))
    assert contradictions(evaluation) == []
    if seed % 12 == 0:
        page = evaluation._repr_html_()
        assert ("can be trusted" in page) == (evaluation.status == "pass")
