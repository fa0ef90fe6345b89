"""Whether predictions are matched by masks, and the true masks that they then need."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.masks import Masks
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Match
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError, option
from sgg_core.formats.mask_files import read_panoptic, why_no_segment
from sgg_core.formats.mask_store import decoded, stored
from sgg_core.support import ragged
from sgg_core.workspace import cache


def without_masks(found: Predictions) -> Predictions:
    scores, scenes = found.scores, found.scenes
    if scenes and scenes.objects.masks:
        found = replace(found, scenes=scenes.with_masks(None)).stating(has_masks=True)
    if scores.objects.masks:
        scores = replace(scores, objects=replace(scores.objects, masks=None))
        found = replace(found, scores=scores, has_ids=True)  # masks told its objects apart
    return found


def with_true_masks(found: Predictions, match: Match | None, source: str) -> Predictions:
    """Masks on one side alone are refused, since matching boxes instead would give other numbers."""
    scenes, dataset, split = found.scenes, found.dataset, found.provenance.split
    assert scenes is not None
    if match not in (None, "masks"):
        return found
    by_boxes = f"To match by boxes, give {option('match', 'boxes')}."
    if not found.scores.objects.masks:
        if match or scenes.objects.masks or (dataset and dataset.has_mask_files):
            raise InputError(
                f"{source} has no masks, and objects are matched by their masks here. {by_boxes}"
            )
        return found
    if scenes.objects.masks:
        return found
    if not (dataset and split and scenes.segment_ids is not None):
        raise InputError(f"{source} has masks, but its ground truth has none. {by_boxes}")
    try:
        return replace(found, scenes=scenes.with_masks(_read(dataset, split, scenes)))
    except InputError as error:
        raise InputError(f"{error} {by_boxes}") from error


def check_sizes(found: Predictions, source: str) -> None:
    scenes, objects = found.scenes, found.scores.objects
    if scenes and scenes.objects.masks and objects.masks:
        images = ragged.owners(objects.offsets)
        true = scenes.objects.masks.sizes[scenes.objects.offsets[images]]
        _refuse_other_sizes(objects.masks.sizes, true, scenes.file_names[images], source)


def _read(dataset: Dataset, split: str, scenes: Scenes) -> Masks:
    ids, paths = scenes.segment_ids, _paths(dataset, split, scenes)
    assert ids is not None

    def read(image: int) -> Masks:
        where = f"{dataset.name}, image {scenes.file_names[image]},"
        masks = read_panoptic(paths[image], ids[ragged.span(scenes.objects.offsets, image)], where)
        if problem := why_no_segment(masks):
            raise InputError(f"{where} {problem}")
        return masks

    def build(folder: Path) -> Masks:
        return stored(decoded(read, range(len(scenes))), folder, dataset.name)

    source = scenes.fingerprint, str(paths[0])
    masks = cache.cached(Masks, (source, ids.tobytes(), *map(cache.stamp, paths)), build, source)
    if not dataset.sizes_assumed:
        images = ragged.owners(scenes.objects.offsets)
        _refuse_other_sizes(masks.sizes, scenes.sizes[images], scenes.file_names[images], dataset.name)
    return masks


def _paths(dataset: Dataset, split: str, scenes: Scenes) -> list[Path]:
    assert scenes.mask_files is not None
    paths = []
    for image, name in zip(scenes.file_names.tolist(), scenes.mask_files.tolist()):
        if not (path := dataset.mask_file(split, name)):
            cause = f"{name} is missing" if name else "it names no PNG, or not one segment for each box"
            raise InputError(
                f"{dataset.name} has no masks for the image {image}: {cause}. PNGs are sought beside the "
                "annotations, in a folder coco beside or above them, and in the folder of photos."
            )
        paths.append(path)
    return paths


def _refuse_other_sizes(sizes: np.ndarray, wanted: np.ndarray, images: np.ndarray, source: str) -> None:
    for row in np.flatnonzero((sizes != wanted).any(axis=1))[:1]:
        given, true = (" × ".join(f"{side:g}" for side in each[row]) for each in (sizes, wanted))
        raise InputError(
            f"{source} has masks of {given} for the image {images[row]}, which is {true}. Save masks at the size "
            "of the annotated image, and check the order of the images."
        )
