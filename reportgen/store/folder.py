"""The output folder: every run under runs/, and a copy of the latest at the top."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from reportgen.errors import InputError
from reportgen.results.run import Results
from reportgen.store.files import Stamp, files_in
from reportgen.store.publication import (
    BOOKKEEPING,
    FileInUseError,
    Publication,
    published_files,
    recover,
)
from reportgen.store.record import Fingerprint
from reportgen.store.stored import (
    INDEX,
    RESULTS,
    RUNS,
    StoredRun,
    dated_folders,
    is_untouched,
    next_name,
    read_manifest,
    read_outline,
    read_results,
    read_run,
)
from reportgen.words import listed

RESERVED = ("report.html", "report.pdf", "report.eln", RESULTS, INDEX)


@dataclass(frozen=True)
class NewRun:
    name: str
    path: Path
    """An empty folder for the run's files, which must include results.json."""
    history: list[StoredRun]
    """The runs before this one, oldest first."""
    write: Callable[[str, Iterable[bytes]], None]
    """The quick way for a large file into that folder: takes its name and its parts."""
    set_aside: list[str] = field(default_factory=list)
    """Once the run is published: the new names of edited files that it would have replaced."""
    problems: list[str] = field(default_factory=list)
    """Once the run is stored: why it could not be copied to the top."""


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self) -> None:
        """Raise InputError if a run could not be written here. Writes nothing."""
        for folder in (self.path, self.path / RUNS, self.path / BOOKKEEPING):
            nearest = next(filter(os.path.lexists, [folder, *folder.parents]))
            if not os.path.isdir(nearest):  # noqa: PTH112, since Path.is_dir can raise.
                raise InputError(f"{nearest} is not a folder. Choose another output folder.")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise InputError(f"{nearest} is not writable. Choose another output folder.")
        self._refuse_foreign(RESERVED)

    def latest(self) -> StoredRun | None:
        return next(self._newest_first(read_results), None)

    def history(self) -> list[StoredRun]:
        """Read every run, oldest first, without the details listed in `stored.DETAILS`."""
        return list(self._newest_first(read_outline))[::-1]

    def is_current(self, fingerprint: Fingerprint) -> StoredRun | None:
        """Return the latest run if it has this fingerprint and nothing of it is missing."""
        if not (self.path / RUNS).exists() and not (self.path / BOOKKEEPING).exists():
            return None
        with self._exclusive():
            problems = self._recover()
            latest = self.latest()
            if latest is None or not (_is_of(latest, fingerprint) and latest.is_whole):
                return None
            if problems:  # Another run of the same inputs could not be published either.
                update = {"problems": [*latest.results.problems, *problems]}
                return replace(latest, results=latest.results.model_copy(update=update))
            expected = read_manifest(latest.path).published
            in_place = all((self.path / name).is_file() for name in expected)
            return latest if in_place and self._own_files() == expected else None

    @contextmanager
    def new_run(
        self,
        created: datetime,
        fingerprint: Fingerprint,
        keep: int | None,
        index: Callable[[list[StoredRun]], str],
    ) -> Iterator[NewRun]:
        """Store and publish what the block writes, or change nothing if it raises.

        `keep` counts this run. `index` makes runs/index.html from the runs that will remain.
        Another try at a run that failed in part takes its place, so that a failure which lasts
        cannot crowd out the history.
        """
        with self._exclusive():
            self._recover()
            publication = Publication(self.path, next_name(self.path / RUNS, created))
            history = self.history()
            retried = [old for old in history[-1:] if _is_of(old, fingerprint) and not old.is_whole]
            earlier = history[:-1] if retried else history
            run = NewRun(publication.name, publication.staging, earlier, publication.write)
            try:
                run.path.mkdir(parents=True)
                yield run
                self._refuse_foreign([*files_in(run.path), INDEX])
                digest = fingerprint.confirmed()
                this = StoredRun(run.name, run.path, read_results(run.path), digest)
                surplus = [*earlier, this][:-keep] if keep else []
                expired = [old.name for old in (*surplus, *retried) if is_untouched(old.path)]
                page = index([one for one in (*history, this) if one.name not in expired])
                publication.prepare(digest, page, self._own_files(), expired)
                publication.commit()
            finally:
                if not publication.committed:
                    publication.discard()
            try:
                run.set_aside.extend(publication.finish())
            except FileInUseError as error:
                run.problems.append(str(error))

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        (self.path / BOOKKEEPING).mkdir(parents=True, exist_ok=True)
        # A soft lock is a marker file, which a run killed on another machine would leave for good.
        lock = FileLock(self.path / BOOKKEEPING / "lock", fallback_to_soft=False)
        with ExitStack() as held:
            try:
                held.enter_context(lock)
            except OSError as error:
                raise InputError(
                    f"{self.path} cannot be locked against other runs ({error.strerror}). Some "
                    "network shares have no locks: write to a local folder, and copy from there."
                ) from None
            yield

    def _recover(self) -> list[str]:
        """Finish what an earlier run left undone, or say why that is still not possible."""
        try:
            recover(self.path)
        except FileInUseError as error:
            return [str(error)]
        return []

    def _newest_first(self, read: Callable[[Path], Results]) -> Iterator[StoredRun]:
        return filter(None, (read_run(path, read) for _, path in dated_folders(self.path / RUNS)))

    def _own_files(self) -> dict[str, Stamp]:
        # Either source can be missing: people delete runs, and copy folders without hidden files.
        latest = self.latest()
        stored = read_manifest(latest.path).published if latest else {}
        return stored | published_files(self.path)

    def _refuse_foreign(self, names: Sequence[str]) -> None:
        present = {name for name in names if os.path.lexists(self.path / name)}
        unknown = present - self._own_files().keys()
        # Look again, since an overlapping run may have withdrawn a file in the meantime.
        foreign = {name for name in unknown if os.path.lexists(self.path / name)}
        for folder in {*Path(name).parents[:-1] for name in names}:
            if (self.path / folder).is_file() or (self.path / folder).is_symlink():
                foreign.add(folder.as_posix())
        if foreign:
            raise InputError(
                f"{self.path} holds {listed(sorted(foreign))}, which reportgen did not write and "
                "will not replace. Clear the way, or choose another output folder."
            )


def _is_of(run: StoredRun, inputs: Fingerprint) -> bool:
    return bool(inputs.digest) and run.fingerprint == inputs.digest
