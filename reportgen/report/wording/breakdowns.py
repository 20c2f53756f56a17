"""Breakdowns and the latest change, in words."""

import numpy as np

from reportgen import words
from reportgen.analysis import metrics
from reportgen.analysis.breakdowns import BreakdownTable
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.series import FAULTS
from reportgen.results.base import Verdict
from reportgen.results.checks import Breakdown, BreakdownEntry, Change
from reportgen.rows.regions import value_in_words

MOST_ENTRIES = 1000
PLURALS = {"series": "series", "horizon": "horizons", "period": "periods"}
WORST = {"series": "{}", "horizon": "horizon {}", "period": "the period from {}"}
BEFORE: dict[Verdict, str] = {
    "well-calibrated": "its error bars were right",
    "inconclusive": "no fault was found",
    "over-confident": "its error bars were too narrow",
    "under-confident": "its error bars were too wide",
    "under-predicting": "its predictions ran too low",
    "over-predicting": "its predictions ran too high",
    "uneven": "it was wrong in places",
    "non-normal": "its errors had another shape than it assumed",
    "crossing": "its quantiles were out of order",
    "uninformative": "it had no skill",
}


def breakdown_of(table: BreakdownTable) -> Breakdown:
    def known(value: float) -> float | None:
        return float(value) if np.isfinite(value) else None

    entries = [
        BreakdownEntry(
            label=table.labels[at],
            rows=int(table.rows[at]),
            held=known(table.held[at]),
            mean_z=float(table.mean_z[at]),
            std_z=known(table.std_z[at]),
            wis=float(table.wis[at]),
            verdict=FAULTS[table.faults[at]],
        )
        for at in table.worst_first[:MOST_ENTRIES].tolist()
    ]
    return Breakdown(
        by=table.by,
        column=table.feature.name,
        level=table.level,
        parts=len(table.rows),
        flagged=int(table.flagged.sum()),
        entries=entries,
        message=_message(table, entries[0]),
    )


def _message(table: BreakdownTable, worst: BreakdownEntry) -> str:
    parts, flagged = f"{len(table.rows):,} {PLURALS[table.by]}", int(table.flagged.sum())
    sentences = []
    if table.level is not None:
        span = words.percent_range((float(table.held.min()), float(table.held.max())))
        sentences.append(f"Across {parts}, the {words.level(table.level)} intervals held {span}.")
    if flagged:
        name = WORST[table.by].format(words.shortened(worst.label, 60))
        sentences.append(
            f"One stands out by more than chance allows: {name}."
            if flagged == 1
            else f"{flagged:,} {PLURALS[table.by]} stand out beyond chance, most of all {name}."
        )
    elif table.by == "series":
        sentences.append("No single one stands out by more than chance allows.")
    return " ".join(sentences)


def change_of(diagnosis: Diagnosis) -> Change | None:
    earlier, order = diagnosis.earlier, diagnosis.history.observations.order
    if earlier is None or order is None or diagnosis.change is None:
        return None
    since, numbers = value_in_words(order, diagnosis.change), metrics.calibration(earlier.evidence)
    before = BEFORE[earlier.verdict]
    if coverage := earlier.main_coverage:
        numbers[metrics.coverage_key(coverage.level)] = coverage.held
        before += (
            f", and its {words.level(coverage.level)} intervals held {words.percent(coverage.held)}"
        )
    when = f"on {since}" if order.is_date else f"at {order.name} {since}"
    return Change(
        since=since,
        earlier_rows=earlier.evidence.rows,
        earlier_status=earlier.status,
        earlier_verdict=earlier.verdict,
        earlier_metrics=metrics.finite(numbers),
        message=(
            f"Its errors changed {when}, so the verdict is on the "
            f"{words.count(diagnosis.evidence.rows, 'row')} since. In the "
            f"{words.count(earlier.evidence.rows, 'row')} before, {before}."
        ),
    )
