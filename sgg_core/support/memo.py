"""Results that belong to an object, and so go when it does. None of them may refer back to it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
_RESULTS = "_results"


def remembered(function: F) -> F:
    """Worked out once for its first argument, which keeps the result. Arguments are given by position."""

    @wraps(function)
    def call(owner: object, *arguments: Any) -> Any:
        results, key = vars(owner).setdefault(_RESULTS, {}), (function, arguments)
        if key not in results:
            results.setdefault(key, function(owner, *arguments))
        return results[key]

    return cast(F, call)


def sharing(owner: T, results: dict[Hashable, Any]) -> T:
    """Have an object keep what is `remembered` in a dict that its equals use too."""
    vars(owner)[_RESULTS] = results
    return owner


class Recent:
    """The few values that were asked for last."""

    def __init__(self, most: int) -> None:
        self._most, self._values, self._lock = most, OrderedDict[Hashable, Any](), Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        made = make()
        with self._lock:
            made = self._values.setdefault(key, made)
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        return made

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
