"""The runs kept under runs/: their names, and how they are read back."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from reportgen.results.run import Results
from reportgen.store.files import Stamp, files_in

RUNS = "runs"
INDEX = f"{RUNS}/index.html"
RESULTS = "results.json"
MANIFEST = "manifest.json"
NAME_FORMAT = "%Y-%m-%dT%H-%M-%SZ"
DETAILS = (
    "coverage",
    "levels",
    "findings",
    "actions",
    "rejected_actions",
    "learning",
    "curves",
    "dropped",
)


class Manifest(BaseModel, frozen=True, defer_build=True):
    """What a run wrote. It marks a folder as a run, and tells its files from the user's."""

    fingerprint: str
    files: dict[str, Stamp]
    index: Stamp

    @property
    def published(self) -> dict[str, Stamp]:
        return {**self.files, INDEX: self.index}


@dataclass(frozen=True)
class StoredRun:
    name: str
    path: Path
    results: Results
    fingerprint: str

    @property
    def is_whole(self) -> bool:
        """Whether every model was judged and every format written."""
        return self.results.status != "error" and not self.results.problems


def read_manifest(run: Path) -> Manifest:
    return Manifest.model_validate_json((run / MANIFEST).read_bytes())


def read_results(run: Path) -> Results:
    return Results.model_validate_json((run / RESULTS).read_bytes())


def read_outline(run: Path) -> Results:
    """Read results without the evaluations' details, which take most of the time."""
    fields = from_json((run / RESULTS).read_bytes())
    fields["evaluations"] = [
        {key: evaluation[key] for key in evaluation if key not in DETAILS}
        for evaluation in fields["evaluations"]
    ]
    return Results.model_validate(fields)


def read_run(path: Path, read: Callable[[Path], Results]) -> StoredRun | None:
    """Read a run, unless the folder is damaged, foreign or of a newer format."""
    try:
        return StoredRun(path.name, path, read(path), read_manifest(path).fingerprint)
    except OSError, LookupError, TypeError, ValueError:
        return None


def is_untouched(run: Path) -> bool:
    """Whether deleting this run would lose nothing that the user added or edited."""
    try:
        stamps = read_manifest(run).files
        names = set(files_in(run)) - {MANIFEST}
        return names <= stamps.keys() and all(stamps[name].matches(run / name) for name in names)
    except OSError, ValidationError:
        return False


def dated_folders(runs: Path) -> Iterator[tuple[datetime, Path]]:
    """Yield whatever is named like a run, newest first."""
    for path in sorted(runs.glob("????-??-??T??-??-??Z"), reverse=True):
        with suppress(ValueError):
            yield datetime.strptime(path.name, NAME_FORMAT).replace(tzinfo=UTC), path


def next_name(runs: Path, created: datetime) -> str:
    """Name a run by its time, moved forward if needed so that it sorts after every other."""
    earliest = [time + timedelta(seconds=1) for time, _ in dated_folders(runs)]
    return max([created.astimezone(UTC), *earliest]).strftime(NAME_FORMAT)
