"""Settings that hold for a whole process. A caller's Python is left as it was found."""

import atexit
import ctypes
import gc
import logging
import os
import platform
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# Arrays come and go, and the system would clear their memory anew each time. These are glibc's
# M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX: see mallopt(3).
KEEP_FREED_MEMORY = {-1: 128 << 20, -3: 32 << 20, -8: 1}

SWAPPING = threading.RLock()
"""Hold this while a global such as sys.stdout or rcParams is swapped. Threads that swapped it in
overlap would each put back the other's value."""


def tune_process() -> None:
    """For a process that belongs to reportgen alone."""
    # Set before numpy loads, this spares it threads that would only spin.
    os.environ.update(ONE_THREAD)
    # polars' allocator then gives back the memory of a table that has been read, for numpy to use.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0")
    # Imports and page layout make millions of objects, which the default would keep rescanning.
    gc.set_threshold(600_000, 20, 20)
    atexit.register(gc.freeze)  # And it would scan them once more on the way out.
    if platform.libc_ver()[0] == "glibc":
        for option, value in KEEP_FREED_MEMORY.items():
            ctypes.CDLL(None).mallopt(option, value)
    # With a read-only home, matplotlib finds another place for its cache and says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)


def give_back_memory() -> None:
    """What judging has freed would otherwise stay on top of all that writing a report needs."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _SharedSettings:
    """BLAS threads and warning filters, which the last thread to leave gives back to the caller."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limited: set[str] = set()
        self._restore = ExitStack()

    @contextmanager
    def held(self, blas: Any, openmp: Any) -> Iterator[None]:
        this_thread = ExitStack()
        with self._lock:
            # OpenMP's limit belongs to the calling thread. Leaving it also has threadpoolctl let
            # other threads set BLAS again, so that too happens under the lock.
            this_thread.enter_context(openmp.limit(limits=1))
            if self._users == 0:
                self._restore.enter_context(warnings.catch_warnings())
                self._restore.callback(self._limited.clear)
            self._users += 1
            for library in blas.lib_controllers:
                if library.filepath not in self._limited:
                    self._limited.add(library.filepath)
                    self._restore.callback(library.set_num_threads, library.num_threads)
                library.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock, this_thread:
                self._users -= 1
                if self._users == 0:
                    self._restore.close()


_SHARED = _SharedSettings()


@contextmanager
def one_thread() -> Iterator[None]:
    """One BLAS thread keeps cores from being shared, and sums in the same order everywhere.

    Unlike `threadpool_limits`, this takes microseconds, and threads may overlap in it. Warning
    filters that are set inside do not outlast it.
    """
    with _SHARED.held(*_thread_pools(len(sys.modules))):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> tuple[Any, Any]:
    """Finding the libraries is slow, and only an import can bring a new one."""
    pools = ThreadpoolController()
    return pools.select(user_api="blas"), pools.select(user_api="openmp")
