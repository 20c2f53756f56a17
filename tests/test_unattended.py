"""Whole runs that are killed, overlap or fill the disk. tests/store covers each single step."""

import os
import shutil
import subprocess
import time

import pytest

import reportgen
from reportgen.results.run import Results
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint
from tests.support import COMMAND, ROOT, command, forecasts, needs_pango, wave, write_project

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX process limits")


def start(config, out, *options, **keys):
    arguments = [*COMMAND, "run", config, "--out", out, "--quiet", *options]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **keys)


def assert_whole(out, runs):
    assert len(OutputFolder(out).history()) in runs
    for folder in (out, *(out / "runs").glob("20*")):
        assert Results.model_validate_json((folder / "results.json").read_bytes()).status == "pass"
        assert (folder / "report.html").read_text("utf-8").endswith("</html>")


@pytest.fixture
def project(tmp_path):
    config = write_project(tmp_path, forecasts())
    reportgen.run(config, tmp_path / "out", ["html"], jobs=1)
    return config, tmp_path / "out"


def test_runs_killed_while_writing_lose_nothing_and_leave_no_helper_behind(project):
    config, out = project
    for killed, sign in enumerate(["*/*", "**/d--m.csv", "**/report.html", "**/manifest.json"], 1):
        known = set((out / ".reportgen").glob(sign))
        process = start(config, out, "--format", "html", "--jobs", "2")
        while process.poll() is None and set((out / ".reportgen").glob(sign)) <= known:
            time.sleep(0.001)
        process.kill()
        # Returns only when every process that shares the pipe has gone.
        process.communicate(timeout=60)
        assert_whole(out, range(1, killed + 2))
        OutputFolder(out).is_current(Fingerprint(""))
    before = len(OutputFolder(out).history())
    reportgen.run(config, out, ["html"], jobs=1)
    assert_whole(out, [before + 1])


def test_overlapping_runs_both_finish(project):
    processes = [start(*project, "--format", "html", "--jobs", "1") for _ in range(2)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 2
    assert_whole(project[1], [3])


@posix
@pytest.mark.parametrize("largest_file", [2_000, 50_000])
def test_a_full_disk_leaves_the_last_report(project, largest_file):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    before = (project[1] / "report.html").read_bytes()
    process = start(*project, "--format", "html", "--jobs", "1", preexec_fn=limit)
    message = process.communicate()[1]
    assert (process.returncode, "Traceback" in message) == (2, False)
    assert (project[1] / "report.html").read_bytes() == before
    assert_whole(project[1], [1])


@needs_pango
def test_the_same_inputs_give_the_same_bytes_whatever_the_jobs(tmp_path):
    models = {"gp": {"kind": "gp"}, "lines": {"kind": "quantile", "levels": [0.1, 0.9]}}
    config = write_project(tmp_path, wave(150), models)
    environment = os.environ | {"SOURCE_DATE_EPOCH": "1800000000"}
    for jobs in "12":
        options = "--out", tmp_path / jobs, "--jobs", jobs, "--format", "html,pdf,eln"
        assert command("run", config, *options, env=environment).returncode == 0
    for name in (
        "results.json",
        "report.html",
        "report.pdf",
        "report.eln",
        "predictions/d--gp.csv",
    ):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes(), name


def test_a_stored_format_1_folder_opens_whole_and_grows(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "stored" / "format-1", tmp_path / "out")
    stored = OutputFolder(out).latest()
    original = (stored.path / "results.json").read_bytes()
    assert stored.results.model_dump_json(indent=1, exclude_unset=True).encode() + b"\n" == original
    reportgen.run(write_project(tmp_path, forecasts()), out, ["html"], jobs=1)
    assert "was over-confident" in (out / "report.html").read_text("utf-8")
    assert (stored.path / "results.json").read_bytes() == original
