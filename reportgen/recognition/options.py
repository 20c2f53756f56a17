"""What the options of `check` and `init` state, as keys of a config."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from reportgen.config.datasets import DatasetConfig, Reading
from reportgen.config.explain import first_fault
from reportgen.config.names import folded, matches
from reportgen.config.paths import table_files
from reportgen.config.values import checked_level
from reportgen.errors import InputError
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.formats.files import column_names
from reportgen.readers.gathering import dataset_table
from reportgen.readers.table import Request, Table
from reportgen.recognition.conventions import Entry, columns_of
from reportgen.words import listed

Keys = dict[str, Any]

_WHOLE_FORECASTS = ("quantiles", "samples", "distribution")
FORECAST_OPTIONS = ("mean", "std", "variance", "lower", "upper", "half_width", *_WHOLE_FORECASTS)
_OTHER_OPTIONS = ("level", "by", "truth", "join")
_ROLES = ("group", "order", "series", "horizon", "id", "by", "noise")


def name_of(file: Path) -> str:
    """What to call the data in a file, folder or pattern."""
    plain = next(path for path in (file.resolve(), *file.resolve().parents) if "*" not in path.name)
    return (plain.name if plain.is_dir() else Path(file.name.removesuffix(".gz")).stem) or "data"


@dataclass(frozen=True)
class Options:
    file: Path
    targets: list[str]
    given: Keys

    @classmethod
    def of(cls, file: Path, targets: list[str], given: Keys) -> Self:
        known = {*FORECAST_OPTIONS, *_OTHER_OPTIONS, *DatasetConfig.model_fields}
        if unknown := set(given) - known:
            raise TypeError(f"unknown options: {listed(sorted(unknown))}")
        return cls(file, targets, {k: v for k, v in given.items() if v not in (None, [], {}, ())})

    def get(self, name: str, default: Any = None) -> Any:
        return self.given.get(name, default)

    def only(self, *names: str) -> Keys:
        return {name: self.given[name] for name in names if name in self.given}

    def names_column(self, name: str) -> bool:
        """Whether an option has said that this column is something other than a prediction."""
        lists = self.only("features", "categories", "where").values()
        named = [*self.targets, *self.only(*_ROLES).values(), *(*one for one in lists)]
        return bool(matches(name, named))

    def dataset(self) -> Keys:
        target = self.targets if self.targets[1:] else self.targets[0]
        keys: Keys = {"path": str(self.file.absolute()), "target": target}
        keys |= self.only(*DatasetConfig.model_fields)
        if "features" in keys:  # --features "" asks for none.
            keys["features"] = [name for name in keys["features"] if name]
        if "noise" in keys:
            keys["noise"] = {"std": keys["noise"]}
        if "outcomes" in keys:
            path = Path(self.given["outcomes"]).absolute()
            keys["outcomes"] = {"path": str(path), "join": self.get("join") or self._shared(path)}
        return keys

    def table(self) -> Table:
        return dataset_table(_checked(DatasetConfig, self.dataset()), will_reread=True)

    def reading(self) -> Reading:
        return _checked(Reading, self.only(*Reading.model_fields))

    def forecast(self) -> Entry | None:
        """The forecast's columns, if the options name all of them."""
        entry = self.only("mean", *_WHOLE_FORECASTS) | self.spread()
        if ends := self.only("lower", "upper"):
            if len(ends) < 2:
                raise InputError("An interval needs both --lower and --upper.")
            return entry | {"interval": {**ends, "level": None}}
        return entry if len(entry) > 1 or entry.keys() & _WHOLE_FORECASTS else None

    def spread(self) -> Entry:
        half = self.only("half_width")
        return self.only("std", "variance") | ({"interval": half | {"level": None}} if half else {})

    def settle_levels(self, entries: dict[str, Entry]) -> None:
        """Give --level to each interval, and refuse it where it would change nothing."""
        intervals = [entry["interval"] for entry in entries.values() if "interval" in entry]
        if "level" not in self.given:
            if not intervals:
                return
            ends = listed(columns_of(intervals[0]))
            raise InputError(
                f"A file cannot tell the level of the interval in {ends}. Give it with --level, "
                "such as --level 0.9. Prophet's default is 0.8; that of statsmodels and tidymodels "
                "is 0.95."
            )
        level = checked_level(self.given["level"])
        for interval in intervals:
            interval["level"] = level
        lower = LevelPair.central(level).lower
        if not intervals and not any(lower in one.get("quantiles", ()) for one in entries.values()):
            raise InputError(
                f"--level {level:g} is the level of an interval, but no interval of that level was "
                "found. Name its ends with --lower and --upper, or leave out --level."
            )

    def with_whole_names(self, names: Sequence[str]) -> Self:
        """Put back together the names, such as 2,6-lutidine, that were split at their commas."""
        lists = self.only("features", "categories", "samples")
        whole = {key: _rejoined(pieces, names) for key, pieces in lists.items()}
        return replace(self, given=self.given | whole)

    def _shared(self, outcomes: Path) -> dict[str, str]:
        """Without --join, rows match on every column that both tables have."""
        ours, theirs = (
            column_names(table_files(Path(), str(path))[0], Request(self.reading(), self.targets))
            for path in (self.file, outcomes)
        )
        shared = {
            one: one for one in ours if matches(one, theirs) and not matches(one, self.targets)
        }
        if not shared:
            raise InputError("Say which columns match the two tables, as in --join sample=Sample.")
        return shared


def _rejoined(pieces: Sequence[str], names: Sequence[str]) -> list[str]:
    whole = list(pieces)
    for name in sorted((name for name in names if "," in name), key=len, reverse=True):
        size = name.count(",") + 1
        for at in range(len(whole)):
            if folded(",".join(whole[at : at + size])) == folded(name):
                whole[at : at + size] = [name]
    return whole


def _checked[Section: Reading](section: type[Section], keys: Keys) -> Section:
    try:
        return section(**keys)
    except ValidationError as error:
        key, text = first_fault(error)
        raise InputError(f"--{key.replace('_', '-')}: {text}") from None
