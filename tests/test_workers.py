import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module

import pytest

import reportgen
from reportgen import executors
from reportgen.workers import Workers
from tests.support import ROOT, config_for, needs_module, wave


def die_once(marker, home):
    if os.getpid() != home and not marker.exists():
        marker.touch()
        os._exit(1)
    return os.getpid()


def helped(jobs=None, module="json", **options):
    pool = Workers(jobs, **options)
    pool.start([module])
    return pool


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


ELSEWHERE = {"needs": "a library that this process has not loaded"}
NOTEBOOK = """
import os
class Model:
    def predict(self, x):
        return os.getpid(), factor * x
factor = 3
halve = lambda x: (os.getpid(), x / 2)
"""


class PickyError(Exception):
    """Pickles, but cannot be unpickled."""

    def __init__(self, fold, reason):
        super().__init__(f"{reason} in fold {fold}")


class Unloadable:
    """As an object whose module is only installed here."""

    def __reduce__(self):
        return import_module, ("no_such_module",)


def fail():
    raise PickyError(2, "singular")


def assert_whatever_cannot_travel_runs_here(pool):
    here = os.getpid()
    lock = threading.Lock()
    assert pool.submit(lambda _: os.getpid(), lock, **ELSEWHERE).result() == here
    assert pool.submit(lambda _: os.getpid(), Unloadable(), **ELSEWHERE).result() == here
    assert not pool.submit(lambda: threading.Lock(), **ELSEWHERE).result().locked()
    with pytest.raises(PickyError, match="singular in fold 2"):
        pool.submit(fail, **ELSEWHERE).result()


def assert_a_notebooks_code_travels(pool):
    exec(NOTEBOOK, cell := {"__name__": "__main__"})
    for function, expected in ((cell["Model"]().predict, 12), (cell["halve"], 2)):
        process, value = pool.submit(function, 4, **ELSEWHERE).result()
        assert process != os.getpid() and value == expected


def test_an_error_belongs_to_its_task():
    counts = []
    pool = Workers(progress=lambda done, known: counts.append((done, known)))
    bad, good = pool.submit(int, "x"), pool.submit(int, "7")
    assert good.result() == 7
    with pytest.raises(ValueError, match="invalid literal"):
        bad.result()
    assert counts == [(1, 2), (2, 2)]


def test_a_lost_helper_leaves_its_task_to_this_process(tmp_path):
    with helped(2) as pool:
        task = pool.submit(die_once, tmp_path / "died", os.getpid(), **ELSEWHERE)
        assert task.result() == pool.submit(os.getpid, **ELSEWHERE).result() == os.getpid()
    assert (tmp_path / "died").exists()


def test_a_helper_takes_a_notebooks_code_and_outlasts_what_cannot_travel():
    with helped(2) as pool:
        assert_whatever_cannot_travel_runs_here(pool)
        assert_a_notebooks_code_travels(pool)


def test_threads_that_share_a_helper_each_get_their_own_results():
    def squares(start):
        tasks = [pool.submit(pow, number, 2) for number in range(start, start + 300)]
        return [task.result() for task in reversed(tasks)][::-1]

    counts = []
    with helped(2, progress=lambda *count: counts.append(count)) as pool:
        pool.submit(int, **ELSEWHERE).result()
        with ThreadPoolExecutor(4) as threads:
            found = [
                square for part in threads.map(squares, range(0, 1200, 300)) for square in part
            ]
    assert found == [number**2 for number in range(1200)]
    assert [done for done, _ in counts] == list(range(1, 1202))


def test_a_task_that_is_still_running_elsewhere_does_not_delay_the_end():
    start = time.monotonic()
    with helped(3) as pool:
        pool.submit(time.sleep, 60, **ELSEWHERE)
        pool.submit(int, **ELSEWHERE).result()
    assert time.monotonic() - start < 60


def grow():
    sys.ballast = b"x" * 320_000_000
    time.sleep(1.1)  # loky looks at a helper's memory once a second.
    return os.getpid()


@needs_module("psutil")
def test_a_helper_that_grows_large_is_restarted_without_a_warning():
    with helped(2) as pool:
        grown, fresh = (pool.submit(step, **ELSEWHERE).result() for step in (grow, os.getpid))
    assert len({grown, fresh, os.getpid()}) == 3


def test_a_helper_that_cannot_start_leaves_every_task_to_this_process():
    with helped(2, module="no_such_module") as pool:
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
    monkeypatch.setattr(executors, "CLUSTER_SECONDS", 60)
    config = config_for(wave(80), {"gp": {"kind": "gp"}, "lines": {"kind": "quantile"}})
    local = reportgen.run(config, jobs=1)
    assert (
        reportgen.run(config, tmp_path / "out", ["html"], cluster=cluster).evaluations
        == local.evaluations
    )
    with helped(cluster=cluster) as pool:
        assert pool.submit(die_once, tmp_path / "died", os.getpid()).result() != os.getpid()
        assert_whatever_cannot_travel_runs_here(pool)
        assert_a_notebooks_code_travels(pool)
    assert (tmp_path / "died").exists()
    monkeypatch.setattr(executors, "__version__", "99")
    with pytest.raises(reportgen.InputError, match="does not have reportgen 99"):
        reportgen.run(config, cluster=cluster)


@needs_module("distributed")
def test_a_scheduler_that_is_down_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "CLUSTER_SECONDS", 1)
    with pytest.raises(reportgen.InputError, match="No Dask scheduler answers"):
        reportgen.run(config_for(wave(), {"kind": "gp"}), tmp_path / "out", cluster=free_address())
    assert not (tmp_path / "out").exists()
