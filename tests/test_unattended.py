"""Whole runs that are killed, overlap, fill the disk or are skipped. tests/store has the steps."""

import json
import os
import shutil
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import matplotlib
import numpy as np
import pytest
from typer.testing import CliRunner

import reportgen
from reportgen import api, cli
from reportgen.results.run import Results
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint
from reportgen.store.stored import read_manifest
from tests.store.fake_runs import hold_open, top_files
from tests.support import (
    COMMAND,
    GIVEN,
    ROOT,
    command,
    config_for,
    forecasts,
    needs_pango,
    wave,
    write_project,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX process limits")


def start(config, out, *options, **keys):
    arguments = [*COMMAND, "run", config, "--out", out, "--quiet", *options]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **keys)


def assert_whole(out, runs):
    assert len(OutputFolder(out).history()) in runs
    for folder in (out, *(out / "runs").glob("20*")):
        assert Results.model_validate_json((folder / "results.json").read_bytes()).status == "pass"
        if folder != out or not list(out.glob(".reportgen/pending/*")):
            assert (folder / "report.html").read_text("utf-8").endswith("</html>")


@pytest.fixture
def project(tmp_path):
    config = write_project(tmp_path, forecasts())
    assert reportgen.run(config, tmp_path / "out", ["html"], jobs=1).results.problems == []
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


def runs_again(config, out):
    return bool(reportgen.run(config, out, ["json"], jobs=1, if_changed=True).files)


def test_a_change_to_an_included_template_makes_a_new_run(tmp_path):
    (tmp_path / "record.html").write_text('{% include "footer.txt" %}')
    config, out = write_project(tmp_path, forecasts(), templates="."), tmp_path / "out"
    ran = []
    for footer in ("Flow lab", "Flow lab", "Batch lab"):
        (tmp_path / "footer.txt").write_text(footer)
        ran.append(runs_again(config, out))
    assert ran == [True, False, True]


def test_a_report_of_a_half_written_file_is_not_kept_for_the_whole_one(tmp_path):
    config, out, data = (
        write_project(tmp_path, forecasts()),
        tmp_path / "out",
        tmp_path / "data.csv",
    )
    whole, fingerprint = data.read_bytes(), api.fingerprint

    def start_rewriting_once_hashed(*arguments):
        taken = fingerprint(*arguments)
        data.write_bytes(b"".join(whole.splitlines(keepends=True)[:41]))
        return taken

    with pytest.MonkeyPatch.context() as writer:
        writer.setattr(api, "fingerprint", start_rewriting_once_hashed)
        assert reportgen.run(config, out, ["json"], jobs=1).evaluations[0].rows == 40
    data.write_bytes(whole)
    assert reportgen.run(config, out, ["json"], jobs=1, if_changed=True).evaluations[0].rows == 100
    assert not runs_again(config, out)


def test_a_renamed_partition_makes_a_new_run(tmp_path):
    (partition := tmp_path / "days" / "site=north").mkdir(parents=True)
    forecasts().write_parquet(partition / "part-0.parquet")
    config, out = config_for(str(partition.parent), GIVEN), tmp_path / "out"
    assert [runs_again(config, out), runs_again(config, out)] == [True, False]
    partition.rename(partition.with_name("site=south"))
    assert runs_again(config, out)


def test_a_model_that_is_a_python_object_is_never_skipped(tmp_path):
    def model(inputs, observed, new):
        return {"mean": np.full(len(new), np.mean(observed)), "std": np.ones(len(new))}

    config = config_for(wave(), {"own": model})
    assert [runs_again(config, tmp_path), runs_again(config, tmp_path)] == [True, True]


def test_a_report_that_is_open_gives_exit_3_until_it_is_closed(project):
    config, out = project
    before = top_files(out)
    write_project(config.parent, forecasts(stretch=3))
    arguments = ["run", str(config), "--out", str(out), "--format", "html", "--if-changed"]
    with pytest.MonkeyPatch.context() as viewer:
        hold_open(viewer, out / "report.html")
        for _ in range(2):
            outcome = CliRunner().invoke(cli.app, [*arguments, "--jobs", "1"])
            assert (outcome.exit_code, "close it" in " ".join(outcome.output.split())) == (3, True)
    assert top_files(out) == before
    assert CliRunner().invoke(cli.app, arguments).exit_code == 0
    assert len(OutputFolder(out).history()) == 2
    assert b"over-confident" in top_files(out)["results.json"]


def test_the_correction_is_at_the_top_and_in_the_archive(tmp_path):
    reportgen.run(config_for(forecasts(stretch=3), GIVEN), tmp_path, ["eln"], jobs=1)
    with ZipFile(tmp_path / "report.eln") as archive:
        archived = archive.read("report/report/corrections/d--m.json")
    assert archived == (tmp_path / "corrections" / "d--m.json").read_bytes()


@needs_pango
def test_runs_in_several_threads_agree_and_leave_the_callers_settings(tmp_path, monkeypatch):
    def run(name):
        report = reportgen.run(config_for(wave(40), {"kind": "gp"}), tmp_path / name, jobs=1)
        assert report.results.problems == []
        return top_files(tmp_path / name)

    def settings():
        return dict(dict.items(matplotlib.rcParams)), sys.stdout, sys.stderr, [*warnings.filters]

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    alone = run("alone")
    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(3) as threads:
        before = settings()
        assert [files == alone for files in threads.map(run, "abc")] == [True] * 3
        assert settings() == before


def test_a_stored_format_1_folder_opens_whole_and_grows(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "stored" / "format-1", tmp_path / "out")
    stored = OutputFolder(out).latest()
    original = (stored.path / "results.json").read_bytes()
    assert json.loads(stored.results.model_dump_json(exclude_unset=True)) == json.loads(original)
    reportgen.run(write_project(tmp_path, forecasts()), out, ["html"], jobs=1)
    assert "was over-confident" in (out / "report.html").read_text("utf-8")
    assert (stored.path / "results.json").read_bytes() == original


def test_tables_that_are_written_in_parts_are_published_like_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    config = write_project(tmp_path, forecasts())
    reportgen.run(config, tmp_path / "usual", ["json"], jobs=1)
    monkeypatch.setattr("reportgen.report.tables.ROWS_AT_A_TIME", 7)
    monkeypatch.setattr("reportgen.store.publication.LARGE_BYTES", 0)
    reportgen.run(config, tmp_path / "early", ["json"], jobs=1)
    assert read_manifest(OutputFolder(tmp_path / "early").latest().path) == read_manifest(
        OutputFolder(tmp_path / "usual").latest().path
    )
    assert top_files(tmp_path / "early") == top_files(tmp_path / "usual")
