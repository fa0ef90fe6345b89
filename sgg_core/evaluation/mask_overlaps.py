"""How masks overlap, worked out on their runs."""

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.support.compiled import jit, kernel


def mask_ious(first: Masks, second: Masks) -> np.ndarray:
    """Of each mask with the one in the same row. It is 0 where both are empty."""
    return _ious(first.runs, first.spans, second.runs, second.spans)


@jit()
def _iou(a: np.ndarray, b: np.ndarray) -> float:
    i = j = position = end_a = end_b = shared = 0
    while True:
        while end_a <= position and i < len(a):
            end_a, i = end_a + a[i], i + 1
        while end_b <= position and j < len(b):
            end_b, j = end_b + b[j], j + 1
        if (end := min(end_a, end_b)) <= position:
            return shared / max(float(a[1::2].sum() + b[1::2].sum()) - shared, 1.0)
        shared, position = shared + (end - position) * (i % 2 == 0 and j % 2 == 0), end


@kernel
def _ious(runs: np.ndarray, spans: np.ndarray, other_runs: np.ndarray, others: np.ndarray) -> np.ndarray:
    ious = np.empty(len(spans))
    for row in range(len(spans)):
        ious[row] = _iou(runs[spans[row, 0] : spans[row, 1]], other_runs[others[row, 0] : others[row, 1]])
    return ious
