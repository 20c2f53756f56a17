"""Runs tasks in this process, in helper processes or on a Dask cluster, with the same results."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from reportgen.errors import InputError
from reportgen.process_settings import ONE_THREAD, tune_process

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Told how many tasks are done, and how many are known so far."""

CLUSTER_SECONDS = 10
# A helper is through fewer tasks than this before this process could load their library.
TASKS_WORTH_AN_IMPORT = 20


class Task(Generic[T]):
    def __init__(self, call: Callable[[], T], needs: str | None, workers: "Workers") -> None:
        self.call, self.needs, self.future, self._workers = call, needs, Future[T](), workers

    def result(self) -> T:
        self._workers.work_until(self)
        return self.future.result()


class Workers:
    """A queue of tasks that free helpers take from, as does this process while it waits.

    A helper takes nothing until it has started, so no fit waits for one.
    """

    def __init__(self, progress: Progress | None = None) -> None:
        self._waiting: deque[Task[Any]] = deque()
        self._lock = threading.RLock()
        self._executor: Executor | None = None
        self._free_slots = 0
        self._works_too = True
        self._preloaded: Sequence[str] = ()
        self._progress, self._known, self._done = progress, 0, 0

    def submit(
        self, function: Callable[..., T], *arguments: Any, needs: str | None = None
    ) -> Task[T]:
        """`needs` names a library that the task imports, and that is slow to load."""
        task = Task(partial(function, *arguments), needs, self)
        with self._lock:
            self._waiting.append(task)
            self._known += 1
        self._hand_out(freed=0)
        return task

    def helpers_load(self, module: str) -> bool:
        """Whether processes on this machine import the module as they start."""
        return module in self._preloaded

    def work_until(self, wanted: Task[Any]) -> None:
        while not wanted.future.done():
            task = self._take(wanted) if self._works_too else None
            if task:
                self._finish(task, partial(_on_one_thread, task.call))
            else:
                # Not for ever: a lost helper puts its task back in the queue.
                wait([wanted.future], timeout=0.2)

    @contextmanager
    def helped_by_processes(self, jobs: int | None, modules: Sequence[str]) -> Iterator["Workers"]:
        """Use `jobs` cores, this process included. Helpers start by importing `modules`."""
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        helpers = (jobs or cpu_count()) - 1
        if helpers == 0 or not modules:
            yield self
            return
        executor = self._executor = ProcessPoolExecutor(
            helpers, initializer=_start_helper, initargs=(os.getpid(), modules), env=ONE_THREAD
        )
        self._preloaded = modules
        for _ in range(helpers):
            executor.submit(int).add_done_callback(self._started)
        try:
            yield self
        finally:
            self._stop()
            # Idle helpers may tidy up. Those still starting or working are not waited for.
            executor.shutdown(kill_workers=self._free_slots < 2 * helpers)

    @contextmanager
    def helped_by_cluster(self, address: str) -> Iterator["Workers"]:
        with _connect(address) as client:
            self._executor = client.get_executor(pure=False)
            self._free_slots, self._works_too = 1 << 30, False
            try:
                yield self
            finally:
                self._stop()

    def _started(self, first_task: Future[int]) -> None:
        if _is_lost(first_task):
            self._stop()
        # Two slots each, so that the next task is already there when one ends.
        self._hand_out(freed=2)

    def _stop(self) -> None:
        with self._lock:
            self._executor = None

    def _take(self, wanted: Task[Any]) -> Task[Any] | None:
        with self._lock:
            tasks = [wanted] if wanted in self._waiting else []
            task = next(filter(self._is_worth_taking, chain(tasks, self._waiting)), None)
            if task:
                self._waiting.remove(task)
            return task

    def _is_worth_taking(self, task: Task[Any]) -> bool:
        if task.needs is None or task.needs in sys.modules or self._executor is None:
            return True
        return len(self._waiting) >= TASKS_WORTH_AN_IMPORT

    def _hand_out(self, freed: int) -> None:
        with self._lock, suppress(BrokenExecutor):
            self._free_slots += freed
            while self._executor and self._free_slots and self._waiting:
                remote = self._executor.submit(_on_one_thread, self._waiting[0].call)
                self._free_slots -= 1
                remote.add_done_callback(partial(self._collect, self._waiting.popleft()))

    def _collect(self, task: Task[Any], remote: Future[Any]) -> None:
        if _is_lost(remote):
            with self._lock:
                self._executor, self._works_too = None, True
                self._waiting.appendleft(task)
        else:
            self._hand_out(freed=1)
            self._finish(task, remote.result)

    def _finish(self, task: Task[T], outcome: Callable[[], T]) -> None:
        try:
            task.future.set_result(outcome())
        except Exception as error:
            task.future.set_exception(error)
        with self._lock:
            self._done += 1
            if self._progress:
                self._progress(self._done, self._known)


def _is_lost(remote: Future[Any]) -> bool:
    return remote.cancelled() or isinstance(remote.exception(), BrokenExecutor)


def _on_one_thread(call: Callable[[], T]) -> T:
    """One BLAS thread keeps cores from being shared, and sums in the same order everywhere."""
    with threadpool_limits(1):
        return call()


def _start_helper(parent: int, modules: Sequence[str]) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    from joblib.externals.loky import process_executor

    # loky would take a large fit for a leak, and restart the helper with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()
    for module in modules:
        # A missing system library is reported by the task that needs it, without its banner.
        with suppress(OSError), redirect_stdout(None):
            import_module(module)
    gc.freeze()  # loky collects garbage between tasks, and need not scan all that was imported.


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--cluster needs Dask. In the clone, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CLUSTER_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave out --cluster."
        ) from None
    try:
        client.wait_for_workers(1, timeout=CLUSTER_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(
            f"The Dask scheduler at {address} has no workers. Start one with "
            f"`dask worker {address}`."
        ) from None
    return client
