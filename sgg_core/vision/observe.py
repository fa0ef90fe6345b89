"""A dataset's photos as a relation model sees them in each mode."""

from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import GRID, ModelInputs, Pixels
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.support import progress, ragged
from sgg_core.vision import boxes
from sgg_core.vision.detector import Detector
from sgg_core.vision.reading import DETECTIONS, RECIPE, Reading, class_weights, confidence, shares
from sgg_core.workspace import cache, records


def inputs_key(dataset: Dataset, split: str, scenes: Scenes) -> tuple[object, ...]:
    """Changes with the scenes, their photos, the detector, the recipe and the class prior. Downloads nothing."""
    photos = [cache.stamp(path) for path in _photos(dataset, split, scenes)]
    counts = _class_counts(dataset, scenes.vocabulary).tolist()
    return scenes.fingerprint, photos, Detector().key, RECIPE, counts


def observe(dataset: Dataset, split: str, scenes: Scenes, mode: Mode, pixels: bool = False) -> ModelInputs:
    """For `scenes`, images of that split that have a photo, in `scenes.vocabulary`."""
    if mode == "predcls" and not pixels:
        return ModelInputs.given(scenes)
    key = (inputs_key(dataset, split, scenes), mode, pixels)
    return cache.cached(
        ModelInputs, key, lambda folder: _observe(dataset, split, scenes, mode, pixels, folder)
    )


def _observe(
    dataset: Dataset, split: str, scenes: Scenes, mode: Mode, pixels: bool, folder: Path
) -> ModelInputs:
    detector, photos = Detector(), _photos(dataset, split, scenes)
    queries = detector.queries(scenes.vocabulary.objects)
    weights = class_weights(_class_counts(dataset, scenes.vocabulary))
    objects = _to_fill(scenes, mode)
    label_scores = (
        None if mode == "predcls" else records.allocate(folder, "labels", (len(objects), len(queries)))
    )
    features = _allocate_pixels(folder, len(objects), len(scenes), detector.signature) if pixels else None

    for image in progress.track(range(len(scenes)), "Looking at photos"):
        rows, size = ragged.span(objects.offsets, image), scenes.sizes[image]
        reading = Reading(detector.stored(photos[image], size.tolist()), queries, weights)
        if mode == "sgdet":
            patches, objects.labels[rows] = reading.detect()
            objects.xyxy[rows] = boxes.in_pixels(reading.proposals.xyxy[patches], size)
            scores = reading.scores[patches]
        places = boxes.fractions(objects.xyxy[rows], size)
        if mode == "sgcls":
            scores = reading.classify(places)
            objects.labels[rows] = scores.argmax(axis=1)
        if label_scores is not None:
            label_scores[rows] = shares(scores)
            objects.confidence[rows] = confidence(scores, objects.labels[rows], mode)
        if features is not None:
            features.objects[rows], features.cells[image] = reading.features(places), reading.cells()
    return ModelInputs(mode, scenes.sizes, objects, label_scores, features)


def _to_fill(scenes: Scenes, mode: Mode) -> Objects:
    """What the mode gives away of the truth, and blanks for the rest."""
    true = scenes.objects
    if mode == "predcls":
        return true
    offsets = true.offsets if mode == "sgcls" else np.arange(len(scenes) + 1) * DETECTIONS
    xyxy = true.xyxy if mode == "sgcls" else np.zeros((offsets[-1], 4), np.float32)
    return Objects(offsets, xyxy, np.zeros(len(xyxy), np.int32), np.zeros(len(xyxy), np.float32))


def _allocate_pixels(folder: Path, objects: int, images: int, signature: np.ndarray) -> Pixels:
    return Pixels(
        records.allocate(folder, "features", (objects, len(signature)), np.float16),
        records.allocate(folder, "cells", (images, GRID * GRID, len(signature)), np.float16),
        signature,
    )


def _photos(dataset: Dataset, split: str, scenes: Scenes) -> list[Path]:
    photos = []
    for name in scenes.file_names:
        if (photo := dataset.photo(split, name)) is None:
            raise InputError(f"{dataset.name} has no photo {name} in its {split} split.")
        photos.append(photo)
    return photos


def _class_counts(dataset: Dataset, vocabulary: Vocabulary) -> np.ndarray:
    """From the training split alone; all equal where there is none."""
    counts = np.zeros(len(vocabulary.objects), np.int64)
    if train := dataset.splits.get("train"):
        labels, _ = train.vocabulary.positions_in(vocabulary)
        counts[labels] = np.bincount(train.objects.labels, minlength=len(labels))
    return counts
