"""Each pair's few best predicates, best first, with ties in stored order."""

from threading import Lock

import numpy as np

from sgg_core.support.compiled import BLOCK, in_parts, index, kernel

MAX_BETA = 10  # the deepest rank within a pair that an adjustment may scale
_PAIRS_AT_ONCE = 64  # so that no step waits for the one before it


class TopPredicates:
    """Found as deep as the first β needs, which is all that a command asks. A deeper β means a slider."""

    def __init__(self, foreground: np.ndarray) -> None:
        self._foreground, self._found, self._beta = foreground, np.empty((0, 0), np.uint8), 0
        self._finding = Lock()

    def for_beta(self, beta: int) -> np.ndarray:
        """At least those that β scales, and the best of the rest."""
        with self._finding:
            if beta > self._beta:
                beta = max(beta, MAX_BETA) if self._beta else beta
                self._found, self._beta = top_predicates(self._foreground, beta + 1), beta
            return self._found


def top_predicates(foreground: np.ndarray, depth: int) -> np.ndarray:
    """(pairs, depth): each pair's best predicates. There are K of them at most."""
    predicates = foreground.shape[1]
    like = np.empty(min(depth, predicates), np.min_scalar_type(predicates))
    return np.concatenate(in_parts(lambda rows: _leading(rows, like), foreground, len(foreground)))


@kernel
def _leading(foreground: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Takes out each pair's best, again and again. Scores order as their bits do, which lets this use SIMD."""
    top, bits = np.empty((len(foreground), len(like)), like.dtype), foreground.view(np.int32)
    width = -(-bits.shape[1] // BLOCK) * BLOCK
    left = np.full((_PAIRS_AT_ONCE, width), -1, np.int32)
    for start in range(0, len(foreground), _PAIRS_AT_ONCE):
        pairs = index(min(_PAIRS_AT_ONCE, len(foreground) - start))
        for pair in range(pairs):
            for i in range(index(bits.shape[1])):
                left[pair, i] = max(bits[index(start) + pair, i], 0)
        for rank in range(index(len(like))):
            for pair in range(pairs):
                best, first = np.int32(0), np.int32(width)
                for i in range(index(width)):
                    best = max(best, left[pair, i])
                for i in range(index(width)):
                    first = min(first, np.int32(i) if left[pair, i] == best else np.int32(width))
                top[index(start) + pair, rank], left[pair, index(first)] = first, -1
    return top
