"""Runs tasks in this process, in helper processes or on a Dask cluster, with the same results."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, Generic, TypeVar

import cloudpickle

from reportgen.errors import InputError
from reportgen.process_settings import ONE_THREAD, one_thread, tune_process
from reportgen.version import __version__

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Told how many tasks are done, and how many are known so far."""

CLUSTER_SECONDS = 10
# Two, so that the next task is already there when one ends.
COURIERS_PER_CORE = 2
# A helper is through fewer tasks than this before this process could load their library.
TASKS_WORTH_AN_IMPORT = 20


class Task(Generic[T]):
    def __init__(self, call: Callable[[], T], needs: str | None, workers: "Workers") -> None:
        self.call, self.needs, self.future, self._workers = call, needs, Future[T](), workers
        self.stays_here = False

    def result(self) -> T:
        self._workers.work_until(self)
        return self.future.result()


class Workers:
    """A queue of tasks. Couriers take them to helpers, and this process works while it waits.

    An executor alone would leave this process idle, and hold the first tasks until a helper had
    imported its libraries, which takes longer than all the fits of a small run.
    """

    def __init__(self, progress: Progress | None = None) -> None:
        self._waiting: dict[Task[Any], None] = {}
        self._changed = threading.Condition()
        self._has_helpers = self._has_cluster = False
        self._couriers_away = 0
        self._preloaded: Sequence[str] = ()
        self._late_imports: list[Callable[[], None]] = []
        self._progress, self._known, self._done = progress, 0, 0

    def submit(
        self, function: Callable[..., T], *arguments: Any, needs: str | None = None
    ) -> Task[T]:
        """`needs` names a library that the task imports, and that is slow to load.

        A task that cannot be pickled, or that fails elsewhere for any reason, is run here.
        """
        task = Task(partial(function, *arguments), needs, self)
        with self._changing():
            self._known += 1
            self._waiting[task] = None
        return task

    def helpers_load(self, module: str) -> bool:
        """Whether processes on this machine import the module before they need it."""
        return module in self._preloaded

    def work_until(self, wanted: Task[Any]) -> None:
        while task := self._take_for_this_process(wanted):
            try:
                with one_thread():
                    task.future.set_result(task.call())
            except Exception as error:
                task.future.set_exception(error)
            except BaseException:
                with self._changing():  # Interrupted, but a notebook may ask for it again.
                    self._waiting[task] = None
                raise
            with self._changing():
                self._count_done()

    @contextmanager
    def helped_by_processes(
        self, jobs: int | None, modules: Sequence[str], later: Sequence[str] = ()
    ) -> Iterator["Workers"]:
        """Use `jobs` cores, this process included. Helpers start by importing `modules`, and
        import those for `later` once the first tasks have run out."""
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        helpers = (jobs or cpu_count()) - 1
        if helpers == 0 or not modules:
            yield self
            return
        self._preloaded = [*modules, *later]
        self._late_imports = [partial(_import_all, later)] * helpers if later else []
        executor = ProcessPoolExecutor(
            helpers, initializer=_start_helper, initargs=(os.getpid(), modules), env=ONE_THREAD
        )
        try:
            with one_thread(), self._served_by(executor, helpers):
                # loky may take a large library for a leak. It restarts the helper, losing no task.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                yield self
        finally:
            # Idle helpers may tidy up. Those still starting or working are not waited for.
            executor.shutdown(kill_workers=self._couriers_away > 0)

    @contextmanager
    def helped_by_cluster(self, address: str) -> Iterator["Workers"]:
        self._has_cluster = True
        with _cluster_client(address) as client:
            cores = max(16, sum(client.nthreads().values()))  # A cluster may still be growing.
            with self._served_by(client.get_executor(pure=False), cores):
                yield self

    @contextmanager
    def _served_by(self, executor: Executor, cores: int) -> Iterator[None]:
        couriers = COURIERS_PER_CORE * cores
        self._has_helpers, self._couriers_away = True, couriers
        try:
            for _ in range(couriers):
                threading.Thread(target=self._courier, args=[executor], daemon=True).start()
            yield
        finally:
            with self._changing():
                self._has_helpers = False

    def _courier(self, executor: Executor) -> None:
        try:
            executor.submit(int).result()  # No task is taken before a helper has started.
            while task := self._take_for_helper():
                self._send(task, executor)
        except Exception:
            with self._changing():
                self._has_helpers = False

    def _send(self, task: Task[Any], executor: Executor) -> None:
        try:
            answer = executor.submit(_run_pickled, cloudpickle.dumps(task.call)).result()
            outcome = pickle.loads(answer)
        except BaseException as error:
            with self._changing():
                task.stays_here = True
                self._waiting[task] = None
            if isinstance(error, BrokenExecutor):
                raise
        else:
            with self._changing():
                task.future.set_result(outcome)
                self._count_done()

    def _take_for_helper(self) -> Task[Any] | None:
        with self._changed:
            self._couriers_away -= 1
            while self._has_helpers:
                if self._known and self._late_imports and not self._waiting:
                    self.submit(self._late_imports.pop())
                if task := next((task for task in self._waiting if not task.stays_here), None):
                    del self._waiting[task]
                    self._couriers_away += 1
                    return task
                self._changed.wait()
        return None

    def _take_for_this_process(self, wanted: Task[Any]) -> Task[Any] | None:
        """The wanted task or else another, until the wanted one is done."""
        with self._changed:
            while not wanted.future.done():
                tasks = chain([wanted] if wanted in self._waiting else [], self._waiting)
                if task := next(filter(self._suits_this_process, tasks), None):
                    del self._waiting[task]
                    return task
                self._changed.wait(timeout=1)  # Windows notices Ctrl-C only between waits.
        return None

    def _suits_this_process(self, task: Task[Any]) -> bool:
        if task.stays_here or not self._has_helpers:
            return True
        if self._has_cluster:
            return False
        is_loaded = task.needs is None or task.needs in sys.modules
        return is_loaded or len(self._waiting) >= TASKS_WORTH_AN_IMPORT

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            self._changed.notify_all()  # They wake once the block has ended.
            yield

    def _count_done(self) -> None:
        self._done += 1
        if self._progress:
            self._progress(self._done, self._known)


def _run_pickled(call: bytes) -> bytes:
    """Only bytes travel, since an executor that fails to unpickle anything stops for good."""
    try:
        function = pickle.loads(call)
        with one_thread():
            return cloudpickle.dumps(function())
    except BaseException:
        return b""  # No pickle, so the task is left to the main process.


def _start_helper(parent: int, modules: Sequence[str]) -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_leave_with, args=[parent], daemon=True).start()
    _import_all(modules)


def _import_all(modules: Sequence[str]) -> None:
    for module in modules:
        # A missing system library is reported by the task that needs it, without its banner.
        with suppress(OSError), redirect_stdout(None):
            import_module(module)
    gc.freeze()  # loky collects garbage between tasks, and need not scan all that was imported.


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


@contextmanager
def _cluster_client(address: str) -> Iterator[Any]:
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
