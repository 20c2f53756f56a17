import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reportgen.caching import cached_property, once


class Slow:
    def __init__(self, work):
        self.work = work

    @cached_property
    def value(self):
        return self.work()


def test_threads_that_ask_at_once_share_one_result():
    calls = []
    shared = Slow(lambda: (calls.append(1), time.sleep(0.05), object()))
    with ThreadPoolExecutor(4) as threads:
        values = list(threads.map(lambda _: shared.value, range(4)))
    assert calls == [1]
    assert all(value is values[0] for value in values)


def test_instances_do_not_wait_for_each_other():
    meeting = threading.Barrier(2, timeout=30)
    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(lambda _: Slow(meeting.wait).value, range(2))) == [0, 1]


def test_work_that_fails_is_tried_again():
    results = {}
    with pytest.raises(ZeroDivisionError):
        once(results, "key", lambda: 1 / 0)
    assert once(results, "key", lambda: 7) == once(results, "key", lambda: 8) == 7


def test_an_owner_can_still_be_pickled():
    owner = Slow(time.monotonic)
    assert owner.value == pickle.loads(pickle.dumps(owner)).value
