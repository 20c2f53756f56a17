"""What the Python interface returns. Both kinds of object display themselves in Jupyter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from pydantic import PrivateAttr

from reportgen.results.base import Status
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import Results


class ShownEvaluation(Evaluation):
    """An evaluation whose figures are drawn only if it is displayed."""

    _page: Callable[[], str] = PrivateAttr()

    @classmethod
    def of(cls, evaluation: Evaluation, page: Callable[[], str]) -> "ShownEvaluation":
        shown = cls.model_construct(**dict(evaluation))
        shown._page = page
        return shown

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evaluation) and dict(self) == dict(other)

    def __repr__(self) -> str:
        return f"<{self.status}: {self.verdict or 'no verdict'}. {self.summary} {self.next_step}>"

    def _repr_html_(self) -> str:
        return _framed(self._page(), self.model)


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
    pages: Mapping[tuple[str, str], Callable[[], str]] = field(default_factory=dict, repr=False)

    @property
    def status(self) -> Status:
        return self.results.status

    @property
    def evaluations(self) -> list[Evaluation]:
        return [
            ShownEvaluation.of(
                evaluation, self.pages.get((evaluation.dataset, evaluation.model), self.html)
            )
            for evaluation in self.results.evaluations
        ]

    def __repr__(self) -> str:
        return "\n".join(f"{dataset.name}: {dataset.summary}" for dataset in self.results.datasets)

    def _repr_html_(self) -> str:
        return _framed(self.html(), self.results.title)


def _framed(page: str, title: str) -> str:
    """A frame keeps the report's styles and the notebook's apart."""
    style = "width: 100%; height: 48em; border: 1px solid #cbd2d9; background: white"
    return f'<iframe srcdoc="{escape(page)}" title="{escape(title)}" style="{style}"></iframe>'
