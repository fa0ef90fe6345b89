"""Objects that are listed several times become one, and so do pairs.

One-stage models write a subject and an object box for each triplet. Left as they are, the copies of a pair
would each offer a predicate, and so slip past the graph constraint.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.scores import Scores
from sgg_core.formats.predictions.score_cache import SCORES_AT_ONCE, ScoreCache, zeros
from sgg_core.support import ragged

_MIXER = np.uint64(0x9E3779B185EBCA87)


def distinct_objects(objects: Objects) -> tuple[Objects, np.ndarray]:
    """One object for each label, box and mask of an image, with its copies' best score; and the new row of each."""
    rows, images = np.arange(len(objects)), ragged.owners(objects.offsets)
    corners = (objects.xyxy + np.float32(0)).view(np.uint64)  # adding 0 makes -0.0 into 0.0
    if objects.masks:
        corners = np.column_stack([corners, objects.masks.hashes])
    hashes = np.zeros(len(objects), np.uint64)
    for part in (*corners.T, images.astype(np.uint64) << np.uint64(32) | objects.labels.astype(np.uint64)):
        hashes = (hashes ^ hashes >> np.uint64(29) ^ part) * _MIXER
    if not _repeats(hashes):
        return objects, rows
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    first = first[group]
    equal = (images[first] == images) & (objects.labels[first] == objects.labels)
    first = np.where(equal & (corners[first] == corners).all(axis=1), first, rows)
    kept = first == rows
    offsets = ragged.offsets_of(kept)
    confidence = np.zeros(offsets[-1], np.float32)
    np.maximum.at(confidence, offsets[first], objects.confidence)
    return replace(objects.keep(kept), confidence=confidence), offsets[first]


def distinct(predictions: Predictions) -> Scores:
    """Its scores, ready to be ranked. A list's are so already, and so are those that were checked for scoring."""
    scores = predictions.scores
    return (
        scores
        if scores.mode or not predictions.provenance.has_probabilities
        else merged(scores, ScoreCache())
    )


def merged(scores: Scores, score_cache: ScoreCache, join_objects: bool = True) -> Scores:
    """Each triplet keeps its best subject score × predicate score × object score, and so its place.

    A pair of less confident copies has its predicate scores lowered by as much as its objects' are raised.
    """
    old = scores.objects
    objects, rows = distinct_objects(old) if join_objects else (old, np.arange(len(old)))
    if len(objects) == len(old) and not any(_repeats(codes) for _, codes in _pieces(scores, rows)):
        return scores
    best = objects.confidence[rows]
    shares = np.divide(old.confidence, best, out=np.ones(len(old), np.float32), where=best > 0)

    def build(folder: Path | None) -> Scores:
        count = int(sum(1 + np.count_nonzero(np.diff(np.sort(codes))) for _, codes in _pieces(scores, rows)))
        given = {"foreground": scores.foreground, "background": scores.background}
        made = {name: zeros(folder, name, (count, *table.shape[1:])) for name, table in given.items()}
        ends, counts, done = zeros(folder, "ends", (count, 2), np.int32), np.zeros(len(scores), np.int64), 0
        for piece, codes in _pieces(scores, rows):
            first, target = in_order_of_appearance(codes)
            old_ends, into = scores.pairs.ends[piece], slice(done, done + len(first))
            later = np.flatnonzero(first[target] != np.arange(len(codes)))
            factors = shares[old_ends].prod(axis=1)
            for name, table in given.items():
                values = (table[piece].T * factors).T
                joined = values[first]
                np.maximum.at(joined, target[later], values[later])
                made[name][into] = joined
            ends[into], done = rows[old_ends[first]], into.stop
            np.add.at(counts, np.searchsorted(scores.pairs.offsets, piece.start + first, "right") - 1, 1)
        return Scores(
            None, objects, Pairs(ragged.offsets_of(counts), ends), made["foreground"], made["background"]
        )

    kept = score_cache.keep(build, rows, shares, scores.pairs.offsets)
    return replace(kept, mode=scores.mode, objects=objects)


def in_order_of_appearance(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row where each distinct code first appears, and each row's position among those."""
    _, first, group = np.unique(codes, return_index=True, return_inverse=True)
    in_order = np.sort(first)
    return in_order, np.searchsorted(in_order, first)[group]


def _pieces(scores: Scores, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The pairs of a few whole images at a time, each as one number that is made of its ends' new rows."""
    offsets, step = scores.pairs.offsets, max(SCORES_AT_ONCE // scores.foreground.shape[1], 1)
    cuts = np.unique(offsets[np.searchsorted(offsets, np.r_[0 : offsets[-1] : step, offsets[-1]])])
    for start, stop in pairwise(cuts.tolist()):
        subjects, objects = scores.pairs.ends[start:stop].T
        yield slice(start, stop), rows[subjects] * len(rows) + rows[objects]


def _repeats(values: np.ndarray) -> bool:
    return not (values[1:] > values[:-1]).all() and not np.diff(np.sort(values)).all()
