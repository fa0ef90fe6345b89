"""The predictions themselves: each image's best triplets after an adjustment."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sgg_core import ragged
from sgg_core.adjustment import Adjustment, Fitted, folds
from sgg_core.evaluation import kernels
from sgg_core.kernel import in_parts, read_only
from sgg_core.scores import Scores


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each image's triplets, best first."""

    offsets: np.ndarray  # (images + 1,)
    pairs: np.ndarray  # rows of `Scores.pairs`
    predicates: np.ndarray
    scores: np.ndarray  # adjusted predicate score × subject score × object score


def rank_triplets(scores: Scores, fitted: Fitted, k: int, graph_constraint: bool = True) -> Ranking:
    """The top k of every image. For one image, pass `scores.take(...)` and `adjustment_of(...)`."""
    width = scores.foreground.shape[1]
    lengths = np.minimum(np.diff(scores.pairs.offsets) * (1 if graph_constraint else width), k)
    offsets = ragged.offsets_of(lengths)
    cells, values = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.float32)
    for images, adjustment in folds(fitted, len(scores)):
        rows, room = ragged.gather(offsets, images)
        cells[rows], values[rows] = kernels.top_triplets(
            kernel_view(scores, adjustment), images, graph_constraint, room
        )
    pairs, predicates = np.divmod(cells, width)
    return Ranking(offsets, pairs, predicates, values)


def best_predicates(scores: Scores, fitted: Fitted, pairs: np.ndarray) -> np.ndarray:
    """What each of the given pairs says under the graph constraint."""
    chosen = np.empty(len(pairs), np.int32)
    for images, adjustment in folds(fitted, len(scores)):
        here: np.ndarray | slice = slice(None)
        if len(images) < len(scores):
            here = np.isin(np.searchsorted(scores.pairs.offsets, pairs, side="right") - 1, images)
        work = partial(kernels.best_predicates, kernel_view(scores, adjustment))
        chosen[here] = np.concatenate(in_parts(work, pairs[here], len(pairs)))
    return chosen


def kernel_view(scores: Scores, adjustment: Adjustment) -> kernels.View:
    table = adjustment.table
    weights = np.zeros(-(-len(table) // kernels.BLOCK) * kernels.BLOCK, np.float32)
    weights[: len(table)] = adjustment.weights
    leaders = scores.leaders if table.shape[1] else np.empty((0, 0), np.uint8)
    arrays = (
        scores.pairs.offsets,
        scores.foreground.reshape(-1),
        scores.pair_confidence,
        weights,
        table,
        leaders,
    )
    return kernels.View(*map(read_only, arrays))
