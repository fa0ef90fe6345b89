"""Methods that are worked out once for each object and arguments."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def remembered(method: F) -> F:
    """The results live on the object, and so go when it does. Arguments are given by position."""

    @wraps(method)
    def call(self: object, *arguments: Any) -> Any:
        results = vars(self).setdefault(f"_results_of_{method.__name__}", {})
        if arguments not in results:
            results.setdefault(arguments, method(self, *arguments))
        return results[arguments]

    return cast(F, call)
