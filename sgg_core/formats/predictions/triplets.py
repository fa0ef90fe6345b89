"""A triplet list as predictions: a model's own output, already chosen and ranked."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.objects import Objects
from sgg_core.data.predictions import Predictions
from sgg_core.data.scores import Scores, Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats import triplet_lists
from sgg_core.formats.checks import check_scores
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.names import split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.listed_names import in_listed_order, one_pair_each
from sgg_core.formats.triplet_lists import Box, Names, TripletList, usable
from sgg_core.support import ragged

WANTED = f'{triplet_lists.WANTED}. A "score" is optional, and so are the boxes if only names are matched'


def files(path: Path) -> list[Path]:
    return [path] if path.suffix.lower() in triplet_lists.SUFFIXES else []


def read(paths: list[Path], folder: Path) -> Predictions:
    path, notes = paths[0], Notes()
    found = triplet_lists.read(path, forgiving=True)
    names = Names(zip(found.object_names, count()))
    for table in (found.confidence, found.probabilities):
        _check_by_image(table, found, path)
    if found.probabilities is None:
        images = ragged.owners(found.offsets)
        order, values = _ranking(images, _triplet_scores(found, path, notes), notes)
        offsets = ragged.offsets_of(np.bincount(images[order], minlength=len(found.file_names)))
        listed = Unknown(tuple(found.predicate_names), found.predicates[order], values)
        scores = one_pair_each(offsets, found.xyxy[order].reshape(-1, 4), found.labels[order].ravel(), listed)
        scores = _with_others(scores, found.others, names)
    else:
        limits.PREDICATES.check(found.probabilities.shape[1], path)
        ends = found.xyxy.reshape(-1, 4), found.labels.ravel()
        scores = one_pair_each(found.offsets, *ends, found.probabilities, found.confidence.ravel())
    splits = {split_named_in(split, alone=True) for split in found.splits}
    provenance = replace(
        found.provenance,
        split=splits.pop() if len(splits) == 1 and None not in splits else found.provenance.split,
        listed=True,
        has_probabilities=found.probabilities is not None,
        ranked=found.scores is not None or found.probabilities is not None,
    )
    return Predictions(
        scores,
        provenance,
        Vocabulary(tuple(names), ()),
        strings(found.file_names, path),
        frame=found.frame,
        sizes=None if np.isnan(found.sizes).all() else found.sizes.astype(np.float32),
        resized=found.resized,
    ).noting(*notes.sentences())


def _with_others(scores: Scores, others: tuple[tuple[int, str, Box], ...], names: Names) -> Scores:
    """With the objects that are in no triplet, after each image's others."""
    if not others:
        return scores
    (images, spelt, xyxy), old = zip(*others), scores.objects
    added, places = (
        ragged.offsets_of(np.bincount(images, minlength=len(scores))),
        old.offsets[1:][list(images)],
    )
    columns = (old.xyxy, usable(np.array(xyxy))), (old.labels, names.of(spelt)), (old.confidence, 1)
    boxes, labels, confidence = (np.insert(column, places, new, axis=0) for column, new in columns)
    objects = Objects(old.offsets + added, boxes, labels, confidence)
    ends = scores.pairs.ends + added[ragged.owners(scores.pairs.offsets), None].astype(np.int32)
    return replace(scores, objects=objects, pairs=replace(scores.pairs, ends=ends))


def _check_by_image(table: np.ndarray | None, found: TripletList, path: Path) -> None:
    for image, name in enumerate(found.file_names if table is not None and (table != 1).any() else ()):
        check_scores(table[ragged.span(found.offsets, image)], f"{path}, image {name},")  # type: ignore[index]


def _triplet_scores(found: TripletList, path: Path, notes: Notes) -> np.ndarray | None:
    """As in every format, a triplet's score is its predicate's times its subject's and its object's."""
    if (found.confidence == 1).all():
        return found.scores
    if found.scores is None or found.scores.min() < 0:
        raise InputError(
            f"{path} has subject_score or object_score, which multiply a triplet's score, but its scores are "
            "missing or negative. Give each triplet a score of 0 or more, or leave those two out."
        )
    notes.say("Triplets are ranked by score × subject_score × object_score.")
    return found.scores * found.confidence.prod(axis=1, dtype=float)


def _ranking(images: np.ndarray, scores: np.ndarray | None, notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are predictions, each image's best first, and scores that fall strictly in that order."""
    if scores is None:
        return np.arange(len(images)), in_listed_order(images)
    order = np.lexsort((-scores, images))
    if (
        scores.min() < 0 or scores.max() > 1e12
    ):  # of logarithms and the like, only the order is kept, across images
        distinct, places = np.unique(scores, return_inverse=True)
        scores = (len(distinct) + 1 + places) / (2 * len(distinct))
    notes.count("Triplets left out because a score of 0 is no prediction", scores == 0)
    order = order[scores[order] > 0]
    # Equal scores keep the order of the list: each becomes the next float32 below the one before it.
    bits = scores[order].clip(1e-30).astype(np.float32).view(np.int32).astype(np.int64)
    shift = np.arange(len(order)) - (images[order] << 32)
    return order, (np.minimum.accumulate(bits + shift) - shift).astype(np.int32).view(np.float32)
