"""Each predicate's average precision over all pairs of all images, which no factor for a predicate can move."""

from collections.abc import Iterator

import numpy as np

from sgg_core.adjustment import Fitted, adjustment_of
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.ranking import flat_scores
from sgg_core.evaluation.ranking_loops import FlatScores, write_triplet_scores
from sgg_core.support import ragged
from sgg_core.support.compiled import in_parts, index, kernel
from sgg_core.support.memo import remembered

_CELLS = 4_000_000  # scores that are copied at a time


def pair_average_precision(trial: MatchedScores, fitted: Fitted) -> np.ndarray:
    """(K,), in percent; NaN for a predicate with no true triplet.

    A true triplet is found by its best-scoring match. AP is the mean over the true triplets of the precision among
    the pairs that score as high, and 0 for one that is never found.
    """
    if adjustment_of(fitted, 0).table.size:  # its factors depend on a predicate's rank within the pair
        return _average_precision(trial, flat_scores(trial.scores, fitted, None))
    return _unadjusted(trial)  # or rounding, and the folds' different factors, would move it a little


@remembered
def _unadjusted(trial: MatchedScores) -> np.ndarray:
    return _average_precision(trial, flat_scores(trial.scores, trial.unadjusted, None))


def _average_precision(trial: MatchedScores, flat: FlatScores) -> np.ndarray:
    weights, images = trial.hit_weights, ragged.owners(flat.offsets)
    matches = trial.matches.keep(weights.counted[trial.matches.triplets])
    predicates, values = weights.predicates[matches.triplets], np.zeros(len(matches.pairs), np.float32)
    for rows, block in _blocks(flat, images, matches.pairs):
        values[rows] = block[predicates[rows], np.arange(block.shape[1])]
    best = ragged.highest(matches.triplets, values) & (values > 0)
    order = np.flatnonzero(best)[np.lexsort((values[best], predicates[best]))]
    found = np.split(order, np.searchsorted(predicates[order], np.arange(1, len(weights.support))))
    thresholds = [values[rows] for rows in found]

    def reaching(pairs: np.ndarray) -> np.ndarray:
        """For each threshold, how many of these pairs score as high."""
        counts = np.zeros(len(order), np.int64)
        for _, block in _blocks(flat, images, pairs):
            block.sort(axis=1)
            counts += block.shape[1] - np.concatenate(list(map(np.searchsorted, block, thresholds)))
        return counts

    scored = np.flatnonzero(np.bincount(weights.images, weights.counted, len(trial.scenes))[images])
    right = []
    for claims, own in zip(found, thresholds):  # a pair that finds several true triplets is right once
        distinct = own[np.sort(np.unique(matches.pairs[claims], return_index=True)[1])]
        right.append(len(distinct) - np.searchsorted(distinct, own))
    precisions = np.concatenate(right) / sum(in_parts(reaching, scored, len(scored)))
    sums = np.bincount(predicates[order], precisions, len(found))
    return 100 * sums / np.where(weights.true_counts, weights.true_counts, np.nan)


def _blocks(flat: FlatScores, images: np.ndarray, pairs: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of the pairs, each with its triplet scores as (K, pairs)."""
    step = _CELLS // flat.table.shape[1]
    for start in range(0, len(pairs), step):
        rows = slice(start, start + step)
        yield rows, _by_predicate(flat, pairs[rows].astype(np.int64), images[pairs[rows]])


@kernel
def _by_predicate(flat: FlatScores, pairs: np.ndarray, images: np.ndarray) -> np.ndarray:
    block = np.empty((flat.table.shape[1], len(pairs)), np.float32)
    row = np.empty(flat.weights.shape[1], np.float32)
    for place in range(len(pairs)):
        write_triplet_scores(flat, index(flat.folds[images[place]]), pairs[place], row, 0)
        for predicate in range(len(block)):
            block[predicate, place] = row[predicate]
    return block
