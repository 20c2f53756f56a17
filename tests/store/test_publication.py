import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen import InputError
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint
from tests.store import fake_runs
from tests.store.fake_runs import files_of, hold_open, make_run, read_files, titles, top_files

resource = pytest.importorskip("resource", reason="these faults need a POSIX system")
SCRIPT = [sys.executable, fake_runs.__file__]


def assert_runs_are_whole(out):
    history = OutputFolder(out).history()
    assert [run.path for run in history] == sorted(out.glob("runs/*Z"))
    for run in history:
        stored = read_files(run.path)
        del stored["manifest.json"]
        assert stored == files_of(run.results.title)


@pytest.mark.parametrize(
    ("fault", "earlier"),
    [("kill", []), ("kill", ["first", "last"]), ("full-disk", ["first", "last"])],
    ids=["kill-first-run", "kill", "full-disk"],
)
def test_a_fault_at_any_step_loses_nothing(tmp_path, monkeypatch, fault, earlier):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    original = tmp_path / "original"
    original.mkdir()
    for label in earlier:
        make_run(original, label)
    if earlier:
        (original / "report.pdf").write_bytes(b"annotated")
    subprocess.run([*SCRIPT, fault, original, tmp_path / "copies"], check=True)

    outcomes = []
    for out in (tmp_path / "copies").iterdir():
        folder = OutputFolder(out)
        folder.check()
        assert_runs_are_whole(out)
        before, top = top_files(original), top_files(out)
        stored = titles(folder.history()).split()
        outcomes.append(committed := "new" in stored)
        if committed:
            unedited = {(name, top[name]) for name in top if ".edited-" not in name}
            assert unedited <= before.items() or unedited <= files_of("new").items()
            assert "results.json" in top or not earlier
        else:
            assert (top, stored) == (before, earlier)

        expected = [*earlier[-1:], "new"] if committed else earlier
        if committed and int(out.name) % 2:
            assert folder.is_current(Fingerprint("new"))
        else:
            make_run(out, "next")
            expected = [*expected, "next"]
        top = top_files(out)
        annotated = [top.pop(name) for name in list(top) if ".edited-" in name]
        assert annotated == ([b"annotated"] if earlier else [])
        assert top == files_of(expected[-1])
        assert titles(folder.history()).split() == expected
        assert (out / "runs/index.html").read_text().split() == expected
        assert not list(out.glob(".reportgen/pending/*"))
    assert outcomes.count(False) > 20 and outcomes.count(True) > 10


@pytest.mark.parametrize("name", ["report.pdf", "results.json", "predictions/a.csv"])
@pytest.mark.parametrize("edited", [None, "report.html", "report.pdf"])
@pytest.mark.parametrize("then", ["if-changed", "run"])
def test_runs_are_kept_while_a_file_is_open_and_published_once_it_is_closed(
    tmp_path, name, edited, then
):
    folder = OutputFolder(tmp_path)
    make_run(tmp_path, "a")
    if edited:
        (tmp_path / edited).write_bytes(b"annotated")
    before = top_files(tmp_path)
    with pytest.MonkeyPatch.context() as viewer:
        hold_open(viewer, tmp_path / name)
        for label in "bc":
            folder.check()
            run = make_run(tmp_path, label)
            [problem] = run.problems
            assert Path(name).name in problem and run.name in problem and "close it" in problem
            assert top_files(tmp_path) == before
        assert folder.is_current(Fingerprint("c")).results.problems == [problem]
    if then == "run":
        assert make_run(tmp_path, "d").problems == []
    latest = "d" if then == "run" else "c"
    assert folder.is_current(Fingerprint(latest)).results.problems == []
    top = top_files(tmp_path)
    annotated = [top.pop(name) for name in list(top) if ".edited-" in name]
    assert (top, annotated) == (files_of(latest), [b"annotated"] if edited else [])
    assert (tmp_path / "runs/index.html").read_text() == titles(folder.history())
    assert titles(folder.history()).startswith("a b c")
    assert not list(tmp_path.glob(".reportgen/pending/*"))


def test_an_expired_run_that_is_open_is_deleted_later(tmp_path):
    first = tmp_path / "runs" / make_run(tmp_path, "a").name
    with pytest.MonkeyPatch.context() as viewer:
        hold_open(viewer, first / "report.pdf")
        assert make_run(tmp_path, "b", keep=1).problems == []
    assert (top_files(tmp_path), first.exists()) == (files_of("b"), True)
    make_run(tmp_path, "c", keep=1)
    assert titles(OutputFolder(tmp_path).history()) == "c"


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_share_without_locks_is_refused(tmp_path, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    make_run(tmp_path, "a")
    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(InputError, match="shares have no locks"):
        make_run(tmp_path, "b")
    with pytest.raises(InputError, match="shares have no locks"):
        OutputFolder(tmp_path).is_current(Fingerprint("a"))
    assert top_files(tmp_path) == files_of("a")


def test_a_write_that_stops_halfway_changes_nothing(tmp_path):
    make_run(tmp_path, "first")
    before = read_files(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
        try:
            make_run(tmp_path, "second")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert read_files(tmp_path) == before


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def test_a_real_disk_that_fills_at_any_block_changes_nothing(small_disk):
    out = small_disk / "out"
    make_run(out, "first")
    before = read_files(out)
    room = shutil.disk_usage(small_disk).free
    for free in range(0, room, 4096):
        (small_disk / "ballast").write_bytes(bytes(room - free))
        try:
            make_run(out, "second", keep=1)
            break
        except OSError as error:
            assert error.errno == errno.ENOSPC
            assert read_files(out) == before
    assert free > 0
    assert top_files(out) == files_of("second")


def test_overlapping_runs_take_turns(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*SCRIPT, "overlap", tmp_path, "a"], **pipes) as first,
        subprocess.Popen([*SCRIPT, "overlap", tmp_path, "b"], **pipes) as second,
    ):
        assert first.stdout.readline() == second.stdout.readline() == b"ready\n"
        for process in (first, second):
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert first.returncode == second.returncode == 0
    order = titles(OutputFolder(tmp_path).history()).split()
    assert sorted(order) == ["a"] * 5 + ["b"] * 5
    assert_runs_are_whole(tmp_path)
    assert top_files(tmp_path) == files_of(order[-1])
    assert (tmp_path / "runs/index.html").read_text().split() == order
