"""A dataset's keys."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field

from reportgen.config.names import suggestion
from reportgen.config.section import Faults, Section, repeated
from reportgen.config.values import BoundsPair, Encoding, OneOrMore, TableSource


class Noise(Section):
    """The column that states each row's measurement noise. Give one of the two."""

    std: str | None = None
    variance: str | None = None

    @property
    def column(self) -> str:
        return self.std or self.variance or ""


class Reading(Section):
    """What a file may be unable to tell about itself."""

    sheet: str | None = None
    """The workbook's sheet. By default, the first that has the target."""
    encoding: Encoding | None = None
    """The text encoding, such as cp1252. A byte-order mark overrides it. By default, UTF-8."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when numbers such as 1,234 leave it open."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """Needed only when dates such as 03/04/2026 leave it open."""
    categories: list[str] = Field(default_factory=list)
    """Columns that hold labels, even where these look like numbers."""
    missing: OneOrMore = Field(default_factory=list)
    """Values that stand for no value, such as -999 or PENDING."""
    not_missing: OneOrMore = Field(default_factory=list)
    """Numbers that look like such codes, but are real."""

    def stated(self) -> dict[str, Any]:
        """These keys alone, without the others of a dataset."""
        return {key: getattr(self, key) for key in Reading.model_fields}


class Outcomes(Section):
    """Another table that holds the target, such as measurements that arrive later."""

    path: TableSource
    join: dict[str, str] = Field(min_length=1)
    """Column of the dataset: column of this table."""
    sheet: str | None = None


class TargetKeys(Section):
    """What may differ between the targets of one dataset."""

    bounds: BoundsPair | None = None
    """The least and the most that the target can be. Either may be null."""
    resolution: float | None = Field(default=None, gt=0)
    """The step in which the target was recorded."""
    noise: Noise | None = None
    goal: Literal["maximize", "minimize"] | None = None
    """Whether an optimisation seeks a high or a low target."""


class DatasetConfig(Reading, TargetKeys):
    path: TableSource
    """A file, folder or pattern with *, relative to the config. From Python, also a data frame."""
    targets: OneOrMore = Field(alias="target")
    """The column of measured values, or several. Each is judged by itself."""
    per_target: dict[str, TargetKeys] = Field(default_factory=dict)
    """`bounds`, `resolution`, `noise` and `goal` for single targets."""
    outcomes: Outcomes | None = None
    where: dict[str, OneOrMore] = Field(default_factory=dict)
    """Keep only rows with this value, or one of these values, in each column."""
    id: str | None = None
    """The column that names each row in the report and the CSV files."""
    features: list[str] | None = None
    """Input columns. By default, all but row numbers, identifiers, constants and other roles."""
    show_settings: bool = False
    """Show the settings of the experiments to look at again in the report, not only in a CSV."""
    group: str | None = None
    """Rows with the same value here are not independent, and are held out together."""
    order: str | None = None
    """Time or campaign order: numbers or dates."""
    series: str | None = None
    """The column that tells apart the very series that are forecast."""
    horizon: str | None = None
    """How far ahead each forecast was made. `order` is then the time that it is for."""
    window: int | None = Field(default=None, ge=1)
    """Judge only this many of the latest steps of `order`."""
    baseline: str | None = None
    """The model that skill is measured against."""
    test: TableSource | None = None
    """A table to judge fitted models on, instead of cross-validation."""
    candidates: TableSource | None = None
    """A table of inputs to predict and rank."""
    test_sheet: str | None = None
    """The sheet of the workbook in `test`."""
    candidates_sheet: str | None = None
    """The sheet of the workbook in `candidates`."""

    def for_target(self, target: str) -> Self:
        """The dataset as if this were its only target."""
        own = self.per_target.get(target, TargetKeys())
        keys = {key: getattr(own, key) for key in own.model_fields_set}
        return self.model_copy(update={"targets": [target], "per_target": {}, **keys})

    def title(self, name: str, target: str) -> str:
        """What the report calls the dataset `name` when it judges this target."""
        return name if len(self.targets) == 1 else f"{name}-{target}"

    def sources(self) -> list[str]:
        """The paths of all its tables."""
        tables = self.path, self.test, self.candidates, self.outcomes and self.outcomes.path
        return [table for table in tables if isinstance(table, str)]

    def _noises(self) -> list[Noise]:
        return [keys.noise for keys in (self, *self.per_target.values()) if keys.noise]

    def named_columns(self) -> list[str]:
        stated = [noise.column for noise in self._noises()]
        return [*(self.features or []), *self.labelling_columns().values(), *stated]

    def labelling_columns(self) -> dict[str, str]:
        """The columns that say which row is which, by their keys."""
        keys = ("group", "order", "series", "horizon", "id")
        return {key: name for key in keys if (name := getattr(self, key)) is not None}

    def faults(self) -> Faults:
        noises = self._noises()
        if any((noise.std is None) == (noise.variance is None) for noise in noises):
            yield "noise", "give either `std` or `variance`."
        if self.noise and len(self.targets) > 1:
            example = f"per_target: {{{self.targets[0]}: {{noise: ...}}}}"
            yield "noise", f"say which target this is the noise of, as in `{example}`."
        roles: dict[str, Sequence[str]] = {
            "features": self.features or [],
            "categories": self.categories,
            "noise": [noise.column for noise in noises],
            **{key: [name] for key, name in self.labelling_columns().items()},
        }
        for key, columns in roles.items():
            for target in (target for target in self.targets if target in columns):
                yield key, f"{target!r} is the target, so it cannot be used here. Remove it."
        for key, names in (("features", self.features or []), ("target", self.targets)):
            for column in repeated(names):
                yield key, f"{column!r} is listed twice."
        for name in (name for name in self.per_target if name not in self.targets):
            yield "per_target", f"{name!r} is not a target. {suggestion(name, self.targets)}"
        for key in ("test", "candidates"):
            if getattr(self, f"{key}_sheet") is not None and getattr(self, key) is None:
                yield f"{key}_sheet", f"this needs `{key}`, the path of the workbook."
