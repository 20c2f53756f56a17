import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np  # noqa: F401, for its BLAS.
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from reportgen.process_settings import one_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    """Set from a thread that then ends: threadpoolctl ignores others while the setter lives."""

    def set_to(limits):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(threadpool_limits, limits, "blas").result()

    before = max(blas_threads())
    set_to(2)
    yield
    set_to(before)


def test_threads_that_overlap_keep_one_blas_thread_and_leave_the_callers_settings(two_blas_threads):
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def first():
        with one_thread(), warnings.catch_warnings(action="ignore"):
            first_is_in.set()
            second_is_in.wait()
        first_is_out.set()

    def second():
        first_is_in.wait()
        with one_thread(), warnings.catch_warnings(action="ignore"):
            second_is_in.set()
            first_is_out.wait()
            return blas_threads()

    with ThreadPoolExecutor(2) as threads:
        filters = list(warnings.filters)
        threads.submit(first)
        assert threads.submit(second).result() == {1}
        assert (blas_threads(), warnings.filters) == ({2}, filters)
