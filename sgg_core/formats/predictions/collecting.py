"""The one place where the arrays of each image are checked and joined into `Scores`, and into their ground truth."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgg_core import limits
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.checks import check_boxes, check_counts, check_range, check_scores, whole_numbers
from sgg_core.formats.datasets import cleaning
from sgg_core.formats.datasets.annotations import Annotations, images_of, rows_of_positions
from sgg_core.formats.names import numbered
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.score_cache import zeros
from sgg_core.formats.triplet_lists import usable
from sgg_core.support import ragged
from sgg_core.support.progress import track


class ImageScores(NamedTuple):
    """Anything that `np.asarray` takes."""

    xyxy: Any  # (objects, 4)
    labels: Any  # (objects,)
    confidence: Any  # (objects,)
    pairs: Any  # (pairs, 2): subject and object, as positions among this image's objects
    scores: Any  # (pairs, K + 1), background first


def collect(
    images: Iterable[ImageScores],
    names: Sequence[str],
    pair_counts: Sequence[int] | np.ndarray,
    columns: int,
    source: Path | str,
    folder: Path | None = None,
    first_label: int = 0,
    masks: Masks | None = None,
    listed: bool = False,
) -> Scores:
    """With `folder`, the arrays that grow with the pairs are on disk, so the input may exceed memory.

    What was `listed` may lack boxes, and may be empty.
    """
    if not (listed or np.any(pair_counts)):
        raise InputError(f"{source} holds no scored pair of objects.")
    if columns < 2:
        raise InputError(f"{source} needs a background column and then one column of scores a predicate.")
    limits.PREDICATES.check(columns - 1, source)
    check_counts(limits.PAIRS, pair_counts, names, source)
    offsets = ragged.offsets_of(pair_counts)

    total = int(offsets[-1])
    foreground = zeros(folder, "foreground", (total, columns - 1))
    background, ends = zeros(folder, "background", (total,)), zeros(folder, "ends", (total, 2), np.int32)
    objects, first_object = [], 0
    for position, image in zip(track(range(len(names)), f"Reading {Path(source).name}"), images):
        where, rows = f"{source}, image {names[position]},", ragged.span(offsets, position)
        objects.append(_objects(image, first_label, where))
        count = len(objects[-1][0])
        if rows.stop > rows.start:
            pairs, scores = _pairs(image, count, (rows.stop - rows.start, columns), where)
            ends[rows], background[rows], foreground[rows] = pairs + first_object, scores[:, 0], scores[:, 1:]
        first_object += count

    object_offsets = ragged.offsets_of([len(xyxy) for xyxy, _, _ in objects])
    xyxy, labels, confidence = map(np.concatenate, zip(*objects))
    if listed:
        xyxy = usable(xyxy)
    else:
        check_boxes(xyxy, ragged.owners(object_offsets), names, source)
    found = Objects(object_offsets, xyxy, (labels - first_label).astype(np.int32), confidence, masks)
    return Scores(None, found, Pairs(offsets, ends), foreground, background)


def real_pair_count(pairs: Any) -> int:
    """Scene-Graph-Benchmark gives an image without candidates the lone dummy pair (0, 0)."""
    pairs = np.asarray(pairs)
    return 0 if pairs.size <= 2 and not pairs.any() else len(pairs)


def check_labels(labels: np.ndarray, first: int, source: Path | str) -> None:
    if labels.min(initial=first) < first:
        raise InputError(f"{source} has the object label {labels.min()}, but its labels count from {first}.")
    limits.OBJECT_CLASSES.check(labels.max(initial=first) - first + 1, source)


def _objects(image: ImageScores, first_label: int, where: str) -> tuple[np.ndarray, ...]:
    xyxy, labels, confidence = (np.asarray(array) for array in image[:3])
    count = labels.size
    limits.PREDICTED_OBJECTS.check(count, where)
    if confidence.size != count or xyxy.size != 4 * count or (count and xyxy.shape != (count, 4)):
        raise InputError(
            f"{where} has {count} labels, {confidence.size} object scores and boxes of shape {xyxy.shape}."
        )
    labels, confidence = whole_numbers(labels, where).ravel(), confidence.astype(np.float32).ravel()
    check_scores(confidence, f"{where} among its objects,")
    check_labels(labels, first_label, where)
    return xyxy.astype(np.float32).reshape(count, 4), labels, confidence


def _pairs(image: ImageScores, objects: int, shape: tuple[int, int], where: str) -> tuple[np.ndarray, ...]:
    pairs, scores = np.asarray(image.pairs), np.asarray(image.scores)
    if pairs.shape != (shape[0], 2) or scores.shape != shape:
        raise InputError(
            f"{where} has pairs of shape {pairs.shape} and scores of shape {scores.shape}, "
            f"where {(shape[0], 2)} and {shape} were expected."
        )
    pairs, scores = whole_numbers(pairs, where), scores.astype(np.float32, copy=False)
    check_range(pairs, objects, where, "object")
    check_scores(scores, where)
    return pairs, scores


def without_dummy(image: ImageScores) -> ImageScores:
    """SGG-Benchmark gives an image in which it detects nothing a lone box of background."""
    labels = np.asarray(image.labels)
    return ImageScores((), (), (), (), ()) if labels.size == 1 and not labels.any() else image


def check_classes(
    objects: Objects, classes: int, names: Sequence[str], source: Path | str, first_label: int = 0
) -> None:
    def image_of(row: int) -> str:
        return names[int(np.searchsorted(objects.offsets, row, "right")) - 1]

    check_range(objects.labels + first_label, classes + first_label, source, "object class", image_of)


def ground_truth_of(
    path: Path,
    file_names: Sequence[str],
    sizes: np.ndarray,
    xyxy: Sequence[Any],
    labels: Sequence[Any],
    triplets: Sequence[Any],
    vocabulary: Vocabulary | int,
    notes: Notes,
    first_label: int = 0,
) -> Scenes:
    """From one array an image; a triplet is (subject, object, predicate). No box is clipped.

    A file without names gives its number of predicates as the `vocabulary`.
    """
    labels, triplets = [np.asarray(part) for part in labels], [np.asarray(part) for part in triplets]
    object_counts, triplet_counts = [part.size for part in labels], [len(part) for part in triplets]
    check_counts(limits.OBJECTS, object_counts, file_names, path)
    check_counts(limits.TRIPLETS, triplet_counts, file_names, path)
    flat_labels = whole_numbers(np.concatenate(labels), path)
    check_labels(flat_labels, first_label, path)
    if isinstance(vocabulary, int):
        vocabulary = numbered(int(flat_labels.max(initial=0)) + 1, vocabulary)
    flat = whole_numbers(np.concatenate([part.reshape(len(part), 3) for part in triplets]), path)
    found = Annotations(
        path,
        "test",
        file_names,
        sizes,
        vocabulary.objects,
        vocabulary.predicates,
        images_of(object_counts),
        np.concatenate([np.asarray(part).reshape(count, 4) for part, count in zip(xyxy, object_counts)]),
        flat_labels - first_label,
        rows_of_positions(flat[:, :2], triplet_counts, object_counts, path, file_names),
        flat[:, 2] - first_label,
    )
    scenes = cleaning.to_scenes(found, vocabulary, notes, clip=False)
    return replace(scenes, image_ids=cleaning.photo_ids([found], scenes, np.full(len(scenes), "test"), notes))
