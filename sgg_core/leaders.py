"""Each pair's few best predicates, best first, with ties in stored order."""

import numpy as np

from sgg_core.kernel import in_parts, kernel

MAX_BETA = 10  # the deepest rank within a pair that an adjustment may scale
_LANES, _LAST = 128, 0xFFFF


def leading_predicates(foreground: np.ndarray, depth: int) -> np.ndarray:
    """(pairs, depth): each pair's best predicates. There are K of them at most."""
    predicates = foreground.shape[1]
    like = np.empty(min(depth, predicates), np.min_scalar_type(predicates))
    return np.concatenate(in_parts(lambda rows: _leading(rows, like), foreground, len(foreground)))


@kernel
def _leading(foreground: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Insertion without a branch, on many pairs side by side. A key is a score's bits, then its column reversed."""
    leaders, bits = np.empty((len(foreground), len(like)), like.dtype), foreground.view(np.int32)
    board, keys = np.empty((len(like), _LANES), np.int64), np.zeros(_LANES, np.int64)
    for start in range(0, len(foreground), _LANES):
        lanes = min(_LANES, len(foreground) - start)
        board[:] = -1
        for predicate in range(foreground.shape[1]):
            for lane in range(lanes):
                keys[lane] = (
                    np.int64(max(bits[np.uint64(start + lane), predicate], 0)) << 16 | _LAST - predicate
                )
            for rank in range(len(like)):
                row = board[rank]
                for lane in range(lanes):
                    row[lane], keys[lane] = max(row[lane], keys[lane]), min(row[lane], keys[lane])
        for lane in range(lanes):
            for rank in range(len(like)):
                leaders[start + lane, rank] = _LAST - (board[rank, lane] & _LAST)
    return leaders
