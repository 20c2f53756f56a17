"""The figures of one run, drawn by the workers while other work goes on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from reportgen.report.figures import render
from reportgen.report.figures.chart import Chart
from reportgen.report.figures.selection import model_charts
from reportgen.report.judged import JudgedModel
from reportgen.report.theme import data_url
from reportgen.workers import Task, Workers


@dataclass(frozen=True)
class Picture:
    chart: Chart
    queue: Callable[[], Task[dict[str, bytes]]]
    """Queues the drawing, the first time that it is called."""

    @property
    def url(self) -> str:
        return data_url(self.queue().result()["report"])


class Gallery:
    """Pictures by dataset and model. A dataset's own pictures have the model None."""

    def __init__(self, workers: Workers, for_report: bool, for_export: bool) -> None:
        self.workers, self._uses = workers, (for_report, for_export)
        self.pictures: dict[tuple[str, str | None], list[Picture]] = {}
        self.problems: list[str] = []

    def add_model(self, outcome: JudgedModel) -> None:
        self.add(outcome.evaluation.dataset, outcome.evaluation.model, model_charts(outcome))

    def add(self, dataset: str, model: str | None, charts: Iterator[Chart]) -> None:
        """Charts are worked out only if they are wanted, and no verdict is lost if one fails."""
        pictures = self.pictures.setdefault((dataset, model), [])
        try:
            for chart in charts if any(self._uses) else ():
                draw = partial(self.workers.submit, render, chart, *self._uses, needs="matplotlib")
                pictures.append(Picture(chart, cache(draw)))
                if chart.on_paper:
                    pictures[-1].queue()
        except Exception as error:
            self.problems.append(f"Figures of {model or dataset} are missing: {error!r}")

    def queue_the_rest(self) -> None:
        """Pictures for the screen alone come last, to be drawn while the PDF is laid out."""
        for pictures in self.pictures.values():
            for picture in pictures:
                picture.queue()

    def export(self, folder: Path, stems: dict[tuple[str, str | None], str]) -> None:
        drawn = {
            f"{stems[owner]}--{picture.chart.name}.{kind}": picture.queue().result()[kind]
            for owner, pictures in self.pictures.items()
            for picture in pictures
            for kind in ("svg", "png")
        }
        folder.mkdir()
        for name, content in drawn.items():
            (folder / name).write_bytes(content)
