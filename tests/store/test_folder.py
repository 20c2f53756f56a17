import os
import shutil
import subprocess
import sys
from datetime import timedelta, timezone

import pytest

from reportgen import InputError
from reportgen.results.checks import Finding
from reportgen.results.evaluation import Evaluation
from reportgen.store import files
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint
from tests.store.fake_runs import (
    NOON,
    files_of,
    make_results,
    make_run,
    read_files,
    titles,
    top_files,
    write_files,
)


def stored(out):
    return titles(OutputFolder(out).history())


def test_the_latest_run_is_at_the_top_and_every_run_is_kept(tmp_path):
    first = make_run(tmp_path, "a", files=files_of("a") | {"figures/fan.svg": b"<svg/>"})
    second = make_run(tmp_path, "b")
    assert top_files(tmp_path) == files_of("b")
    assert not (tmp_path / "figures").exists()
    assert (tmp_path / "runs" / first.name / "figures/fan.svg").read_bytes() == b"<svg/>"
    assert (tmp_path / "runs/index.html").read_text() == "a b"
    assert titles(second.history) == "a"
    assert OutputFolder(tmp_path).latest().fingerprint == "b"


def test_history_has_the_numbers_and_the_latest_run_has_everything(tmp_path):
    outline = Evaluation(dataset="d", model="m", status="pass", summary="", metrics={"rmse": 0.1})
    finding = Finding(check="bias", status="pass", message="")
    results = make_results("a", evaluations=[outline.model_copy(update={"findings": [finding]})])
    make_run(tmp_path, "a", files={"results.json": results.model_dump_json().encode()})
    assert OutputFolder(tmp_path).latest().results == results
    assert OutputFolder(tmp_path).history()[0].results == make_results("a", evaluations=[outline])


def test_names_are_utc_and_in_order_whatever_the_clock_does(tmp_path):
    tokyo = NOON.astimezone(timezone(timedelta(hours=9)))
    times = [tokyo, NOON, NOON - timedelta(days=400), NOON + timedelta(hours=1)]
    assert [make_run(tmp_path, "a", created=time).name for time in times] == [
        "2026-03-01T12-00-00Z",
        "2026-03-01T12-00-01Z",
        "2026-03-01T12-00-02Z",
        "2026-03-01T13-00-00Z",
    ]


def test_looking_writes_nothing(tmp_path):
    folder = OutputFolder(tmp_path / "not/yet")
    folder.check()
    assert (folder.latest(), folder.history(), folder.is_current(Fingerprint("a"))) == (
        None,
        [],
        None,
    )
    assert not list(tmp_path.iterdir())


def test_an_exception_changes_nothing(tmp_path):
    make_run(tmp_path, "a")
    before = read_files(tmp_path)
    new_run = OutputFolder(tmp_path).new_run(NOON, Fingerprint("b"), 1, titles)
    with pytest.raises(KeyboardInterrupt), new_run as run:
        write_files(run.path, files_of("b"))
        raise KeyboardInterrupt
    assert read_files(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["report.html", "report.pdf", "report.eln", "results.json", "runs/index.html", "runs"]
)
def test_check_refuses_a_foreign_file(tmp_path, name):
    write_files(tmp_path, {name: b"mine"})
    with pytest.raises(InputError, match=name):
        OutputFolder(tmp_path).check()
    assert read_files(tmp_path) == {name: b"mine"}


def test_check_refuses_a_path_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for out in (tmp_path / "file", tmp_path / "file/below"):
        with pytest.raises(InputError, match="file is not a folder"):
            OutputFolder(out).check()
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(InputError, match="not writable"):
        OutputFolder(tmp_path / "new").check()


@pytest.mark.parametrize("name", ["predictions/a.csv", "predictions"])
def test_a_foreign_file_in_the_way_stops_the_run(tmp_path, name):
    write_files(tmp_path, {name: b"mine"})
    with pytest.raises(InputError, match=name):
        make_run(tmp_path, "a")
    assert (top_files(tmp_path), stored(tmp_path)) == ({name: b"mine"}, "")


def test_other_files_are_left_where_they_are(tmp_path):
    mine = {"notes.txt": b"1", "predictions/mine.csv": b"2", "runs/old/results.json": b"3"}
    write_files(tmp_path, mine)
    make_run(tmp_path, "a")
    make_run(tmp_path, "b", keep=1)
    assert mine.items() <= read_files(tmp_path).items()


@pytest.mark.parametrize("name", ["report.pdf", "predictions/a.csv", "runs/index.html"])
def test_an_edited_file_is_set_aside(tmp_path, name):
    first = make_run(tmp_path, "a")
    edited = (tmp_path / name).read_bytes().upper()
    (tmp_path / name).write_bytes(edited)
    OutputFolder(tmp_path).check()
    aside = name.replace(".", ".edited-2026-03-01T12-00-01Z.")
    assert make_run(tmp_path, "b").set_aside == [aside]
    assert (tmp_path / aside).read_bytes() == edited
    assert files_of("b").items() <= top_files(tmp_path).items()
    assert files_of("a").items() <= read_files(tmp_path / "runs" / first.name).items()


def test_keep_spares_runs_that_the_user_added_to_or_edited(tmp_path):
    a, b, c, _ = (tmp_path / "runs" / make_run(tmp_path, label).name for label in "abcd")
    (a / "predictions/notes.txt").write_text("mine")
    (b / "report.pdf").write_text("annotated")
    (c / "report.pdf").unlink()
    make_run(tmp_path, "e", keep=2)
    assert stored(tmp_path) == (tmp_path / "runs/index.html").read_text() == "a b d e"
    assert not c.exists()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("results.json", lambda content: content[:50]),
        ("results.json", lambda content: content.replace(b'"format":1', b'"format":2')),
        ("results.json", lambda _: b"[]"),
        ("manifest.json", lambda _: b"\xff\x00"),
    ],
    ids=["cut-short", "newer-format", "other-json", "bad-manifest"],
)
def test_an_unreadable_run_is_skipped_and_never_deleted(tmp_path, name, damage):
    make_run(tmp_path, "a")
    run = tmp_path / "runs" / make_run(tmp_path, "b").name
    (run / name).write_bytes(damage((run / name).read_bytes()))
    (tmp_path / "runs/2026-99-99T00-00-00Z").mkdir()
    before = read_files(run)
    assert stored(tmp_path) == "a"
    assert OutputFolder(tmp_path).is_current(Fingerprint("a")) is None
    make_run(tmp_path, "c", keep=1)
    assert (stored(tmp_path), top_files(tmp_path)) == ("c", files_of("c"))
    assert read_files(run) == before


def test_a_run_is_current_while_its_fingerprint_and_files_are_in_place(tmp_path):
    folder = OutputFolder(tmp_path)
    make_run(tmp_path, "a")
    latest = make_run(tmp_path, "b")
    (tmp_path / "report.pdf").write_text("annotated")
    assert folder.is_current(Fingerprint("a")) is None
    assert folder.is_current(Fingerprint("b")).name == latest.name
    (tmp_path / "predictions/b.csv").unlink()
    assert folder.is_current(Fingerprint("b")) is None


@pytest.mark.parametrize("failure", [{"problems": ["No PDF."]}, {"status": "error"}])
def test_a_run_that_failed_in_part_is_tried_again_and_costs_no_history(tmp_path, failure):
    folder, results = OutputFolder(tmp_path), make_results("b", **failure)
    failed = files_of("b") | {"results.json": results.model_dump_json().encode()}
    make_run(tmp_path, "a")
    for _ in range(3):
        run = make_run(tmp_path, "b", keep=2, files=failed)
        assert folder.is_current(Fingerprint("b")) is None
        assert (titles(run.history), stored(tmp_path)) == ("a", "a b")
    mended = make_run(tmp_path, "b", keep=2)
    assert (folder.is_current(Fingerprint("b")).name, stored(tmp_path)) == (mended.name, "a b")


@pytest.mark.parametrize("lost", ["nothing", ".reportgen", "runs"])
def test_a_copied_folder_carries_on(tmp_path, monkeypatch, lost):
    monkeypatch.setattr(files, "LARGE_BYTES", 1000)
    make_run(tmp_path / "original", "a")
    out = tmp_path / "copy"
    write_files(out, read_files(tmp_path / "original"))
    shutil.rmtree(out / lost, ignore_errors=True)
    OutputFolder(out).check()
    assert bool(OutputFolder(out).is_current(Fingerprint("a"))) == (lost != "runs")
    assert make_run(out, "b", keep=1).set_aside == []
    assert (stored(out), top_files(out)) == ("b", files_of("b"))


def test_a_large_file_is_hashed_once_and_an_edit_is_still_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 1000)
    make_run(tmp_path, "a")
    hashed, sha256 = [], files.sha256_of
    monkeypatch.setattr(files, "sha256_of", lambda path: hashed.append(path.name) or sha256(path))
    make_run(tmp_path, "b", keep=1)
    assert [name for name in hashed if name.endswith(".csv")] == ["b.csv"]
    (tmp_path / "report.pdf").write_bytes(files_of("c")["report.pdf"])
    os.utime(tmp_path / "report.pdf", (0, 0))
    assert len(make_run(tmp_path, "d").set_aside) == 1


def test_a_year_of_runs(tmp_path):
    first = tmp_path / "runs" / make_run(tmp_path, "a").name
    for day in range(1, 365):
        name = f"{NOON + timedelta(days=day):%Y-%m-%dT%H-%M-%SZ}"
        shutil.copytree(first, first.with_name(name), copy_function=os.link)
    assert len(make_run(tmp_path, "b").history) == 365
    make_run(tmp_path, "c", keep=3)
    assert stored(tmp_path) == "a b c"


def test_the_folder_does_not_depend_on_where_it_is(tmp_path):
    for place in ("here", "there"):
        make_run(tmp_path / place, "a")
    assert read_files(tmp_path / "here") == read_files(tmp_path / "there")


def test_no_numerical_library_is_imported():
    code = "import sys, reportgen.store.folder; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_file_that_is_written_in_parts_is_whole_in_both_places(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 10)
    parts, places = [bytes([at]) * 5000 for at in range(9)], (tmp_path / "a", tmp_path / "b")
    stamp = files.write_twice(iter(parts), *places)
    assert [place.read_bytes() for place in places] == [b"".join(parts)] * 2
    assert [files.Stamp.of(place) for place in places] == [stamp] * 2
