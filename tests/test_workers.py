import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import reportgen
from reportgen import workers
from reportgen.workers import Workers
from tests.support import ROOT, config_for, needs_module, wave


def die_once(marker, home):
    if os.getpid() != home and not marker.exists():
        marker.touch()
        os._exit(1)
    return os.getpid()


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def wait_for_a_helper(pool):
    for _ in range(600):
        if pool.submit(os.getpid).result() != os.getpid():
            return
        time.sleep(0.1)
    raise AssertionError("no helper ever took a task")


def test_an_error_belongs_to_its_task():
    counts = []
    pool = Workers(lambda done, known: counts.append((done, known)))
    bad, good = pool.submit(int, "x"), pool.submit(int, "7")
    assert good.result() == 7
    with pytest.raises(ValueError, match="invalid literal"):
        bad.result()
    assert counts == [(1, 2), (2, 2)]


def test_a_lost_helper_leaves_its_task_to_this_process(tmp_path):
    with Workers().helped_by_processes(2, ["json"]) as pool:
        wait_for_a_helper(pool)
        assert pool.submit(die_once, tmp_path / "died", os.getpid()).result() == os.getpid()
    assert (tmp_path / "died").exists()


def test_a_few_tasks_with_a_slow_library_are_left_to_the_helper():
    with Workers().helped_by_processes(2, ["json"]) as pool:
        assert pool.submit(os.getpid, needs="a_library_not_loaded_here").result() != os.getpid()


def test_a_helper_that_cannot_start_leaves_every_task_to_this_process():
    with Workers().helped_by_processes(2, ["no_such_module"]) as pool:
        assert pool.submit(os.getpid, needs="no_such_module").result() == os.getpid()


@pytest.fixture
def cluster(tmp_path):
    address = free_address()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = ["scheduler", "--port", address.rpartition(":")[2], *local]
    worker = [
        "worker",
        address,
        "--nthreads",
        "1",
        "--no-nanny",
        "--local-directory",
        tmp_path,
        *local,
    ]
    with ExitStack() as stack:
        for arguments in (scheduler, worker, worker):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments], cwd=ROOT, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield address


@needs_module("distributed")
def test_a_cluster_gives_the_same_numbers_and_survives_a_killed_worker(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "CLUSTER_SECONDS", 60)
    config = config_for(wave(80), {"gp": {"kind": "gp"}, "lines": {"kind": "quantile"}})
    local = reportgen.run(config, jobs=1)
    assert (
        reportgen.run(config, tmp_path / "out", ["html"], cluster=cluster).evaluations
        == local.evaluations
    )
    with Workers().helped_by_cluster(cluster) as pool:
        assert pool.submit(die_once, tmp_path / "died", os.getpid()).result() != os.getpid()
    assert (tmp_path / "died").exists()


@needs_module("distributed")
def test_a_scheduler_that_is_down_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CLUSTER_SECONDS", 1)
    with pytest.raises(reportgen.InputError, match="No Dask scheduler answers"):
        reportgen.run(config_for(wave(), {"kind": "gp"}), tmp_path / "out", cluster=free_address())
    assert not (tmp_path / "out").exists()
