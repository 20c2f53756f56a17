"""What identifies a run: its time, its software, and a digest of its inputs."""

import hashlib
import os
import platform
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.results.run import Record
from reportgen.version import __version__


def now() -> datetime:
    """The present, or SOURCE_DATE_EPOCH where reproducible files are wanted."""
    if not (fixed := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.now(UTC).replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except (ValueError, OverflowError):
        raise InputError(f"SOURCE_DATE_EPOCH must be seconds since 1970, not {fixed!r}.") from None


def make_record(config_file: ConfigFile, command: str) -> Record:
    models = config_file.config.models.values()
    packages = ["numpy", "scipy", "scikit-learn"]
    packages += ["botorch", "torch"] * any(getattr(m, "backend", "") == "botorch" for m in models)
    versions = {"reportgen": __version__, "Python": platform.python_version()}
    versions |= {d.name: d.version for name in packages for d in metadata.distributions(name=name)}
    return Record(
        created=now(),
        command=command,
        seed=config_file.config.validation.seed,
        config_sha256=config_file.sha256,
        versions=versions,
    )


def fingerprint(config_file: ConfigFile, files: Iterable[Path], formats: Collection[str]) -> str:
    """Changes whenever a run would give another report."""
    digest = hashlib.sha256(f"{__version__} {config_file.sha256} {sorted(formats)}".encode())
    for path in files:
        digest.update(os.fsencode(path.name))
        if path.is_file() and os.access(path, os.R_OK):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
