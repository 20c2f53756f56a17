"""The formats that a run can write, and the slow libraries that helpers load for them."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from reportgen import words
from reportgen.errors import InputError
from reportgen.workers import Workers

FORMATS = ("html", "pdf", "eln", "figures", "json")
LARGE_INPUT_BYTES = 5_000_000
FITTING = "reportgen.models.catalogue"
DRAWING = "reportgen.report.figures.drawing"
LAYING_OUT = "reportgen.report.pdf_library"


def checked_formats(formats: Collection[str]) -> set[str]:
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = {name.strip().lower() for name in names}
    if unknown := sorted(chosen - set(FORMATS)):
        raise InputError(f"{unknown[0]!r} is not a format. Choose from {words.listed(FORMATS)}.")
    return chosen


def start_helpers(
    workers: Workers, inputs: Iterable[Path], formats: set[str], fits: bool | None
) -> None:
    """`fits` is None while it is not yet known whether any model will be fitted."""
    size = sum(path.stat().st_size for path in inputs if os.path.isfile(path))  # noqa: PTH113
    is_large = size > LARGE_INPUT_BYTES
    for_formats = [DRAWING] if formats - {"json"} else []
    # Helpers are idle while a large table is read. With a small one this process is, once it has
    # fitted, and so it loads the PDF renderer itself.
    if is_large and "pdf" in formats:
        for_formats.append(LAYING_OUT)
    if fits and is_large:
        workers.start([FITTING], later=for_formats)
    elif fits or (fits is None and for_formats and not is_large):
        workers.start([FITTING, *for_formats])
    else:
        workers.start(for_formats)
