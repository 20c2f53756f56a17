"""What the commands print. Users' text is never read as markup, and logs stay plain."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text
lazy from rich import progress as bars

from reportgen import words
from reportgen.report.shown import Report
from reportgen.results.base import severity
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary
lazy from reportgen.workers import Progress

COLOURS = {"pass": "green", "warn": "yellow", "fail": "red", "error": "red"}
SECONDS_BETWEEN_LOG_LINES = 30
MOST_MODELS_IN_ROWS = 8
MOST_LINES = 6


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader such as `head` has seen enough. The run goes on, and keeps its exit code."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


@dataclass
class _Log:
    """A line now and then, even while a single step takes long."""

    activity: str
    steps: str = ""
    ended: threading.Event = field(default_factory=threading.Event)

    def count(self, done: int, known: int) -> None:
        self.steps = f": {done} of {known} steps are done"

    def write_until_ended(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_LOG_LINES):
            say(f"{self.activity}{self.steps}.", to_stderr=True)


def say(*parts: str | tuple[str, str], to_stderr: bool = False) -> None:
    """Print one line. A part is plain text, or text with a style."""
    styled = (part if isinstance(part, tuple) else (part, "") for part in parts)
    line = Text.assemble(*((words.printable(text), style) for text, style in styled))
    _Console(stderr=to_stderr, soft_wrap=True).print(line)


def complain(message: str) -> None:
    say(("Error: ", "bold red"), message, to_stderr=True)


@contextmanager
def progress(activity: str, quiet: bool = False) -> Iterator[Progress | None]:
    """A bar on a terminal, and elsewhere an occasional line while the work is long."""
    console = Console(stderr=True)
    if quiet:
        yield None
        return
    if not console.is_terminal:
        log = _Log(activity)
        threading.Thread(target=log.write_until_ended, daemon=True).start()
        try:
            yield log.count
        finally:
            log.ended.set()
        return
    columns = (bars.SpinnerColumn(), activity, bars.BarColumn(), bars.TimeElapsedColumn())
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
    failed = [one for one in results.evaluations if one.status == "error"]
    for name, error in dict.fromkeys((one.dataset, one.summary) for one in failed):
        models = [one.model for one in failed if (one.dataset, one.summary) == (name, error)]
        complain(f"{words.listed(models)} on {name}: {error}")
    for problem in results.problems:
        complain(problem)


def _summarise_dataset(dataset: DatasetSummary, evaluations: list[Evaluation]) -> None:
    for line in _few(evaluation.judged for evaluation in evaluations if evaluation.judged):
        say(line)
    say((dataset.name, "bold"), f": {dataset.summary}")
    if len(evaluations) <= MOST_MODELS_IN_ROWS:
        width = min(30, max(len(evaluation.model) for evaluation in evaluations))
        for one in evaluations:
            rows = f"  {_verdict(one)}, {words.count(one.rows, 'row')}" if one.verdict else ""
            say(f"  {one.model:<{width}}  ", _coloured(one.status), rows)
    else:
        by_verdict: dict[tuple[str, str], list[str]] = {}
        for one in sorted(evaluations, key=lambda one: severity(one.status)):
            by_verdict.setdefault((one.status, _verdict(one)), []).append(one.model)
        for (status, verdict), models in by_verdict.items():
            say("  ", _coloured(status), f"  {verdict}: {words.listed(models, 20)}")
    dropped = (rows.in_words() for evaluation in evaluations for rows in evaluation.dropped)
    for line in [*_few(dropped), *words.left_out(dataset.left_out), *_few(dataset.notes)]:
        say(f"  {line}")
    say()


def _verdict(evaluation: Evaluation) -> str:
    """Never just the status over again."""
    if evaluation.verdict == "inconclusive":
        return "too early to say"
    return evaluation.verdict or "not judged"


def _coloured(status: str) -> tuple[str, str]:
    return f"{status:<12}", COLOURS.get(status, "")


def _few(lines: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    if len(distinct) <= MOST_LINES:
        return distinct
    return [*distinct[:3], f"The report has {len(distinct) - 3} more such lines."]
