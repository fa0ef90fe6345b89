"""The predictions themselves: each image's best triplets after an adjustment."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sgg_core.adjustment import Adjustment, CrossFitted, Fitted
from sgg_core.data.scores import Scores
from sgg_core.evaluation import ranking_loops
from sgg_core.support import ragged
from sgg_core.support.compiled import BLOCK, in_parts, read_only


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each image's triplets, best first."""

    offsets: np.ndarray  # (images + 1,)
    pairs: np.ndarray  # rows of `Scores.pairs`
    predicates: np.ndarray  # -1 for one that the vocabulary lacks
    scores: np.ndarray  # adjusted predicate score × subject score × object score


def rank_triplets(
    scores: Scores, fitted: Fitted, k: int, pair_limit: int | None = 1, floor: float = 0
) -> Ranking:
    """The top k of every image. For one image, pass `scores.take(...)` and `adjustment_of(...)`."""
    width = scores.offered.shape[1]
    limit = min(pair_limit or width, width)
    offsets = ragged.offsets_of(np.minimum(np.diff(scores.pairs.offsets) * limit, k))
    cells, values = ranking_loops.top_triplets(flat_scores(scores, fitted, pair_limit), limit, offsets)
    predicted = values > floor
    pairs, predicates = np.divmod(cells[predicted], width)
    offsets = ragged.offsets_of(predicted)[offsets]
    return Ranking(offsets, pairs, _known(predicates, scores), values[predicted])


def best_predicates(scores: Scores, fitted: Fitted, pairs: np.ndarray) -> np.ndarray:
    """What each of the given pairs predicts under the graph constraint, or -1 for nothing that the vocabulary has."""
    work = partial(ranking_loops.best_predicates, flat_scores(scores, fitted))
    return _known(np.concatenate(in_parts(work, pairs, len(pairs))), scores)


def _known(predicates: np.ndarray, scores: Scores) -> np.ndarray:
    return np.where(predicates < scores.foreground.shape[1], predicates, -1)


def flat_scores(scores: Scores, fitted: Fitted, pair_limit: int | None = 1) -> ranking_loops.FlatScores:
    if isinstance(fitted, Adjustment):
        fitted = CrossFitted((fitted,), np.zeros(len(scores), np.int64))
    table = np.array([adjustment.table for adjustment in fitted.adjustments])
    (folds, known, beta), width = table.shape, scores.offered.shape[1]
    table = np.concatenate([table, np.ones((folds, width - known, beta), np.float32)], axis=1)
    weights = np.zeros((folds, -(-width // BLOCK) * BLOCK), np.float32)
    weights[:, :known] = [adjustment.weights for adjustment in fitted.adjustments]
    weights[:, known:width] = 1
    top = scores.top.for_beta(beta)
    offered, confidence = scores.offered_under(pair_limit)
    pairs = scores.pairs.offsets, offered.reshape(-1), confidence
    return ranking_loops.FlatScores(*map(read_only, (*pairs, fitted.fold_of_image, weights, table, top)))
