"""How a fitted model does on later rows, beside how it does in cross-validation."""

from reportgen import words
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.results.fits import ForwardCoverage

JUDGE_FORWARD = (
    "Set `validation: {method: forward}`, to judge and correct the model as it predicts later rows."
)


def forward_coverage(diagnosis: Diagnosis) -> ForwardCoverage | None:
    coverage, order = diagnosis.forward, diagnosis.history.observations.order
    if coverage is None or order is None:
        return None
    message = (
        f"Predicted from earlier values of {order.name} only, {words.level(coverage.level)} "
        f"intervals held {words.percent(coverage.forward)} of measurements, against "
        f"{words.percent(coverage.k_fold)} in cross-validation."
    )
    if diagnosis.is_worse_forward:
        message += " The first is the better guide to the next measurements."
    return ForwardCoverage(**coverage._asdict(), message=message)
