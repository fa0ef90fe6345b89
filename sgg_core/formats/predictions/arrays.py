"""`Scores` from the arrays that any model gives."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.masks import Masks
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.errors import InputError
from sgg_core.formats.checks import expecting
from sgg_core.formats.predictions.checking import Stated, against_ground_truth
from sgg_core.formats.predictions.collecting import ImageScores, check_classes, collect
from sgg_core.formats.predictions.score_cache import ScoreCache

_SOURCE = "The model's output"


def scores_from_arrays(
    images: Iterable[Mapping[str, Any]], truth: Scenes | None = None, mode: Mode | None = None
) -> Scores:
    """From one dict an image, of arrays, lists or tensors. Labels and positions count from 0.

    `boxes` (n, 4) are x1, y1, x2, y2 in the photo's pixels; `labels` (n,); `object_scores` (n,) are 1 if left
    out; `pairs` (m, 2) are subject and object; `scores` (m, K + 1) are probabilities, background first.
    `masks` (n, height, width) of 0 and 1 are optional, and with them so are the boxes. They are encoded at once, so
    a generator of images need hold only one image's.
    With `truth`, the same images in the same order, the scores are checked against it and take their mode, which
    `mode` may state. Raises `InputError` for a wrong shape, an index that points nowhere, or negative scores.

    >>> image = dict(boxes=[[0, 0, 9, 9], [5, 5, 20, 20]], labels=[3, 1], pairs=[[0, 1]], scores=[[0.5, 0.5]])
    >>> scores_from_arrays([image]).foreground
    array([[0.5]], dtype=float32)
    """
    with expecting(_SOURCE, "Give each image as a dict of boxes, labels, pairs and scores."):
        found, parts = [], []
        for position, image in enumerate(images):
            parts.append(
                masks := masks_of(image, f"{_SOURCE}, image {position},") if "masks" in image else None
            )
            found.append(_image({"boxes": masks.xyxy, **image} if masks else image))
        if any(parts) and not all(parts):
            raise InputError(f"{_SOURCE} has no masks for image {parts.index(None)}, as it has for others.")
        masks = Masks.joined(list(filter(None, parts))) if any(parts) else None
        pair_counts = [len(image.pairs) for image in found]
        columns = next((image.scores.shape[-1] for image in found if len(image.pairs)), 0)
        names = [str(image) for image in range(len(found))]
        scores = collect(found, names, pair_counts, columns, _SOURCE, masks=masks)
    if truth is None:
        return replace(scores, mode=mode)
    predicates = len(truth.vocabulary.predicates)
    if (len(scores), columns) != (len(truth), predicates + 1):
        raise InputError(
            f"{_SOURCE} has {len(scores):,} images and {columns} columns of scores, but the ground truth has "
            f"{len(truth):,} images and needs {predicates + 1} columns (background first)."
        )
    check_classes(scores.objects, len(truth.vocabulary.objects), truth.file_names.tolist(), _SOURCE)
    unchecked = Predictions.of(replace(scores, mode=mode), truth, Provenance())
    return against_ground_truth(unchecked, _SOURCE, Stated(mode), ScoreCache()).scores


def _image(given: Mapping[str, Any]) -> ImageScores:
    boxes, labels, pairs, scores = (_array(given[name]) for name in ("boxes", "labels", "pairs", "scores"))
    confidence = _array(given["object_scores"]) if "object_scores" in given else np.ones(len(labels))
    return ImageScores(boxes, labels, confidence, pairs, scores)


def masks_of(given: Mapping[str, Any], where: str) -> Masks:
    count = len(given.get("labels", ()))
    dense = _array(given.get("masks", ())) if count else np.zeros((0, 1, 1))
    if dense.ndim != 3 or len(dense) != count or (dense.dtype.kind == "f" and (dense % 1).any()):
        raise InputError(
            f"{where} needs one mask for each label: (n, height, width) of 0 and 1. Threshold any probabilities first."
        )
    limits.MASKS.check(count, where)
    limits.MASK_PIXELS.check(dense.shape[1] * dense.shape[2], where)
    return Masks.of(dense)


def _array(values: Any) -> np.ndarray:
    if hasattr(values, "detach"):  # a torch tensor, perhaps on a GPU or in a precision that numpy lacks
        values = values.detach().cpu()
        return (values.float() if values.is_floating_point() else values).numpy()
    return np.asarray(values)
