"""The few best of many scores, best first, with ties in stored order."""

import numba
import numpy as np

from sgg_core.kernel import kernel

MAX_BETA = 10  # the deepest rank within a pair that an adjustment may scale


@numba.njit(cache=True, inline="always")
def offer(values: np.ndarray, items: np.ndarray, held: int, value: float, item: int) -> int:
    """Put an item in its place on a board of the best so far. Returns how many the board now holds."""
    if held == len(values) and value <= values[held - 1]:
        return held
    place = min(held, len(values) - 1)
    while place > 0 and values[place - 1] < value:
        values[place], items[place] = values[place - 1], items[place - 1]
        place -= 1
    values[place], items[place] = value, item
    return min(held + 1, len(values))


def leading_predicates(foreground: np.ndarray, depth: int) -> np.ndarray:
    """(pairs, depth): each pair's best predicates. There are K of them at most."""
    predicates = foreground.shape[1]
    return _leading(foreground, np.empty(min(depth, predicates), np.min_scalar_type(predicates)))


@kernel
def _leading(foreground: np.ndarray, like: np.ndarray) -> np.ndarray:
    leaders = np.empty((len(foreground), len(like)), like.dtype)
    values, items = np.empty(len(like), np.float32), np.empty(len(like), np.int64)
    for pair in range(len(foreground)):
        held = 0
        for predicate in range(foreground.shape[1]):
            held = offer(values, items, held, foreground[pair, predicate], predicate)
        for rank in range(held):
            leaders[pair, rank] = items[rank]
    return leaders
