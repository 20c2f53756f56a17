"""The figures of one run, drawn by the workers while other work goes on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reportgen.report.figures import render_chart
from reportgen.report.figures.chart import Chart, Drawing, Target
from reportgen.report.theme import data_url
from reportgen.workers import Task, Workers


@dataclass
class Picture:
    chart: Chart
    on_paper: bool
    workers: Workers

    @cached_property
    def drawing(self) -> Task[Drawing]:
        """Queued when it is first asked for."""
        return self.workers.submit(render_chart, self.chart, True, False, needs="matplotlib")

    @property
    def url(self) -> str:
        return data_url(self.drawing.result().png)

    @property
    def points(self) -> Sequence[Target]:
        return self.drawing.result().targets


@dataclass(frozen=True)
class Gallery:
    workers: Workers
    pictures: list[Picture] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(
        self, owner: str, charts: Iterable[Chart], room: int, more_on_screen: bool = True
    ) -> list[Picture]:
        """`charts` come most important first, and paper has `room` for so many half widths."""
        added = []
        for chart in self._unless_they_fail(owner, charts):
            if room <= 0 and not more_on_screen and chart.view != "calibrated":
                break
            size = 2 if chart.wide else 1
            on_paper = chart.on_paper and size <= room
            room -= size if on_paper else 0
            added.append(Picture(chart, on_paper, self.workers))
        self.pictures.extend(added)
        return added

    def start_drawing(self) -> list[Task[Drawing]]:
        """Pictures for the screen alone come last, to be drawn while the PDF is laid out."""
        return [picture.drawing for picture in sorted(self.pictures, key=lambda p: not p.on_paper)]

    def missing_fonts(self) -> set[str]:
        """What the pictures that have been drawn say about characters that they could not show."""
        drawn = [task.result() for task in self.start_drawing() if task.future.done()]
        return {drawing.problem for drawing in drawn if drawing.problem}

    def export(self, folder: Path, charts_by_stem: Mapping[str, Iterable[Chart]]) -> None:
        drawings = {
            f"{stem}--{chart.name}": self.workers.submit(
                render_chart, chart, False, True, needs="matplotlib"
            )
            for stem, charts in charts_by_stem.items()
            for chart in self._unless_they_fail(stem, charts)
        }
        folder.mkdir()
        for name, drawing in drawings.items():
            for kind, content in drawing.result().exports.items():
                (folder / f"{name}.{kind}").write_bytes(content)

    def _unless_they_fail(self, owner: str, charts: Iterable[Chart]) -> Iterator[Chart]:
        """No verdict is lost to a figure."""
        try:
            yield from charts
        except Exception as error:
            self.problems.append(f"Figures of {owner} are missing: {error!r}")
