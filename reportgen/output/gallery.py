"""The figures of one run, drawn by the workers while other work goes on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reportgen.figures import render
from reportgen.figures.chart import Chart
from reportgen.figures.selection import model_charts
from reportgen.output.look import data_url
from reportgen.study.outcomes import ModelOutcome
from reportgen.workers import Task, Workers


@dataclass(frozen=True)
class Picture:
    chart: Chart
    task: Task[dict[str, bytes]]

    @property
    def url(self) -> str:
        return data_url(self.task.result()["report"])


class Gallery:
    """Pictures by dataset and model. A dataset's own pictures have the model None."""

    def __init__(self, workers: Workers, for_report: bool, for_export: bool) -> None:
        self.workers, self._uses = workers, (for_report, for_export)
        self.pictures: dict[tuple[str, str | None], list[Picture]] = {}
        self.problems: list[str] = []

    def add_model(self, outcome: ModelOutcome) -> None:
        self.add(outcome.evaluation.dataset, outcome.evaluation.model, model_charts(outcome))

    def add(self, dataset: str, model: str | None, charts: Iterator[Chart]) -> None:
        """Charts are worked out only if they are wanted, and no verdict is lost if one fails."""
        pictures = self.pictures.setdefault((dataset, model), [])
        try:
            for chart in charts if any(self._uses) else ():
                pictures.append(Picture(chart, self.workers.submit(render, chart, *self._uses)))
        except Exception as error:
            self.problems.append(f"Figures of {model or dataset} are missing: {error!r}")

    def export(self, folder: Path, stems: dict[tuple[str, str | None], str]) -> None:
        drawn = {
            f"{stems[owner]}--{picture.chart.name}.{kind}": picture.task.result()[kind]
            for owner, pictures in self.pictures.items()
            for picture in pictures
            for kind in ("svg", "png")
        }
        folder.mkdir()
        for name, content in drawn.items():
            (folder / name).write_bytes(content)
