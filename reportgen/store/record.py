"""What identifies a run: its time, its software, and a digest of its inputs."""

import hashlib
import os
import platform
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from pydantic_core import PydanticSerializationError, to_json

from reportgen.config.loading import ConfigFile
from reportgen.digests import FileState, sha256_of, state_of
from reportgen.errors import InputError
from reportgen.results.run import Record
from reportgen.version import __version__


def now() -> datetime:
    """The present, or SOURCE_DATE_EPOCH where reproducible files are wanted."""
    if not (fixed := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.now(UTC).replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except ValueError, OverflowError:
        raise InputError(f"SOURCE_DATE_EPOCH must be seconds since 1970, not {fixed!r}.") from None


def make_record(config_file: ConfigFile | None, command: str) -> Record:
    """Predictions that are judged in memory have no config."""
    models = config_file.config.models.values() if config_file else ()
    packages = ["numpy", "scipy", "scikit-learn"]
    if any(getattr(model, "backend", "") == "botorch" for model in models):
        packages += ["botorch", "torch"]
    versions = {"reportgen": __version__, "Python": platform.python_version()}
    versions |= {d.name: d.version for name in packages for d in metadata.distributions(name=name)}
    return Record(
        created=now(),
        command=command,
        seed=config_file.config.validation.seed if config_file else 0,
        config_sha256=config_file.sha256 if config_file else "",
        versions=versions,
    )


@dataclass(frozen=True)
class Fingerprint:
    """A digest that changes whenever a run would give another report."""

    digest: str
    """Empty if that cannot be promised. No run is then taken for current."""
    hashed: dict[Path, FileState] = field(default_factory=dict)

    def confirmed(self) -> str:
        """The digest to store with a finished run: none if it may have read other bytes."""
        untouched = all(state_of(path) == state for path, state in self.hashed.items())
        return self.digest if untouched else ""


def fingerprint(
    config_file: ConfigFile, files: Iterable[Path], formats: Collection[str]
) -> Fingerprint:
    """Take this before any of `files` is read."""
    if any(map(_holds_code, config_file.config.models.values())):
        return Fingerprint("")
    states = {path: state_of(path) for path in files}
    contents = [(_meaningful_parts(path), _sha256_if_readable(path)) for path in states]
    inputs = ascii([__version__, config_file.sha256, sorted(formats), contents])
    return Fingerprint(hashlib.sha256(inputs.encode()).hexdigest(), states)


def _holds_code(model: object) -> bool:
    """A Python object can change in ways that neither its repr nor its pickle shows."""
    try:
        to_json(getattr(model, "params", None))
    except PydanticSerializationError:
        return True
    return getattr(model, "object", None) is not None


def _meaningful_parts(path: Path) -> list[str]:
    """A project may be moved, but a partition's folder, such as site=north, is data."""
    return [*(folder for folder in path.parent.parts if "=" in folder), path.name]


def _sha256_if_readable(path: Path) -> str | None:
    return sha256_of(path) if os.access(path, os.R_OK) and path.is_file() else None
