"""Hot loops, compiled by numba on first use and cached on disk."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
import numpy as np


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A loop that only reads its array arguments. It frees the GIL, so visitors run side by side."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled(*map(read_only, arguments))

    return call


def read_only(argument: Any) -> Any:
    # numba would compile anew for each mix of mapped (read-only) and in-memory arrays.
    if isinstance(argument, np.ndarray) and argument.flags.writeable:
        argument = np.ascontiguousarray(argument).view()
        argument.flags.writeable = False
    return argument
