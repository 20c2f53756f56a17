"""The two places that tasks can be sent to: helper processes, and a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

lazy from joblib.externals import loky

from reportgen.errors import InputError
from reportgen.process_settings import ONE_THREAD, tune_process
from reportgen.version import __version__

CLUSTER_SECONDS = 10


def usable_cores() -> int:
    return loky.cpu_count()  # Unlike os.process_cpu_count, it heeds a container's quota.


@contextmanager
def helper_processes(
    count: int, modules: Sequence[str], are_busy: Callable[[], bool]
) -> Iterator[Executor]:
    """They start by importing `modules`. At the end, idle ones may tidy up, but those that are
    still starting or working are not waited for."""
    start: Any = {"initializer": _start_helper, "initargs": (os.getpid(), modules)}
    if _can_fork():
        forks = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), **start)
        forks.submit(int)  # All are forked at the first task, so that must come before any thread.
        try:
            yield forks
        finally:
            if are_busy():
                forks.kill_workers()
            forks.shutdown()
        return
    # Unlike the standard library's fresh processes, these do not run the caller's script again.
    # loky may take a large library for a leak. It restarts the helper, losing no task.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    fresh = loky.ProcessPoolExecutor(count, env=ONE_THREAD, **start)
    try:
        yield fresh
    finally:
        fresh.shutdown(kill_workers=are_busy())


def _can_fork() -> bool:
    """A fork need not import again what this process has. It is safe on Linux, with one thread."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208


def _start_helper(parent: int, modules: Sequence[str]) -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_leave_with, args=[parent], daemon=True).start()
    import_all(modules)


def import_all(modules: Sequence[str]) -> None:
    for module in modules:
        with suppress(OSError):  # A missing system library is reported by the task that needs it.
            import_module(module)
    gc.freeze()  # loky collects garbage between tasks, and need not scan all that was imported.


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


@contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--cluster needs Dask. In the clone, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CLUSTER_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave out --cluster."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with "
                f"`dask worker {address}`."
            ) from None
        # Otherwise every task would fail there, and be done here without a word.
        versions = client.run(_installed_version, on_error="return")
        if others := [worker for worker, version in versions.items() if version != __version__]:
            raise InputError(
                f"The Dask worker {others[0]} does not have reportgen {__version__}. "
                "Install the same version everywhere."
            )
        yield client


def _installed_version() -> str:
    return __version__
