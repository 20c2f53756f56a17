"""What the commands print. Users' text is never read as markup, and logs stay plain."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from reportgen import words
from reportgen.report.shown import Report
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary

if TYPE_CHECKING:
    from reportgen.workers import Progress

COLOURS = {"pass": "green", "warn": "yellow", "fail": "red", "error": "red"}
SECONDS_BETWEEN_LOG_LINES = 30


def say(*parts: str | tuple[str, str], to_stderr: bool = False) -> None:
    """Print one line. A part is plain text, or text with a style."""
    styled = (part if isinstance(part, tuple) else (part, "") for part in parts)
    line = Text.assemble(*((words.printable(text), style) for text, style in styled))
    Console(stderr=to_stderr, soft_wrap=True).print(line)


def complain(message: str) -> None:
    say(("Error: ", "bold red"), message, to_stderr=True)


@contextmanager
def progress(quiet: bool) -> Iterator["Progress | None"]:
    """A bar on a terminal, and elsewhere an occasional line while the work is long."""
    console = Console(stderr=True)
    if quiet or not console.is_terminal:
        yield None if quiet else _log_lines()
        return
    from rich import progress as bars

    columns = (
        bars.SpinnerColumn(),
        "Fitting and drawing",
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        # One more than is known, since writing the report is still to come.
        yield lambda done, known: bar.update(task, completed=done, total=known + 1)


def summarise(report: Report, quiet: bool) -> None:
    results = report.results
    if not quiet:
        for dataset in results.datasets:
            _summarise_dataset(
                dataset, [e for e in results.evaluations if e.dataset == dataset.name]
            )
        if report.files:
            shown = dict.fromkeys("".join(name.partition("/")[:2]) for name in report.files)
            shown.pop("manifest.json", None)
            say(("Wrote ", "bold"), f"{words.listed(list(shown), 10)} to {report.folder}")
        else:
            say(f"Nothing has changed since {words.moment(results.record.created)}: no new run.")
    for name in report.set_aside:
        say(f"A file that had been edited is kept as {name}.", to_stderr=True)
    for evaluation in results.evaluations:
        if evaluation.status == "error":
            complain(f"{evaluation.model} on {evaluation.dataset}: {evaluation.summary}")
    for problem in results.problems:
        complain(problem)


def _summarise_dataset(dataset: DatasetSummary, evaluations: list[Evaluation]) -> None:
    say((dataset.name, "bold"), f": {dataset.summary}")
    width = min(30, max(len(evaluation.model) for evaluation in evaluations))
    for evaluation in evaluations:
        status = f"{evaluation.status:<12}", COLOURS.get(evaluation.status, "")
        verdict = f"{evaluation.verdict}, {words.count(evaluation.rows, 'row')}"
        say(
            f"  {evaluation.model:<{width}}  ", status, f"  {verdict}" if evaluation.verdict else ""
        )
    for line in dict.fromkeys(d.in_words() for e in evaluations for d in e.dropped):
        say(f"  {line}")
    for line in [*words.left_out(dataset.left_out), *dataset.notes]:
        say(f"  {line}")
    say()


def _log_lines() -> "Progress":
    last = time.monotonic()

    def log(done: int, known: int) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say(f"{done} of {known} fits and figures are done.", to_stderr=True)

    return log
