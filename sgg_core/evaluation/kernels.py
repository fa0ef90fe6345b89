"""The loops that run for every slider value: adjust the scores and rank them, in one pass.

All take the same view of the scores: `foreground` (pairs, K), `confidence` (pairs,), and an adjustment as
`weights` (K,), `table` (K, β) and each pair's `leaders` (pairs, more than β), which only β > 0 reads.
"""

import numba
import numpy as np

from sgg_core.kernel import kernel
from sgg_core.leaders import offer

NEVER = np.iinfo(np.int32).max  # the rank of a true triplet that no prediction hits

_inner = numba.njit(cache=True, error_model="numpy", fastmath={"nnan", "nsz"})  # lets maxima use SIMD
_index = np.uint64  # numba checks a signed index for wrap-around, which stops SIMD


@_inner
def _best_scores(
    foreground: np.ndarray,
    leaders: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    start: int,
    best: np.ndarray,
) -> None:
    """The highest adjusted score of each pair from `start` on."""
    beta = table.shape[1]
    for row in range(len(best)):
        pair, top = _index(start + row), np.float32(0)
        if beta == 0:
            for predicate in range(len(weights)):
                top = max(top, foreground[pair, predicate] * weights[predicate])
        else:
            for rank in range(beta):
                leader = leaders[pair, rank]
                top = max(top, foreground[pair, leader] * table[leader, rank])
            if beta < leaders.shape[1]:
                top = max(top, foreground[pair, leaders[pair, beta]])
        best[row] = top


@_inner
def _adjust(
    foreground: np.ndarray,
    leaders: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    pair: int,
    row: np.ndarray,
) -> None:
    for predicate in range(len(row)):
        row[predicate] = foreground[_index(pair), predicate] * weights[predicate]
    for rank in range(table.shape[1]):
        leader = leaders[_index(pair), rank]
        row[leader] *= table[leader, rank]


@_inner
def _ahead(values: np.ndarray, scale: float, score: float, position: int) -> int:
    """How many scaled values rank before `score`, which is stored at `position` among them."""
    count, before = np.int32(0), np.int32(position)
    for i in range(np.int32(len(values))):
        value = values[i] * scale
        count = np.int32(count + ((value > score) | ((value == score) & (np.int32(i) < before))))
    return int(count)


@kernel
def hit_ranks(
    images: np.ndarray,
    pair_offsets: np.ndarray,
    foreground: np.ndarray,
    confidence: np.ndarray,
    leaders: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    graph_constraint: bool,
    triplet_offsets: np.ndarray,
    predicates: np.ndarray,
    match_offsets: np.ndarray,
    match_pairs: np.ndarray,
) -> np.ndarray:
    """For each true triplet of `images`, how many predictions rank before the first that hits it."""
    ranks = np.full(len(predicates), NEVER, np.int32)
    row, one = np.empty(len(weights), np.float32), np.float32(1)
    scratch = np.empty(_most_rows(pair_offsets), np.float32)
    for image in images:
        start = pair_offsets[image]
        best = scratch[: pair_offsets[image + 1] - start]
        _best_scores(foreground, leaders, weights, table, start, best)
        for i in range(len(best)):
            best[i] *= confidence[_index(start + i)]

        for triplet in range(triplet_offsets[image], triplet_offsets[image + 1]):
            predicate, hit, score = predicates[triplet], -1, np.float32(-1)
            for match in range(match_offsets[triplet], match_offsets[triplet + 1]):
                pair = match_pairs[match]
                _adjust(foreground, leaders, weights, table, pair, row)
                offered = not graph_constraint or _ahead(row, one, row[predicate], predicate) == 0
                if offered and row[predicate] * confidence[pair] > score:
                    hit, score = pair, row[predicate] * confidence[pair]
            if hit < 0:
                continue
            if graph_constraint:
                ranks[triplet] = _ahead(best, one, score, hit - start)
                continue
            ranks[triplet] = 0
            for pair in range(start, start + len(best)):
                if best[pair - start] >= score:
                    _adjust(foreground, leaders, weights, table, pair, row)
                    position = predicate if pair == hit else len(row) * (pair < hit)
                    ranks[triplet] += _ahead(row, confidence[pair], score, position)
    return ranks


@kernel
def top_triplets(
    images: np.ndarray,
    pair_offsets: np.ndarray,
    foreground: np.ndarray,
    confidence: np.ndarray,
    leaders: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    graph_constraint: bool,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each image's best triplets, as many as `offsets` has room for: pair × K + predicate, and score."""
    cells, scores = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.float32)
    row = np.empty(len(weights), np.float32)
    scratch = np.empty(_most_rows(pair_offsets), np.float32)
    for position, image in enumerate(images):
        board = slice(offsets[position], offsets[position + 1])
        values, items, held, start = scores[board], cells[board], 0, pair_offsets[image]
        best = scratch[: pair_offsets[image + 1] - start]
        _best_scores(foreground, leaders, weights, table, start, best)
        for pair in range(start, start + len(best)):
            if held == len(values) and best[pair - start] * confidence[pair] <= values[held - 1]:
                continue
            _adjust(foreground, leaders, weights, table, pair, row)
            for predicate in range(len(row)):
                if not graph_constraint or row[predicate] == best[pair - start]:
                    held = offer(
                        values, items, held, row[predicate] * confidence[pair], pair * len(row) + predicate
                    )
                    if graph_constraint:
                        break
    return cells, scores


@kernel
def best_predicates(
    pairs: np.ndarray, foreground: np.ndarray, leaders: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """The predicate with the highest adjusted score, for each of the given pairs."""
    chosen, row = np.zeros(len(pairs), np.int32), np.empty(len(weights), np.float32)
    best = np.empty(1, np.float32)
    for i, pair in enumerate(pairs):
        _best_scores(foreground, leaders, weights, table, pair, best)
        _adjust(foreground, leaders, weights, table, pair, row)
        while row[chosen[i]] != best[0]:
            chosen[i] += 1
    return chosen


@kernel
def mass_by_image(pair_offsets: np.ndarray, foreground: np.ndarray) -> np.ndarray:
    """(images, K): each predicate's scores, summed over an image's pairs."""
    mass = np.zeros((len(pair_offsets) - 1, foreground.shape[1]))
    for image in range(len(mass)):
        for pair in range(pair_offsets[image], pair_offsets[image + 1]):
            for predicate in range(foreground.shape[1]):
                mass[image, predicate] += foreground[_index(pair), predicate]
    return mass


@_inner
def _most_rows(offsets: np.ndarray) -> int:
    most = 0
    for image in range(len(offsets) - 1):
        most = max(most, offsets[image + 1] - offsets[image])
    return most
