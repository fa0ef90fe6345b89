"""The single-mask protocol of Lorenz et al. (2024): each pixel has one object, and each pair one predicate.

A model can repeat a mask, and give each copy's pairs other predicates. Here such copies are merged first.
"""

from dataclasses import dataclass

import numpy as np

from sgg_core.evaluation.mask_overlaps import area, iou
from sgg_core.evaluation.matching import Matcher, Matches, match
from sgg_core.evaluation.overlaps import MIN_IOU, Overlaps
from sgg_core.evaluation.ranking_loops import FlatScores, best_score
from sgg_core.support import ragged
from sgg_core.support.compiled import index, jit, kernel, read_only
from sgg_core.support.memo import remembered


@dataclass(frozen=True, eq=False)
class SingleMasks:
    matches: Matches
    merged_pairs: np.ndarray  # (candidates,): the first that joins the same merged objects, or -1

    def one_for_each_pair(self, flat: FlatScores) -> FlatScores:
        """With no confidence left for any but the best candidate of each merged pair."""
        return flat._replace(confidence=read_only(_of_the_best(flat, self.merged_pairs)))


@remembered
def single_masks(matcher: Matcher) -> SingleMasks:
    true, found, ends = matcher.true, matcher.found, matcher.candidates.ends
    assert true.masks and found.masks
    owners, stands_for = _painted(
        *(found.offsets, np.lexsort((-found.confidence, ragged.owners(found.offsets)))),
        *(found.masks.edges, found.masks.spans, found.masks.sizes, found.labels),
        *(true.offsets, true.masks.edges, true.masks.spans, true.labels),
    )
    rows = np.flatnonzero((owners >= 0) & (stands_for[owners] >= 0))
    partners = stands_for[owners[rows]]
    offsets = ragged.offsets_of(np.bincount(partners, minlength=len(true)))
    overlaps = Overlaps(offsets, rows[np.argsort(partners, kind="stable")], np.ones(len(rows)))
    matches = match(matcher.true_pairs, matcher.candidates, overlaps)
    return SingleMasks(matches, _merged_pairs(matcher.candidates.offsets, ends, owners))


@kernel
def _painted(
    offsets: np.ndarray,
    order: np.ndarray,
    edges: np.ndarray,
    spans: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    true_offsets: np.ndarray,
    true_edges: np.ndarray,
    true_spans: np.ndarray,
    true_labels: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The object that each has become, and the true one that each painted object matches. Either may be -1."""
    owners, stands_for, best = (
        np.full(len(labels), -1),
        np.full(len(labels), -1),
        np.full(len(labels), MIN_IOU),
    )
    for image in np.flatnonzero(np.diff(offsets)):
        rows = order[offsets[image] : offsets[image + 1]]
        masks = [edges[spans[row, 0] : spans[row, 1]] for row in rows]
        areas, painted = np.array([area(mask) for mask in masks]), np.zeros(len(rows) + 1, np.int64)
        canvas = np.zeros(sizes[rows[0], 0] * sizes[rows[0], 1], np.uint16)  # 1 + a position in `rows`
        for i, row in enumerate(rows):
            painted[i + 1] = _paint(canvas, masks[i], np.uint16(i + 1)) if owners[row] < 0 else 0
            if painted[i + 1]:
                owners[row] = row
                for j in range(i + 1, len(rows)):
                    may_be_alike = min(areas[i], areas[j]) >= MIN_IOU * max(areas[i], areas[j])
                    if owners[rows[j]] < 0 and may_be_alike and iou(masks[i], masks[j]) >= MIN_IOU:
                        owners[rows[j]] = row
        # Painted masks are disjoint, so at most one has more than half of a true mask.
        for true in range(true_offsets[image], true_offsets[image + 1]):
            mask = true_edges[true_spans[true, 0] : true_spans[true, 1]]
            shared = _counts(canvas, mask, len(painted))
            i = shared[1:].argmax()
            overlap = shared[i + 1] / (painted[i + 1] + area(mask) - shared[i + 1])
            if labels[rows[i]] == true_labels[true] and overlap > best[rows[i]]:
                stands_for[rows[i]], best[rows[i]] = true, overlap
    return owners, stands_for


@jit()
def _paint(canvas: np.ndarray, mask: np.ndarray, colour: int) -> int:
    """Its pixels that are still free. Returns how many there were."""
    count = 0
    for at in range(0, len(mask), 2):
        for pixel in range(index(mask[at]), index(mask[at + 1])):
            old = canvas[pixel]
            canvas[pixel], count = old if old else colour, count + (old == 0)
    return count


@jit()
def _counts(canvas: np.ndarray, mask: np.ndarray, colours: int) -> np.ndarray:
    counts, last, length = np.zeros(colours, np.int64), np.uint16(0), 0
    for at in range(0, len(mask), 2):
        for pixel in range(index(mask[at]), index(mask[at + 1])):
            if canvas[pixel] != last:  # adding each pixel to the same cell would wait for the one before
                counts[last] += length
                last, length = canvas[pixel], 0
            length += 1
    counts[last] += length
    return counts


@kernel
def _merged_pairs(offsets: np.ndarray, ends: np.ndarray, owners: np.ndarray) -> np.ndarray:
    merged = np.full(len(ends), -1, np.int32)
    for image in range(len(offsets) - 1):
        first = {(-1, -1): -1}
        for pair in range(offsets[image], offsets[image + 1]):
            subject, object_ = owners[ends[pair, 0]], owners[ends[pair, 1]]
            if subject >= 0 and object_ >= 0:
                merged[pair] = first.setdefault((subject, object_), pair)
    return merged


@kernel
def _of_the_best(flat: FlatScores, merged_pairs: np.ndarray) -> np.ndarray:
    confidence, best = np.zeros(len(merged_pairs), np.float32), np.zeros(len(merged_pairs), np.float32)
    chosen = np.arange(len(merged_pairs)).astype(np.int32)
    for image in range(len(flat.offsets) - 1):
        for pair in range(flat.offsets[image], flat.offsets[image + 1]):
            score = best_score(flat, index(flat.folds[image]), pair) * flat.confidence[pair]
            merged = merged_pairs[pair]
            if merged >= 0 and score > best[merged]:
                confidence[chosen[merged]] = 0
                confidence[pair], chosen[merged], best[merged] = flat.confidence[pair], pair, score
    return confidence
