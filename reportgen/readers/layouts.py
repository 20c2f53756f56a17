"""The column names that other tools write."""

from dataclasses import dataclass

from reportgen.readers.table import Table


@dataclass(frozen=True)
class Layout:
    tool: str
    marks: tuple[str, ...]
    """The columns by which a table is known to have this layout."""
    series: str | None = None
    time: str | None = None
    """The time that a forecast is for."""
    cutoff: str | None = None
    """The last time that the forecaster had seen."""
    target: str | None = None
    noise_variance: str | None = None
    order: str | None = None
    group: str | None = None
    record_keeping: tuple[str, ...] = ()


ALCHEMIST = Layout(
    "ALchemist",
    marks=("Output",),
    target="Output",
    noise_variance="Noise",
    order="Iteration",
    group="WholePlot",
    record_keeping=("Iteration", "Reason", "ProvenanceId", "WholePlot", "SubPlot"),
)
LAYOUTS = (
    Layout("Nixtla", ("unique_id", "ds"), series="unique_id", time="ds", cutoff="cutoff"),
    Layout("AutoGluon", ("item_id", "timestamp"), "item_id", time="timestamp", cutoff="cutoff"),
    Layout("Prophet", ("ds",), time="ds", cutoff="cutoff"),
    Layout(
        "Ax",
        ("trial_index", "arm_name"),
        order="trial_index",
        record_keeping=(
            *("trial_index", "arm_name", "trial_status", "status_reason", "fail_reason"),
            *("generation_method", "generation_node", "is_feasible"),
        ),
    ),
    Layout("BayBE", ("BatchNr", "FitNr"), order="BatchNr", record_keeping=("BatchNr", "FitNr")),
    Layout(
        "Optuna",
        ("number", "state", "datetime_start"),
        order="number",
        record_keeping=("number", "state", "duration"),
    ),
    ALCHEMIST,
)


def layout_of(table: Table) -> Layout | None:
    return next((layout for layout in LAYOUTS if all(map(table.find, layout.marks))), None)
