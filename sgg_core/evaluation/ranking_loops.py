"""The loops that run for every slider value: adjust the scores and rank them, in one pass.

Each takes a `FlatScores`. Its `weights` are padded with zeros to whole SIMD blocks and its scores are flat, so that
the loop over one pair's scores can run on into the next pair's and leave no slow remainder. A score of 0 is no
prediction, so it never hits.
"""

from typing import NamedTuple

import numpy as np

from sgg_core.support.compiled import BLOCK, index, inlined, jit, kernel

NEVER = np.iinfo(np.int32).max  # the rank of a true triplet that no prediction hits
_FEW_HITS = 256  # in one image. Up to here, counting for each hit is quicker than one search among them all


class FlatScores(NamedTuple):
    """Scores under an adjustment for each fold of images. An adjustment has either weights or a table."""

    offsets: np.ndarray  # of each image's pairs
    scores: np.ndarray  # (pairs × K,)
    confidence: np.ndarray  # (pairs,)
    folds: np.ndarray  # (images,)
    weights: np.ndarray  # (folds, K + padding)
    table: np.ndarray  # (folds, K, β)
    top: np.ndarray  # (pairs, more than β); read only if β > 0


@inlined
def _extent(flat: FlatScores, pair: int) -> tuple[np.uint64, np.uint64]:
    """Where a pair's scores start, and how many values may be read from there."""
    start = pair * flat.table.shape[1]
    return index(start), index(min(flat.weights.shape[1], len(flat.scores) - start))


@inlined
def _scaled_top(flat: FlatScores, fold: np.uint64, pair: int, rank: int) -> tuple[int, float]:
    predicate = flat.top[index(pair), index(rank)]
    score = flat.scores[index(pair * flat.table.shape[1]) + predicate]
    scaled = rank < flat.table.shape[2]
    return predicate, score * flat.table[fold, predicate, index(rank)] if scaled else score


@inlined
def best_score(flat: FlatScores, fold: np.uint64, pair: int) -> np.float32:
    """Compared by their bits, which order as the scores do and let the maximum use SIMD."""
    best, beta = np.int32(0), flat.table.shape[2]
    if beta:  # only the first β are scaled, and the next is the best of the rest
        for rank in range(min(beta + 1, flat.table.shape[1])):
            best = max(best, np.float32(_scaled_top(flat, fold, pair, rank)[1]).view(np.int32))
    else:
        start, length = _extent(flat, pair)
        for i in range(length):
            best = max(best, np.float32(flat.scores[start + i] * flat.weights[fold, i]).view(np.int32))
    return np.int32(best).view(np.float32)


@inlined
def _best_predicate(flat: FlatScores, fold: np.uint64, pair: int, best: float) -> int:
    """The first whose adjusted score is `best`."""
    last, beta = np.int32(flat.table.shape[1]), flat.table.shape[2]
    first = last
    if beta:
        for rank in range(min(beta + 1, flat.table.shape[1])):
            predicate, score = _scaled_top(flat, fold, pair, rank)
            first = min(first, np.int32(predicate) if score == best else last)
    else:
        start, length = _extent(flat, pair)
        for i in range(length):
            first = min(
                first, np.int32(i) if flat.scores[start + i] * flat.weights[fold, i] == best else last
            )
    return int(first)


@inlined
def _triplet_score(flat: FlatScores, fold: np.uint64, pair: int, predicate: int) -> np.float32:
    score = flat.scores[pair * flat.table.shape[1] + predicate] * flat.weights[fold, predicate]
    for rank in range(flat.table.shape[2]):
        if flat.top[pair, rank] == predicate:
            score = _scaled_top(flat, fold, pair, rank)[1]
    return score * flat.confidence[pair]


@inlined
def write_triplet_scores(flat: FlatScores, fold: np.uint64, pair: int, out: np.ndarray, at: int) -> None:
    """A pair's adjusted scores times its confidence, then zeros."""
    (start, length), confidence = _extent(flat, pair), flat.confidence[index(pair)]
    for i in range(length):
        out[index(at) + i] = flat.scores[start + i] * flat.weights[fold, i] * confidence
    for i in range(length, index(flat.weights.shape[1])):  # the very last pairs have nothing to run on into
        out[index(at) + i] = 0
    for rank in range(flat.table.shape[2]):
        predicate, score = _scaled_top(flat, fold, pair, rank)
        out[index(at) + predicate] = score * confidence


@inlined
def _rank(bits: np.ndarray, length: int, position: int) -> int:
    """How many scores, given as their bits and followed by a block of zeros, rank before the one at `position`."""
    count, own = np.int32(0), bits[index(position)]
    for i in range(index(-(-length // BLOCK) * BLOCK)):
        to_beat = np.int32(own - (np.int32(i) < np.int32(position)))  # a tie goes to the earlier one
        count = np.int32(count + (bits[i] > to_beat))
    return int(count)


@jit()
def _ranks_by_search(values: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """`_rank` for each of many positions, in one pass over the values. A position of -1 is never hit."""
    bits = values.view(np.int32)  # a key rises with the score, and among ties falls with the position
    keys = (bits[hits].astype(np.int64) << 32) - hits
    ladder = np.unique(keys[hits >= 0])
    passed = np.zeros(len(ladder) + 1, np.int64)  # the values that rank before just so many of the hits
    for position in range(len(values)):
        passed[np.searchsorted(ladder, (np.int64(bits[position]) << 32) - position)] += 1
    ahead = len(values) - np.cumsum(passed)
    return np.where(hits >= 0, ahead[np.searchsorted(ladder, keys)], NEVER)


@inlined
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


@inlined
def _cut(rows: np.ndarray, at: int, width: int, lowest: float, values: np.ndarray, items: np.ndarray) -> None:
    """Leave a pair only as many of its scores as `values` has room for. Those below `lowest` do not matter."""
    count = np.int32(0)
    for i in range(index(width)):
        count = np.int32(count + (rows[index(at) + i] >= lowest))
    if count > len(values):
        held = 0
        for i in range(at, at + width):
            if rows[i] >= lowest:
                held = _offer(values, items, held, rows[i], i)
            rows[i] = 0
        for i in range(held):
            rows[items[i]] = values[i]


@inlined
def _lowest_within(flat: FlatScores, image: int, depth: int, tops: np.ndarray) -> np.float32:
    """A score that the image's `depth` best triplets reach. Each pair's best triplet score is written into `tops`.

    It is that of the pair at that depth, but for its last bits, and is found bit by bit so that it can use SIMD.
    """
    start, pairs, fold = (
        flat.offsets[image],
        flat.offsets[image + 1] - flat.offsets[image],
        index(flat.folds[image]),
    )
    for i in range(pairs):
        tops[i] = best_score(flat, fold, start + i) * flat.confidence[index(start + i)]
    bits = np.int32(0)
    for bit in range(30, 18 if pairs > depth else 30, -1):
        tried, count = np.int32(bits | 1 << bit), np.int32(0)
        for i in range(index(pairs)):
            count = np.int32(count + (tops[i] >= np.int32(tried).view(np.float32)))
        bits = tried if count >= depth else bits
    return np.int32(bits).view(np.float32)


@inlined
def _most_pairs(flat: FlatScores) -> int:
    most = 0
    for image in range(len(flat.offsets) - 1):
        most = max(most, flat.offsets[image + 1] - flat.offsets[image])
    return most


@kernel
def constrained_ranks(
    flat: FlatScores,
    triplet_offsets: np.ndarray,
    predicates: np.ndarray,
    match_offsets: np.ndarray,
    match_pairs: np.ndarray,
    floor: float,
    best_match_only: bool,
    images: np.ndarray,
) -> np.ndarray:
    """For each true triplet of `images`, how many pairs rank before the first that hits it."""
    ranks, hits = np.full(len(predicates), NEVER, np.int32), np.empty(len(predicates), np.int64)
    best, scores = np.empty(_most_pairs(flat), np.float32), np.empty(_most_pairs(flat) + BLOCK, np.float32)
    bits = scores.view(np.int32)
    for image in images:
        fold = index(flat.folds[image])
        start, pairs = flat.offsets[image], flat.offsets[image + 1] - flat.offsets[image]
        for i in range(pairs):
            best[i] = best_score(flat, fold, start + i)
            scores[i] = best[i] * flat.confidence[index(start + i)]
        for i in range(BLOCK):
            scores[index(pairs + i)] = 0
        first, last = triplet_offsets[image], triplet_offsets[image + 1]
        for triplet in range(first, last):
            hit, to_beat = -1, np.float32(floor)
            for match in range(match_offsets[triplet], match_offsets[triplet + 1]):
                i = match_pairs[match] - start
                if scores[i] > to_beat:
                    if _best_predicate(flat, fold, start + i, best[i]) == predicates[triplet]:
                        hit, to_beat = i, scores[i]
                    elif best_match_only:
                        hit, to_beat = -1, scores[i]
            hits[triplet] = hit
            if hit >= 0 and last - first <= _FEW_HITS:
                ranks[triplet] = _rank(bits, pairs, hit)
        if last - first > _FEW_HITS and pairs:
            ranks[first:last] = _ranks_by_search(scores[:pairs], hits[first:last])
    return ranks


@kernel
def unconstrained_ranks(
    flat: FlatScores,
    triplet_offsets: np.ndarray,
    predicates: np.ndarray,
    match_offsets: np.ndarray,
    match_pairs: np.ndarray,
    floor: float,
    limit: int,
    depth: int,
    images: np.ndarray,
) -> np.ndarray:
    """The same where every pair offers its `limit` best predicates. A rank of `depth` or more may be NEVER."""
    ranks, width, most = np.full(len(predicates), NEVER, np.int32), flat.table.shape[1], _most_pairs(flat)
    hits, places = np.empty(len(predicates), np.int64), np.empty(most, np.int64)
    rows, tops = np.empty(most * width + BLOCK, np.float32), np.empty(most, np.float32)
    bits, values, items = rows.view(np.int32), np.empty(limit, np.float32), np.empty(limit, np.int64)
    for image in images:
        fold = index(flat.folds[image])
        start, stop = flat.offsets[image], flat.offsets[image + 1]
        first, last, lowest = triplet_offsets[image], triplet_offsets[image + 1], np.float32(np.inf)
        least = _lowest_within(flat, image, depth, tops)
        for triplet in range(first, last):
            hits[triplet], to_beat = -1, np.float32(floor)
            for match in range(match_offsets[triplet], match_offsets[triplet + 1]):
                score = _triplet_score(flat, fold, match_pairs[match], predicates[triplet])
                score = score if score >= least else np.float32(0)
                if score > to_beat and limit < width:
                    write_triplet_scores(flat, fold, match_pairs[match], rows, 0)
                    score = score if _rank(bits, width, predicates[triplet]) < limit else np.float32(0)
                if score > to_beat:
                    hits[triplet], to_beat = match_pairs[match], score
            if hits[triplet] >= 0:
                lowest = min(lowest, to_beat)

        kept = 0  # the pairs with a triplet that scores as high as some hit; no other can rank before one
        for pair in range(start, stop):
            places[pair - start] = kept
            if tops[pair - start] >= lowest:
                write_triplet_scores(flat, fold, pair, rows, kept * width)
                if limit < width:
                    _cut(rows, kept * width, width, lowest, values, items)
                kept += 1
        for i in range(BLOCK):
            rows[index(kept * width + i)] = 0
        for triplet in range(first, last):
            if hits[triplet] >= 0:
                hits[triplet] = places[hits[triplet] - start] * width + predicates[triplet]
                if last - first <= _FEW_HITS:
                    ranks[triplet] = _rank(bits, kept * width, hits[triplet])
        if last - first > _FEW_HITS and kept:
            ranks[first:last] = _ranks_by_search(rows[: kept * width], hits[first:last])
    return ranks


@kernel
def top_triplets(flat: FlatScores, limit: int, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each image's best triplets, as many as `offsets` has room for: pair × K + predicate, and score."""
    cells, scores = np.empty(offsets[-1], np.int64), np.zeros(offsets[-1], np.float32)
    row, width = np.empty(flat.weights.shape[1], np.float32), flat.table.shape[1]
    few_values, few_items = np.empty(limit, np.float32), np.empty(limit, np.int64)
    tops = np.empty(_most_pairs(flat), np.float32)
    for image in range(len(offsets) - 1):
        fold, board = index(flat.folds[image]), slice(offsets[image], offsets[image + 1])
        values, items, held = scores[board], cells[board], 0
        least = _lowest_within(flat, image, len(values), tops)
        for pair in range(flat.offsets[image], flat.offsets[image + 1]):
            score = tops[pair - flat.offsets[image]]
            if score < least:
                continue
            if limit == 1:
                predicate = _best_predicate(flat, fold, pair, best_score(flat, fold, pair))
                held = _offer(values, items, held, score, pair * width + predicate)
            else:
                write_triplet_scores(flat, fold, pair, row, 0)
                if limit < width:
                    _cut(row, 0, width, least, few_values, few_items)
                for predicate in range(width):
                    if row[predicate] >= least:
                        held = _offer(values, items, held, row[predicate], pair * width + predicate)
            least = values[held - 1] if held == len(values) else least
    return cells, scores


@kernel
def best_predicates(flat: FlatScores, pairs: np.ndarray) -> np.ndarray:
    chosen, folds, image = np.empty(len(pairs), np.int32), np.empty(len(pairs), np.uint64), 0
    for i, pair in enumerate(pairs):
        while pair < flat.offsets[image]:  # pairs come image by image, so this is seldom far
            image -= 1
        while pair >= flat.offsets[image + 1]:
            image += 1
        folds[i] = flat.folds[image]
    best = np.empty(len(pairs), np.float32)
    for first in range(0, len(pairs), 256):  # scattered rows come faster when a short loop asks for many
        some = range(first, min(first + 256, len(pairs)))
        for i in some:
            best[i] = best_score(flat, folds[i], pairs[i])
        for i in some:
            predicts = best[i] * flat.confidence[pairs[i]] > 0
            chosen[i] = _best_predicate(flat, folds[i], pairs[i], best[i]) if predicts else -1
    return chosen
