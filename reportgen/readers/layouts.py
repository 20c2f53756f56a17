"""The column names that other tools write."""

from dataclasses import dataclass

from reportgen.readers.table import Table


@dataclass(frozen=True)
class Layout:
    marks: tuple[str, ...]
    """The columns by which a table is known to have this layout."""
    series: str | None = None
    time: str | None = None
    """The time that a forecast is for."""
    cutoff: str | None = None
    """The last time that the forecaster had seen."""
    order: str | None = None
    group: str | None = None
    record_keeping: tuple[str, ...] = ()


ALCHEMIST = Layout(
    marks=("Output",),
    order="Iteration",
    group="WholePlot",
    record_keeping=("Iteration", "Reason", "ProvenanceId", "WholePlot", "SubPlot"),
)
ALCHEMIST_NOISE = "Noise"
"""Its column of noise variances."""
LAYOUTS = {
    "Nixtla": Layout(("unique_id", "ds"), series="unique_id", time="ds", cutoff="cutoff"),
    "AutoGluon": Layout(("item_id", "timestamp"), "item_id", time="timestamp", cutoff="cutoff"),
    "Prophet": Layout(("ds",), time="ds", cutoff="cutoff"),
    "Ax": Layout(
        ("trial_index",),
        order="trial_index",
        record_keeping=(
            *("trial_index", "arm_name", "trial_status", "status_reason", "fail_reason"),
            *("generation_method", "generation_node", "is_feasible"),
        ),
    ),
    "BayBE": Layout(("BatchNr", "FitNr"), order="BatchNr", record_keeping=("BatchNr", "FitNr")),
    "Optuna": Layout(
        ("number", "state", "datetime_start"),
        order="number",
        record_keeping=("number", "state", "duration"),
    ),
    "ALchemist": ALCHEMIST,
}


def layout_of(table: Table) -> Layout | None:
    return next((one for one in LAYOUTS.values() if all(map(table.find, one.marks))), None)
