"""Runs tasks in this process, in helper processes or on a Dask cluster, with the same results."""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any, Self

import cloudpickle

from reportgen import executors
from reportgen.errors import InputError
from reportgen.process_settings import one_thread

Progress = Callable[[int, int], None]
"""Told how many tasks are done, and how many are known so far."""

# Two, so that the next task is already there when one ends.
COURIERS_PER_CORE = 2
# A helper is through fewer tasks than this before this process could load their library.
TASKS_WORTH_AN_IMPORT = 20


class Task[T]:
    def __init__(self, call: Callable[[], T], needs: str | None, workers: Workers) -> None:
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

    def __init__(
        self, jobs: int | None = None, cluster: str | None = None, progress: Progress | None = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {jobs}.")
        self._jobs, self._cluster, self.progress = jobs, cluster, progress
        self._ending = ExitStack()
        self._waiting: dict[Task[Any], None] = {}
        self._changed = threading.Condition()
        self._is_started = self._has_helpers = False
        self._couriers_away = 0
        self._preloaded: Sequence[str] = ()
        self._late_imports: list[Callable[[], None]] = []
        self._known = self._done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.close()

    @property
    def cores(self) -> int:
        """How many of this machine's may be used, that of this process included."""
        return self._jobs or executors.usable_cores()

    def submit[T](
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

    def start(self, modules: Sequence[str], later: Sequence[str] = ()) -> None:
        """Get help, unless there is some already. Helpers begin by importing `modules`, and import
        those for `later` once the first tasks have run out."""
        if self._is_started:
            return
        if self._cluster:
            client = self._ending.enter_context(executors.cluster_client(self._cluster))
            cores = max(16, sum(client.nthreads().values()))  # A cluster may still be growing.
            self._ending.enter_context(self._served_by(client.get_executor(pure=False), cores))
        elif modules and (helpers := self.cores - 1):
            self._preloaded = [*modules, *later]
            self._late_imports = [partial(executors.import_all, later)] * helpers if later else []
            self._ending.enter_context(one_thread())
            processes = executors.helper_processes(
                helpers, modules, lambda: self._couriers_away > 0
            )
            self._ending.enter_context(
                self._served_by(self._ending.enter_context(processes), helpers)
            )

    @contextmanager
    def _served_by(self, executor: Executor, cores: int) -> Iterator[None]:
        couriers = COURIERS_PER_CORE * cores
        self._is_started, self._has_helpers, self._couriers_away = True, True, couriers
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
        if self._cluster:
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
        if self.progress:
            self.progress(self._done, self._known)


def _run_pickled(call: bytes) -> bytes:
    """Only bytes travel, since an executor that fails to unpickle anything stops for good."""
    try:
        function = pickle.loads(call)
        with one_thread():
            return cloudpickle.dumps(function())
    except BaseException:
        return b""  # No pickle, so the task is left to the main process.
