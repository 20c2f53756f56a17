"""Moving a finished run into an output folder, so that it can be interrupted at any moment.

Everything that needs disk space is prepared out of sight. One rename then commits the run. What
follows only renames and deletes, and is repeated until it has been seen through.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reportgen.store.files import Stamp, files_in, sync
from reportgen.store.stored import INDEX, MANIFEST, RUNS, Manifest, is_untouched

BOOKKEEPING = ".reportgen"
PENDING = f"{BOOKKEEPING}/pending"
PUBLISHED = f"{BOOKKEEPING}/published.json"


class Plan(BaseModel, frozen=True, defer_build=True):
    """The changes that one run makes. Once carried out, it records what is published."""

    old: dict[str, Stamp]
    new: dict[str, Stamp]
    expired: list[str]


def published_files(root: Path) -> dict[str, Stamp]:
    try:
        return Plan.model_validate_json((root / PUBLISHED).read_bytes()).new
    except (OSError, ValidationError):
        return {}


def recover(root: Path) -> None:
    for pending in (root / PENDING).glob("*"):
        publication = Publication(root, pending.name)
        if publication.committed:
            publication.finish()
        else:
            publication.discard()


@dataclass(frozen=True)
class Publication:
    root: Path
    name: str

    @property
    def staging(self) -> Path:
        return self._pending / "run"

    @property
    def committed(self) -> bool:
        return self._stored.exists() and self._plan.exists()

    def prepare(
        self, fingerprint: str, index: str, old: dict[str, Stamp], expired: list[str]
    ) -> None:
        stamps = {name: Stamp.of(self.staging / name) for name in files_in(self.staging)}
        # Copies, not links, so that editing the latest report leaves the stored one alone.
        for name in stamps:
            shutil.copy2(self.staging / name, _with_parent(self._copies / name))
        _with_parent(self._copies / INDEX).write_bytes(index.encode())
        index_stamp = Stamp.of(self._copies / INDEX)
        manifest = Manifest(fingerprint=fingerprint, files=stamps, index=index_stamp)
        (self.staging / MANIFEST).write_bytes(manifest.model_dump_json(indent=1).encode())
        plan = Plan(old=old, new=manifest.published, expired=expired)
        self._plan.write_bytes(plan.model_dump_json().encode())
        sync([*self._pending.rglob("*"), self._pending, self._pending.parent])

    def commit(self) -> None:
        self.staging.rename(_with_parent(self._stored))

    def finish(self) -> list[str]:
        """Publish and prune. Return the new names of edited files that were in the way."""
        sync([self._stored.parent, self.root])
        plan = Plan.model_validate_json(self._plan.read_bytes())
        waiting = files_in(self._copies)
        stale = sorted(plan.old.keys() - plan.new.keys())
        set_aside = [
            self._set_aside(name)
            for name in [*waiting, *stale]
            if os.path.lexists(self.root / name)
            and not (name in plan.old and plan.old[name].matches(self.root / name))
        ]
        for name in waiting:
            (self._copies / name).replace(_with_parent(self.root / name))
        for name in stale:
            self._withdraw(name)
        for name in plan.expired:
            if is_untouched(self.root / RUNS / name):
                (self.root / RUNS / name).rename(self._pending / name)
        sync({(self.root / name).parent for name in plan.new})
        self._plan.replace(self.root / PUBLISHED)
        self.discard()
        return set_aside

    def discard(self) -> None:
        # Whatever resists is tried again by the next run.
        shutil.rmtree(self._pending, ignore_errors=True)

    def _set_aside(self, name: str) -> str:
        path = aside = self.root / name
        while os.path.lexists(aside):
            aside = aside.with_stem(f"{aside.stem}.edited-{self.name}")
        return path.rename(aside).relative_to(self.root).as_posix()

    def _withdraw(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # Still in use.
                (self.root / folder).rmdir()

    @property
    def _pending(self) -> Path:
        return self.root / PENDING / self.name

    @property
    def _copies(self) -> Path:
        return self._pending / "copies"

    @property
    def _plan(self) -> Path:
        return self._pending / "plan.json"

    @property
    def _stored(self) -> Path:
        return self.root / RUNS / self.name


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
