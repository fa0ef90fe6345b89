"""The loops that run for every slider value: adjust the scores and rank them, in one pass.

Each takes a `View`. Its `weights` are padded with zeros to whole SIMD blocks and its scores are flat, so that
the loop over one pair's scores can run on into the next pair's and leave no slow remainder.
"""

from typing import NamedTuple

import numba
import numpy as np

from sgg_core.support.compiled import BLOCK, index, kernel

NEVER = np.iinfo(np.int32).max  # the rank of a true triplet that no prediction hits


class View(NamedTuple):
    """Scores under an adjustment for each fold of images. An adjustment has either weights or a table."""

    offsets: np.ndarray  # of each image's pairs
    scores: np.ndarray  # (pairs × K,)
    confidence: np.ndarray  # (pairs,)
    folds: np.ndarray  # (images,)
    weights: np.ndarray  # (folds, K + padding)
    table: np.ndarray  # (folds, K, β)
    top: np.ndarray  # (pairs, more than β); read only if β > 0


# These allocate nothing, so they skip reference counting.
_inner = numba.njit(cache=True, error_model="numpy", _nrt=False, forceinline=True)  # type: ignore[call-overload]


@_inner
def _extent(view: View, pair: int) -> tuple[np.uint64, np.uint64]:
    """Where a pair's scores start, and how many values may be read from there."""
    start = pair * view.table.shape[1]
    return index(start), index(min(view.weights.shape[1], len(view.scores) - start))


@_inner
def _scaled_top(view: View, fold: np.uint64, pair: int, rank: int) -> tuple[int, float]:
    predicate = view.top[index(pair), index(rank)]
    score = view.scores[index(pair * view.table.shape[1]) + predicate]
    return predicate, score * view.table[fold, predicate, index(rank)] if rank < view.table.shape[
        2
    ] else score


@_inner
def _best_score(view: View, fold: np.uint64, pair: int) -> np.float32:
    """Compared by their bits, which order as the scores do and let the maximum use SIMD."""
    best, beta = np.int32(0), view.table.shape[2]
    if beta:  # only the first β are scaled, and the next is the best of the rest
        for rank in range(min(beta + 1, view.table.shape[1])):
            best = max(best, np.float32(_scaled_top(view, fold, pair, rank)[1]).view(np.int32))
    else:
        start, length = _extent(view, pair)
        for i in range(length):
            best = max(best, np.float32(view.scores[start + i] * view.weights[fold, i]).view(np.int32))
    return np.int32(best).view(np.float32)


@_inner
def _best_predicate(view: View, fold: np.uint64, pair: int, best: float) -> int:
    """The first whose adjusted score is `best`."""
    last, beta = np.int32(view.table.shape[1]), view.table.shape[2]
    first = last
    if beta:
        for rank in range(min(beta + 1, view.table.shape[1])):
            predicate, score = _scaled_top(view, fold, pair, rank)
            first = min(first, np.int32(predicate) if score == best else last)
    else:
        start, length = _extent(view, pair)
        for i in range(length):
            first = min(
                first, np.int32(i) if view.scores[start + i] * view.weights[fold, i] == best else last
            )
    return int(first)


@_inner
def _write_triplet_scores(view: View, fold: np.uint64, pair: int, out: np.ndarray, at: int) -> None:
    """A pair's adjusted scores times its confidence, then zeros."""
    (start, length), confidence = _extent(view, pair), view.confidence[index(pair)]
    for i in range(length):
        out[index(at) + i] = view.scores[start + i] * view.weights[fold, i] * confidence
    for i in range(length, index(view.weights.shape[1])):  # the very last pairs have nothing to run on into
        out[index(at) + i] = 0
    for rank in range(view.table.shape[2]):
        predicate, score = _scaled_top(view, fold, pair, rank)
        out[index(at) + predicate] = score * confidence


@_inner
def _ahead(values: np.ndarray, length: int, score: float, position: int) -> int:
    """How many of the first values rank before `score`, which is stored at `position` among them."""
    count, before = np.int32(0), np.int32(position)
    for i in range(index(length)):
        value = values[i]
        count = np.int32(count + ((value > score) | ((value == score) & (np.int32(i) < before))))
    return int(count)


@_inner
def _offer(values: np.ndarray, items: np.ndarray, held: int, value: float, item: int) -> int:
    """Put an item in its place on a board of the best so far. Returns how many the board now holds."""
    if held == len(values) and value <= values[held - 1]:
        return held
    place = min(held, len(values) - 1)
    while place > 0 and values[place - 1] < value:
        values[place], items[place] = values[place - 1], items[place - 1]
        place -= 1
    values[place], items[place] = value, item
    return min(held + 1, len(values))


@_inner
def _most_pairs(view: View) -> int:
    most = 0
    for image in range(len(view.offsets) - 1):
        most = max(most, view.offsets[image + 1] - view.offsets[image])
    return most


@kernel
def constrained_ranks(
    view: View,
    triplet_offsets: np.ndarray,
    predicates: np.ndarray,
    match_offsets: np.ndarray,
    match_pairs: np.ndarray,
    images: np.ndarray,
) -> np.ndarray:
    """For each true triplet of `images`, how many pairs rank before the first that hits it."""
    ranks = np.full(len(predicates), NEVER, np.int32)
    best, scores = np.empty(_most_pairs(view), np.float32), np.empty(_most_pairs(view) + BLOCK, np.float32)
    for image in images:
        fold = index(view.folds[image])
        start, pairs = view.offsets[image], view.offsets[image + 1] - view.offsets[image]
        for i in range(pairs):
            best[i] = _best_score(view, fold, start + i)
            scores[i] = best[i] * view.confidence[index(start + i)]
        for i in range(BLOCK):
            scores[index(pairs + i)] = 0
        for triplet in range(triplet_offsets[image], triplet_offsets[image + 1]):
            hit = -1
            for match in range(match_offsets[triplet], match_offsets[triplet + 1]):
                i = match_pairs[match] - start
                if (hit < 0 or scores[i] > scores[hit]) and _best_predicate(
                    view, fold, start + i, best[i]
                ) == predicates[triplet]:
                    hit = i
            if hit >= 0:
                ranks[triplet] = _ahead(scores, -(-pairs // BLOCK) * BLOCK, scores[hit], hit)
    return ranks


@kernel
def unconstrained_ranks(
    view: View,
    triplet_offsets: np.ndarray,
    predicates: np.ndarray,
    match_offsets: np.ndarray,
    match_pairs: np.ndarray,
    images: np.ndarray,
) -> np.ndarray:
    """The same where every pair offers all its predicates."""
    ranks, width, most = np.full(len(predicates), NEVER, np.int32), view.weights.shape[1], _most_pairs(view)
    hits, hit_scores = np.empty(len(predicates), np.int64), np.empty(len(predicates), np.float32)
    places = np.empty(most, np.int64)  # of each pair, in `rows`
    rows, row = np.empty(most * width, np.float32), np.zeros(width, np.float32)
    for image in images:
        fold = index(view.folds[image])
        start, stop = view.offsets[image], view.offsets[image + 1]
        triplets, lowest = range(triplet_offsets[image], triplet_offsets[image + 1]), np.float32(np.inf)
        for triplet in triplets:
            hits[triplet], hit_scores[triplet] = -1, -1
            for match in range(match_offsets[triplet], match_offsets[triplet + 1]):
                _write_triplet_scores(view, fold, match_pairs[match], row, 0)
                if row[predicates[triplet]] > hit_scores[triplet]:
                    hits[triplet], hit_scores[triplet] = match_pairs[match], row[predicates[triplet]]
            if hits[triplet] >= 0:
                lowest = min(lowest, hit_scores[triplet])

        kept = 0  # the pairs with a triplet that scores as high as some hit; no other can rank before one
        for pair in range(start, stop):
            places[pair - start] = kept
            if _best_score(view, fold, pair) * view.confidence[index(pair)] >= lowest:
                _write_triplet_scores(view, fold, pair, rows, kept * width)
                kept += 1
        for triplet in triplets:
            if hits[triplet] >= 0:
                place, score = places[hits[triplet] - start], hit_scores[triplet]
                ahead = _ahead(rows, kept * width, score, place * width + predicates[triplet])
                ranks[triplet] = ahead - (score == 0) * place * (
                    width - view.table.shape[1]
                )  # padding ties with 0
    return ranks


@kernel
def top_triplets(view: View, graph_constraint: bool, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each image's best triplets, as many as `offsets` has room for: pair × K + predicate, and score."""
    cells, scores = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.float32)
    row, width = np.empty(view.weights.shape[1], np.float32), view.table.shape[1]
    for image in range(len(offsets) - 1):
        fold, board = index(view.folds[image]), slice(offsets[image], offsets[image + 1])
        values, items, held = scores[board], cells[board], 0
        for pair in range(view.offsets[image], view.offsets[image + 1]):
            best = _best_score(view, fold, pair)
            score = best * view.confidence[pair]
            if held == len(values) and score <= values[held - 1]:
                continue
            if graph_constraint:
                held = _offer(
                    values, items, held, score, pair * width + _best_predicate(view, fold, pair, best)
                )
            else:
                _write_triplet_scores(view, fold, pair, row, 0)
                for predicate in range(width):
                    held = _offer(values, items, held, row[predicate], pair * width + predicate)
    return cells, scores


@kernel
def best_predicates(view: View, pairs: np.ndarray) -> np.ndarray:
    chosen, folds, image = np.empty(len(pairs), np.int32), np.empty(len(pairs), np.uint64), 0
    for i, pair in enumerate(pairs):
        while pair < view.offsets[image]:  # pairs come image by image, so this is seldom far
            image -= 1
        while pair >= view.offsets[image + 1]:
            image += 1
        folds[i] = view.folds[image]
    best = np.empty(len(pairs), np.float32)
    for first in range(0, len(pairs), 256):  # scattered rows come faster when a short loop asks for many
        some = range(first, min(first + 256, len(pairs)))
        for i in some:
            best[i] = _best_score(view, folds[i], pairs[i])
        for i in some:
            chosen[i] = _best_predicate(view, folds[i], pairs[i], best[i])
    return chosen
