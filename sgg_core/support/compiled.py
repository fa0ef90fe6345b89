"""Hot loops, compiled by numba on first use and cached on disk."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any

import numba
import numpy as np

CORES = min(os.cpu_count() or 1, 8)  # more cannot read memory any faster
ROWS_A_CORE = 100_000  # with fewer, waking a thread costs more than it saves
BLOCK = 32  # rows padded to a multiple of this leave a SIMD loop no slow remainder
index = np.uint64  # numba checks a signed index for wrap-around, which stops SIMD
_pool = ThreadPoolExecutor(CORES, "kernel")


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached on disk unless there is no folder that numba can write to."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A step within a kernel, which allocates nothing and so needs no reference counting.

    numba has only a private option for that. Without it, ranking takes ten times as long.
    """
    return jit(error_model="numpy", forceinline=True, _nrt=False)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A loop that only reads its array arguments. It frees the GIL, so visitors run side by side."""
    compiled = jit(nogil=True, error_model="numpy")(function)

    @wraps(compiled, updated=())
    def call(*arguments: Any) -> Any:
        return compiled(*map(read_only, arguments))

    return call


def in_parts(work: Callable[[np.ndarray], np.ndarray], items: np.ndarray, rows: int) -> list[np.ndarray]:
    """A kernel's results for runs of the items, side by side where they cover enough rows of scores."""
    parts = min(CORES, rows // ROWS_A_CORE)
    if parts < 2:
        return [work(items)]
    first, *others = np.array_split(items, parts)
    started = [_pool.submit(work, part) for part in others]
    return [work(first), *(future.result() for future in started)]


def read_only(argument: Any) -> Any:
    # numba would compile anew for each mix of mapped (read-only) and in-memory arrays.
    if isinstance(argument, np.ndarray) and argument.flags.writeable:
        argument = np.ascontiguousarray(argument).view()
        argument.flags.writeable = False
    return argument
