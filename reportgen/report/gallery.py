"""The figures of one run, drawn by the workers while other work goes on."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.caching import cached_property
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
        return self.workers.submit(render_chart, self.chart, needs="matplotlib")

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

    def add(self, owner: str, charts: Iterable[Chart], room: int, spare: int = 0) -> list[Picture]:
        """Take charts, most important first, until paper has no `room` for more half widths.

        A screen shows `spare` more, and the calibrated view of each.
        """
        added: list[Picture] = []
        is_taken = False
        for chart in self._unless_they_fail(owner, charts):
            size, is_twin = 2 if chart.wide else 1, chart.view == "calibrated"
            if not is_twin:  # A calibrated view follows its chart, and shares its fate.
                if room == spare == 0:
                    break
                is_taken = size <= room or spare > 0
            if not is_taken:
                continue
            on_paper = chart.on_paper and size <= room and (not is_twin or added[-1].on_paper)
            added.append(Picture(chart, on_paper, self.workers))
            if on_paper:
                _ = added[-1].drawing  # Drawn while the next charts are worked out.
                room -= size
            elif not is_twin:
                spare = max(spare - 1, 0)
        self.pictures.extend(added)
        return added

    def start_drawing(self) -> list[Task[Drawing]]:
        """Pictures for the screen alone come last, to be drawn while the PDF is laid out."""
        return [picture.drawing for picture in sorted(self.pictures, key=lambda p: not p.on_paper)]

    def warn_of_missing_fonts(self) -> None:
        """For the pictures that have been drawn."""
        _warn([task.result() for task in self.start_drawing() if task.future.done()])

    def export(self, folder: Path, charts_by_stem: Mapping[str, Iterable[Chart]]) -> None:
        drawings = {
            f"{stem}--{chart.name}": self.workers.submit(
                render_chart, chart, True, needs="matplotlib"
            )
            for stem, charts in charts_by_stem.items()
            for chart in self._unless_they_fail(stem, charts)
        }
        folder.mkdir()
        for name, drawing in drawings.items():
            for kind, content in drawing.result().exports.items():
                (folder / f"{name}.{kind}").write_bytes(content)
        _warn([drawing.result() for drawing in drawings.values()])

    def _unless_they_fail(self, owner: str, charts: Iterable[Chart]) -> Iterator[Chart]:
        """No verdict is lost to a figure."""
        try:
            yield from charts
        except Exception as error:
            self.problems.append(f"Figures of {owner} are missing: {error!r}")


def _warn(drawings: list[Drawing]) -> None:
    for problem in dict.fromkeys(drawing.problem for drawing in drawings if drawing.problem):
        logging.getLogger("reportgen").warning(problem)
