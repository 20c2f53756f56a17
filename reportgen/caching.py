"""Work that is done once, even if several threads ask for it at the same moment."""

import functools
from collections.abc import Callable, Hashable
from threading import RLock
from typing import TYPE_CHECKING, Any

# Apart from the results, since those are pickled with their owners and a lock cannot be.
_IN_PROGRESS: dict[tuple[int, Hashable], RLock] = {}


def once[T](results: dict[Any, Any], key: Hashable, work: Callable[..., T], *given: Any) -> T:
    if key not in results:
        token = id(results), key
        try:
            with _IN_PROGRESS.setdefault(token, RLock()):
                if key not in results:
                    results[key] = work(*given)
        finally:
            _IN_PROGRESS.pop(token, None)
    return results[key]


class cached_property[T](functools.cached_property[T]):
    """The standard one has no lock, so that each thread would do the same work."""

    if not TYPE_CHECKING:  # The signatures are the inherited ones.

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return once(vars(instance), self.attrname, self.func, instance)
