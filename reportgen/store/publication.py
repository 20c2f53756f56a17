"""Moving a finished run into an output folder, so that it can be interrupted at any moment.

Everything that needs disk space is prepared out of sight. One rename then commits the run. What
follows only renames and deletes, and is repeated until it has been seen through. The old top-level
files leave before the new ones come, so that those of two runs never stand side by side.
"""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reportgen.digests import LARGE_BYTES
from reportgen.store.files import Stamp, files_in, sync, write_twice
from reportgen.store.stored import INDEX, MANIFEST, RESULTS, RUNS, Manifest, is_untouched

BOOKKEEPING = ".reportgen"
PENDING = f"{BOOKKEEPING}/pending"
PUBLISHED = f"{BOOKKEEPING}/published.json"


class FileInUseError(Exception):
    """A stored run cannot be copied to the top yet. The message says what to do."""


class Plan(BaseModel, frozen=True, defer_build=True):
    """The changes that one run makes. Once carried out, it records what is published."""

    old: dict[str, Stamp]
    new: dict[str, Stamp]
    expired: list[str]


def published_files(root: Path) -> dict[str, Stamp]:
    try:
        return Plan.model_validate_json((root / PUBLISHED).read_bytes()).new
    except OSError, ValidationError:
        return {}


def recover(root: Path) -> None:
    """See the newest committed run through, and clear away whatever else was left pending."""
    for pending in sorted((root / PENDING).glob("*"), reverse=True):
        publication = Publication(root, pending.name)
        if publication.committed:
            publication.finish()
        else:
            publication.discard()


@dataclass(frozen=True)
class Publication:
    root: Path
    name: str
    _staged: dict[str, Stamp] = field(default_factory=dict)
    _syncing: list[Future[None]] = field(default_factory=list)

    @property
    def staging(self) -> Path:
        return self._pending / "run"

    @property
    def committed(self) -> bool:
        return self._stored.exists() and self._plan.exists()

    def write(self, name: str, parts: Iterable[bytes]) -> None:
        places = [_with_parent(folder / name) for folder in (self.staging, self._copies)]
        self._staged[name] = stamp = write_twice(parts, *places)
        if stamp.size > LARGE_BYTES:  # The disk catches up while the next file is made.
            self._syncing.append((disk := ThreadPoolExecutor(1)).submit(sync, places))
            disk.shutdown(wait=False)

    def prepare(
        self, fingerprint: str, index: str, old: dict[str, Stamp], expired: list[str]
    ) -> None:
        stamps = {n: self._staged.get(n) or self._stage(n) for n in files_in(self.staging)}
        _with_parent(self._copies / INDEX).write_bytes(index.encode())
        index_stamp = Stamp.of(self._copies / INDEX)
        manifest = Manifest(fingerprint=fingerprint, files=stamps, index=index_stamp)
        (self.staging / MANIFEST).write_bytes(manifest.model_dump_json(indent=1).encode())
        plan = Plan(old=old, new=manifest.published, expired=expired)
        self._plan.write_bytes(plan.model_dump_json().encode())
        for started in self._syncing:
            started.result()
        sync([*self._pending.rglob("*"), self._pending, self._pending.parent])

    def commit(self) -> None:
        self.staging.rename(_with_parent(self._stored))

    def finish(self) -> list[str]:
        """Publish and prune. Return the new names of edited files that were in the way."""
        sync([self._stored.parent, self.root])
        plan = Plan.model_validate_json(self._plan.read_bytes())
        for superseded in set(self._pending.parent.iterdir()) - {self._pending}:
            Publication(self.root, superseded.name).discard()
        stale = sorted(plan.old.keys() - plan.new.keys())
        set_aside = self._make_way([*files_in(self._copies), *stale], plan.old)
        for name in files_in(self._copies):
            self._bring_in(name)
        for folder in (*Path(name).parents[:-1] for name in stale):
            with suppress(OSError):  # It is not empty.
                (self.root / folder).rmdir()
        for name in plan.expired:
            if is_untouched(self.root / RUNS / name):
                with suppress(FileInUseError), self._unless_in_use(name):  # Left to a later run.
                    (self.root / RUNS / name).rename(self._pending / name)
        sync({(self.root / name).parent for name in plan.new})
        self._plan.replace(self.root / PUBLISHED)
        self.discard()
        return set_aside

    def discard(self) -> None:
        # Without its plan, whatever resists is no longer committed, and the next run tries again.
        with suppress(OSError):
            self._plan.unlink()
        shutil.rmtree(self._pending, ignore_errors=True)

    def _stage(self, name: str) -> Stamp:
        # A copy, not a link, so that editing the latest report leaves the stored one alone.
        shutil.copy2(self.staging / name, _with_parent(self._copies / name))
        return Stamp.of(self.staging / name)

    def _make_way(self, names: list[str], own: dict[str, Stamp]) -> list[str]:
        """Take all of these files away from the top or, if one is in use, none of them."""
        set_aside = []
        with ExitStack() as undo:
            for name in names:
                path = self.root / name
                if not os.path.lexists(path):
                    continue
                with self._unless_in_use(name):
                    if not (name in own and own[name].matches(path)):
                        moved = path.rename(self._name_for_edited(path))
                        set_aside.append(moved.relative_to(self.root).as_posix())
                    elif name != RESULTS:
                        moved = path.replace(_with_parent(self._withdrawn / name))
                    else:
                        continue
                undo.callback(moved.rename, path)
            # Replaced in one step, since programs poll it.
            if RESULTS in names:
                self._bring_in(RESULTS)
            undo.pop_all()
        return set_aside

    def _bring_in(self, name: str) -> None:
        with self._unless_in_use(name):
            (self._copies / name).replace(_with_parent(self.root / name))

    @contextmanager
    def _unless_in_use(self, name: str) -> Iterator[None]:
        """Windows, and a share that it serves, will not move a file that a program has open."""
        try:
            yield
        except OSError as error:
            if not isinstance(error, PermissionError) and error.errno != errno.EBUSY:
                raise
            raise FileInUseError(
                f"{self.root / name} cannot be replaced, so the top of the folder still shows an "
                f"earlier run. The latest is kept in {self._stored}. If the file is open in "
                "another program, close it and run again."
            ) from error

    def _name_for_edited(self, path: Path) -> Path:
        while os.path.lexists(path):
            path = path.with_stem(f"{path.stem}.edited-{self.name}")
        return path

    @property
    def _pending(self) -> Path:
        return self.root / PENDING / self.name

    @property
    def _copies(self) -> Path:
        return self._pending / "copies"

    @property
    def _withdrawn(self) -> Path:
        return self._pending / "withdrawn"

    @property
    def _plan(self) -> Path:
        return self._pending / "plan.json"

    @property
    def _stored(self) -> Path:
        return self.root / RUNS / self.name


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
