"""How masks overlap, worked out on their edges."""

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.support.compiled import inlined, kernel


def mask_ious(first: Masks, second: Masks) -> np.ndarray:
    """Of each mask with the one in the same row. It is 0 where both are empty."""
    return _ious(first.edges, first.spans, second.edges, second.spans)


@inlined
def area(edges: np.ndarray) -> int:
    total = 0
    for at in range(0, len(edges), 2):
        total += edges[at + 1] - edges[at]
    return total


@inlined
def iou(a: np.ndarray, b: np.ndarray) -> float:
    i = j = shared = 0
    while i < len(a) and j < len(b):
        shared += max(min(a[i + 1], b[j + 1]) - max(a[i], b[j]), 0)
        i, j = (i + 2, j) if a[i + 1] < b[j + 1] else (i, j + 2)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


@kernel
def _ious(edges: np.ndarray, spans: np.ndarray, other_edges: np.ndarray, others: np.ndarray) -> np.ndarray:
    ious = np.empty(len(spans))
    for row in range(len(spans)):
        ious[row] = iou(edges[spans[row, 0] : spans[row, 1]], other_edges[others[row, 0] : others[row, 1]])
    return ious
