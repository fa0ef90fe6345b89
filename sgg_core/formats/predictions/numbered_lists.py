"""Lists whose triplets point into each image's objects, and whose classes and predicates are a dataset's numbers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.dataset import Dataset
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scores import Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.checks import check_boxes, check_counts, check_range
from sgg_core.formats.datasets.annotations import numbers, rows_of_positions
from sgg_core.formats.names import numbered
from sgg_core.formats.predictions.collecting import check_classes
from sgg_core.formats.predictions.listed_names import as_listed
from sgg_core.formats.text import Position
from sgg_core.support import ragged

Triplet = tuple[Position, Position, Position]  # subject, object, predicate


def listed(
    path: Path,
    names: Sequence[str],
    labels: Sequence[Sequence[int]],
    triplets: Sequence[Sequence[Triplet]],
    provenance: Provenance,
) -> Predictions:
    """From each image's labels and its triplets, best first, all counted from 0. `placed` adds boxes and masks."""
    object_counts, counts = list(map(len, labels)), list(map(len, triplets))
    check_counts(limits.PREDICTED_OBJECTS, object_counts, names, path)
    check_counts(limits.TRIPLETS, counts, names, path)
    if not any(counts):
        raise InputError(f"{path} holds no triplet.")
    flat = np.array([label for image in labels for label in image], np.int32)
    xyxy, confidence = np.zeros((len(flat), 4), np.float32), np.ones(len(flat), np.float32)
    objects = Objects(ragged.offsets_of(object_counts), xyxy, flat, confidence)
    check_classes(objects, limits.OBJECT_CLASSES.most, names, path)

    rows = numbers((triplet for image in triplets for triplet in image), 3).astype(np.int32)
    ends = rows_of_positions(rows[:, :2], counts, object_counts, path, names)
    pairs = Pairs(ragged.offsets_of(counts), ends.astype(np.int32))
    images = ragged.owners(pairs.offsets)
    check_range(rows[:, 2], limits.PREDICATES.most + 1, path, "predicate", lambda row: names[images[row]])
    values = (1 / (1 + np.arange(len(rows)) - pairs.offsets[images])).astype(np.float32)
    return Predictions(
        as_listed(objects, pairs, Unknown((), rows[:, 2], values)),
        replace(provenance, listed=True, has_probabilities=False, ranked=False),
        has_ids=True,
        is_numbered=True,
    )


def placed(
    found: Predictions, xyxy: np.ndarray, masks: Masks | None, names: Sequence[str], path: Path
) -> Predictions:
    """An object with a mask needs no box, and a box without area is taken for a placeholder."""
    objects = found.scores.objects
    check_boxes(xyxy, ragged.owners(objects.offsets), names, path)
    if masks and (absent := (xyxy[:, :2] == xyxy[:, 2:]).all(axis=1)).any():
        xyxy[absent] = masks.take(absent).xyxy
    objects = replace(objects, xyxy=xyxy.astype(np.float32), masks=masks)
    return replace(found, scores=replace(found.scores, objects=objects))


def named(found: Predictions, dataset: Dataset | None) -> Predictions:
    """Such a list with the names that its numbers have in the dataset. Any other predictions stay as they are."""
    if not found.is_numbered:
        return found
    found = with_names(found, dataset.vocabulary if dataset else Vocabulary((), ()))
    return replace(found, is_numbered=True).stating(assumed_names=None if dataset else "numbers")


def with_names(found: Predictions, known: Vocabulary) -> Predictions:
    """A number past the known names is named by itself."""
    scores, predicates = found.scores, found.scores.unknown
    assert predicates is not None
    others = numbered(int(scores.objects.labels.max()) + 1, int(predicates.predicates.max()) + 1)
    predicates = replace(predicates, names=known.predicates + others.predicates[len(known.predicates) :])
    vocabulary = Vocabulary(known.objects + others.objects[len(known.objects) :], ())
    return replace(
        found, scores=replace(scores, unknown=predicates), vocabulary=vocabulary, is_numbered=False
    )
