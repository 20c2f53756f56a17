"""Runs with made-up files. As a script, makes one in a process that can be interrupted."""

import errno
import itertools
import os
import shutil
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path

from reportgen.results.run import Record, Results
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.utime", "os.chmod"}


def make_results(title, **fields):
    record = Record(created=NOON, command="run", seed=0, config_sha256="0", versions={})
    defaults = {"status": "pass", "evaluations": [], "datasets": [], "record": record}
    return Results(title=title, **defaults | fields)


def files_of(label):
    """Every run has files that replace the last run's, and one that is its own."""
    names = ["report.html", "report.pdf", f"predictions/{label}.csv", f"corrections/{label}.json"]
    files = {name: f"{label} {name}\n".encode() * 500 for name in names}
    return files | {"results.json": make_results(label).model_dump_json().encode()}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_files(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def top_files(out):
    files = read_files(out).items()
    return {name: content for name, content in files if not name.startswith(("runs/", "."))}


def titles(runs):
    return " ".join(run.results.title for run in runs)


def make_run(out, label, keep=None, created=NOON, files=None):
    with OutputFolder(out).new_run(created, Fingerprint(label), keep, titles) as run:
        write_files(run.path, files or files_of(label))
    return run


def hold_open(monkeypatch, held):
    """As on Windows, neither the file nor a folder around it can be moved, replaced or deleted."""

    def guard(change):
        def guarded(*paths, **keys):
            if any(held.is_relative_to(Path(path)) for path in paths):
                raise PermissionError(errno.EACCES, "The file is in use by another process")
            return change(*paths, **keys)

        return guarded

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, guard(getattr(os, name)))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def run_with_fault(out, fault, step):
    """Make run "new" with a fault at one file-system step. Exit with 0 if it has no such step."""
    steps = itertools.count()

    def take_step(*_):
        if next(steps) == step:
            fault()

    def audit(event, arguments):
        if event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            take_step()

    sys.addaudithook(audit)
    os.fsync = take_step
    try:
        make_run(out, "new", keep=2)
    except OSError:
        os._exit(1)
    os._exit(int(next(steps) > step))


def interrupt_every_step(original, copies, fault):
    make_run(copies.with_name("warm-up"), "new")
    for step in itertools.count():
        out = shutil.copytree(original, copies / str(step))
        if (child := os.fork()) == 0:
            run_with_fault(out, fault, step)
        if os.waitpid(child, 0)[1] == 0:
            return


def run_on_cue(out, label):
    make_results(label)
    print("ready", flush=True)
    input()
    for _ in range(5):
        make_run(out, label)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["overlap", out, label]:
            run_on_cue(Path(out), label)
        case [fault, original, copies]:
            faults = {"kill": kill, "full-disk": fill_disk}
            interrupt_every_step(Path(original), Path(copies), faults[fault])
