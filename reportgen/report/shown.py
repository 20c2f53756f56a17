"""What the Python interface returns. Both kinds of object display themselves in Jupyter."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import NoReturn, Protocol

from pydantic import PrivateAttr
lazy from matplotlib.figure import Figure

from reportgen.errors import InputError
from reportgen.report.file_names import FileNames
from reportgen.results.base import Status
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import Results
lazy from reportgen.corrections import Correction

NO_ROWS = "Nothing had changed, so there are no rows to draw. Leave out if_changed."


class Source(Protocol):
    """What an evaluation's report, figures and correction come from."""

    def html(self) -> str: ...

    def save_pdf(self, path: Path, /) -> None: ...

    def figure(self, name: str, /) -> Figure: ...

    def correction(self) -> Correction: ...


class ShownEvaluation(Evaluation):
    """An evaluation that can also be displayed, saved, drawn and applied."""

    _source: Source = PrivateAttr()

    @classmethod
    def of(cls, evaluation: Evaluation, source: Source) -> ShownEvaluation:
        shown = cls.model_construct(**dict(evaluation))
        shown._source = source
        return shown

    @property
    def correction(self) -> Correction:
        """To apply to new predictions. It changes nothing if nothing is advised."""
        return self._source.correction()

    def figure(self, name: str) -> Figure:
        """One figure, such as "qq". An unknown name is answered with this model's choices."""
        return self._source.figure(name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this model's report, as HTML or PDF according to the name."""
        file = Path(path).expanduser()
        if file.suffix.lower() not in (".html", ".pdf"):
            raise InputError(
                f"A report's name ends in .html or .pdf, which {file.name!r} does not."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix.lower() == ".pdf":
            self._source.save_pdf(file)
        else:
            file.write_bytes(self._source.html().encode())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evaluation) and dict(self) == dict(other)

    def __repr__(self) -> str:
        return f"<{self.status}: {self.verdict or 'no verdict'}. {self.summary} {self.next_step}>"

    def _repr_html_(self) -> str:
        return _framed(self._source.html(), self.model)


@dataclass(frozen=True)
class _Stored:
    """An evaluation that `if_changed` read back. Its rows are not in memory."""

    html: Callable[[], str]
    correction_file: Path

    def correction(self) -> Correction:
        return Correction.load(self.correction_file)

    def save_pdf(self, _path: Path, /) -> NoReturn:
        raise InputError(NO_ROWS)

    def figure(self, _name: str, /) -> NoReturn:
        raise InputError(NO_ROWS)


@dataclass(frozen=True)
class Report:
    results: Results
    """The content of results.json."""
    html: Callable[[], str] = field(repr=False)
    folder: Path | None = None
    files: list[str] = field(default_factory=list)
    """What this run wrote, relative to `folder`. Empty if `if_changed` found nothing new."""
    set_aside: list[str] = field(default_factory=list)
    """The new names of files that had been edited, and that this run would have replaced."""
    sources: Mapping[tuple[str, str], Source] = field(default_factory=dict, repr=False)

    @property
    def status(self) -> Status:
        return self.results.status

    @property
    def evaluations(self) -> list[ShownEvaluation]:
        return [
            ShownEvaluation.of(e, self.sources.get((e.dataset, e.model)) or self._stored(e))
            for e in self.results.evaluations
        ]

    def _stored(self, evaluation: Evaluation) -> Source:
        name = FileNames.of(self.results.evaluations).correction(evaluation)
        return _Stored(self.html, Path(self.folder or "", name))

    def __repr__(self) -> str:
        return "\n".join(f"{dataset.name}: {dataset.summary}" for dataset in self.results.datasets)

    def _repr_html_(self) -> str:
        return _framed(self.html(), self.results.title)


def _framed(page: str, title: str) -> str:
    """A frame keeps the report's styles and the notebook's apart."""
    # Otherwise a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width: 100%; height: 48em; border: 1px solid #cbd2d9; background: white"
    return f'<iframe srcdoc="{escape(page)}" title="{escape(title)}" style="{style}"></iframe>'
