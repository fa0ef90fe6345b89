"""A training loop's dicts of tensors as `Scenes` and `Scores`, joined and checked a whole batch at a time."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sgg_core.data.boxes import why_not_pixels
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.evaluation.matching import match
from sgg_core.evaluation.overlaps import overlaps
from sgg_core.formats.checks import check_scores, whole_numbers
from sgg_core.formats.predictions.arrays import masks_of
from sgg_core.support import ragged

Image = Mapping[str, Any]


def candidate_pairs(
    target: Image, detections: Image | None = None, predicates: int | None = None
) -> tuple[Tensor, Tensor]:
    """Every ordered pair of an image's objects (pairs, 2), and its label (pairs,), on the device of the boxes.

    `target` is a dict of tensors or arrays: `boxes` (n, 4), `labels` (n,) and `triplets` (t, 3), all from 0.
    A label is 0 for background, or else 1 + the predicate, drawn at random where a pair has several. Given the
    number of `predicates`, the labels are weights (pairs, 1 + K) that hold them all. With `detections` (`boxes`
    and `labels`), the pairs are between those, and take the labels of the true triplets that they match.

    Raises `InputError` for a missing key, a wrong shape, a position or predicate out of range, or boxes that are
    not x1, y1, x2, y2 in pixels.

    >>> candidate_pairs(dict(boxes=[[0, 0, 9, 9], [5, 5, 20, 20]], labels=[3, 1], triplets=[[1, 0, 6]]))
    (tensor([[0, 1],
            [1, 0]]), tensor([0, 7]))
    """
    true = _objects([target], "target")
    true_pairs, labels = _triplets([target], true, predicates)
    if detections is None:
        pairs, (subjects, objects) = Pairs.between(true), true_pairs.ends.T
        rows = (subjects * (len(true) - 1) + objects - (objects > subjects))[subjects != objects]
        labels = labels[subjects != objects]
    else:
        pairs = Pairs.between(found := _objects([detections], "detection"))
        matches = match(true_pairs, pairs, overlaps(true, found))
        rows, labels = matches.pairs, labels[matches.triplets]

    if predicates is None:
        order, labelled = torch.randperm(len(rows)).numpy(), np.zeros(len(pairs), np.int64)
        labelled[rows[order]] = 1 + labels[order]
    else:
        labelled = np.zeros((len(pairs), 1 + predicates), np.float32)
        np.add.at(labelled, (rows, 1 + labels), 1)
        labelled[:, 0] = ~labelled.any(axis=1)
    boxes = (detections or target)["boxes"]
    device = boxes.device if isinstance(boxes, Tensor) else "cpu"
    return torch.from_numpy(pairs.ends).long().to(device), torch.from_numpy(labelled).to(device)


def as_scenes(targets: Sequence[Image], predicates: int) -> Scenes:
    objects, ids = _objects(targets, "target"), np.arange(len(targets)).astype(str)
    sizes = np.full((len(targets), 2), objects.xyxy.max(initial=1), np.float32)  # a target states none
    return Scenes(_numbered(predicates), ids, ids, sizes, objects, *_triplets(targets, objects, predicates))


def as_scores(predictions: Sequence[Image], predicates: int) -> Scores:
    objects = _objects(predictions, "prediction")
    ends, offsets = _joined(predictions, "prediction", "pairs", 2)
    scores = _joined(predictions, "prediction", "scores", 1 + predicates, like=offsets)[0]
    check_scores(scores, "A prediction")
    foreground = np.ascontiguousarray(scores[:, 1:], np.float32)
    return Scores(
        None,
        objects,
        _pairs(ends, offsets, objects, "prediction"),
        foreground,
        scores[:, 0].astype(np.float32),
    )


def _objects(images: Sequence[Image], kind: str) -> Objects:
    masks = None
    if any(isinstance(image, Mapping) and "masks" in image for image in images):
        parts = [masks_of(image, f"The {kind} of image {n} in the batch") for n, image in enumerate(images)]
        masks, images = (
            Masks.joined(parts),
            [{"boxes": part.xyxy, **image} for part, image in zip(parts, images)],
        )
    xyxy, offsets = _joined(images, kind, "boxes", 4)
    labels = whole_numbers(_joined(images, kind, "labels", like=offsets)[0], f"A {kind}")
    confidence = np.ones(len(labels))
    if kind == "prediction" and any("object_scores" in image for image in images):
        images = [
            image if "object_scores" in image else {"object_scores": np.ones(len(image["labels"]))}
            for image in images
        ]
        confidence = _joined(images, kind, "object_scores", like=offsets)[0]
        check_scores(confidence, "A prediction, among its objects,")
    if problem := why_not_pixels(xyxy) if np.isfinite(xyxy).all() else "hold NaN or infinity":
        raise InputError(f"The boxes of the {kind}s {problem}. Convert them to x1, y1, x2, y2 in pixels.")
    return Objects(
        offsets, xyxy.astype(np.float32), labels.astype(np.int32), confidence.astype(np.float32), masks
    )


def _triplets(targets: Sequence[Image], objects: Objects, predicates: int | None) -> tuple[Pairs, np.ndarray]:
    triplets, offsets = _joined(targets, "target", "triplets", 3)
    labels = whole_numbers(triplets[:, 2], "A target")
    if (outside := (labels < 0) | (labels >= (predicates or np.inf))).any():
        raise InputError(
            f"A target has the predicate {labels[outside][0]}. Predicates count from 0, with no background, and "
            "a triplet is the subject's position, the object's position and the predicate."
        )
    return _pairs(triplets[:, :2], offsets, objects, "target"), labels.astype(np.int32)


def _pairs(ends: np.ndarray, offsets: np.ndarray, objects: Objects, kind: str) -> Pairs:
    ends, lengths = whole_numbers(ends, f"A {kind}").T, np.diff(offsets)
    rows = ends + np.repeat(objects.offsets[:-1], lengths)
    if (outside := (ends < 0) | (rows >= np.repeat(objects.offsets[1:], lengths))).any():
        raise InputError(
            f"The {kind} of image {ragged.owners(offsets)[outside.any(axis=0)][0]} in the batch refers to an "
            "object that it does not have. Positions count from 0 within each image."
        )
    return Pairs(offsets, np.ascontiguousarray(rows.T, np.int32))


def _joined(
    images: Sequence[Image], kind: str, field: str, *width: int, like: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """One field of all the images, brought from their device in one piece, and each image's offset in it."""
    try:
        parts = [image[field] for image in images]
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"Give a list of {kind}s, one dict for each image, with the key {field!r}."
        ) from error
    parts = [part if isinstance(part, Tensor) else torch.from_numpy(np.array(part)) for part in parts]
    shapes = [tuple(part.shape) for part in parts]
    for position, shape in enumerate(shapes):
        if not shape or (shape[0] and shape[1:] != width):
            wanted = ", ".join(map(str, ("rows", *width)))
            advice = " The first column of scores is the background." if field == "scores" else ""
            raise InputError(
                f"The {kind} of image {position} in the batch has {field} of shape {shape}, not ({wanted}).{advice}"
            )
    offsets = np.array([0, *accumulate(shape[0] for shape in shapes)], np.int64)
    parts = [part for part, shape in zip(parts, shapes) if shape[0]]
    if like is not None and (differs := offsets != like).any():
        other = "pairs" if field == "scores" else "boxes"
        raise InputError(
            f"The {kind} of image {differs.argmax() - 1} in the batch has more or fewer {field} than {other}."
        )
    if not parts:
        return np.empty((0, *width), np.float32), offsets
    if len({part.device for part in parts}) > 1:
        parts = [part.cpu() for part in parts]
    joined = torch.cat(parts).detach().cpu()
    return (joined.float() if joined.is_floating_point() else joined).numpy(), offsets


@cache
def _numbered(predicates: int) -> Vocabulary:
    return Vocabulary((), tuple(map(str, range(predicates))))
