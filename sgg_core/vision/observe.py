"""A dataset's photos as a relation model sees them in each mode."""

from collections import Counter
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import ModelInputs, Pixels
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.vision.detector import Detector
from sgg_core.vision.passes import Pass, Rows
from sgg_core.vision.photographed import photo_paths
from sgg_core.vision.reading import DETECTIONS, class_weights
from sgg_core.workspace import cache, records
from sgg_core.workspace.shelves import DATASETS


def inputs_key(dataset: Dataset, split: str, scenes: Scenes) -> tuple[object, ...]:
    """Changes with the scenes, their photos, the detector and the class prior. It downloads nothing."""
    photos = [cache.stamp(path) for path in photo_paths(dataset, split, scenes)]
    return scenes.fingerprint, photos, Detector().key, _class_counts(dataset, scenes.vocabulary).tolist()


def observe(dataset: Dataset, split: str, scenes: Scenes, mode: Mode, pixels: bool = False) -> ModelInputs:
    """For `scenes`, images of that split whose photo is `readable`, in `scenes.vocabulary`."""
    if mode == "predcls" and not pixels:
        return ModelInputs.given(scenes)
    detector, owners = Detector(), [DATASETS.owner(dataset.name)]
    offsets = np.arange(len(scenes) + 1) * DETECTIONS if mode == "sgdet" else scenes.objects.offsets

    def build(folder: Path) -> ModelInputs:
        weights = class_weights(_class_counts(dataset, scenes.vocabulary))
        whole: Rows = {}  # on disk, since it may outgrow memory
        filled = Counter[str]()
        for output in Pass(detector, scenes, photo_paths(dataset, split, scenes), weights, pixels, owners):
            for name, rows in (output.detected if mode == "sgdet" else output.given).items():
                if mode == "predcls" and name not in ("features", "cells"):
                    continue
                if name not in whole:
                    shape = len(scenes) if name == "cells" else int(offsets[-1]), *rows.shape[1:]
                    whole[name] = records.allocate(folder, name, shape, rows.dtype.type)
                whole[name][filled[name] : filled[name] + len(rows)] = rows
                filled[name] += len(rows)
        features = Pixels(whole["features"], whole["cells"], detector.signature) if pixels else None
        if mode == "predcls":
            return ModelInputs(mode, scenes.sizes, scenes.objects, None, features)
        objects = Objects(offsets, whole["xyxy"], whole["labels"], whole["confidence"])
        return ModelInputs(mode, scenes.sizes, objects, whole["label_scores"], features)

    return cache.cached(ModelInputs, (inputs_key(dataset, split, scenes), mode, pixels), build, owners=owners)


def _class_counts(dataset: Dataset, vocabulary: Vocabulary) -> np.ndarray:
    """From the training split alone; all equal where there is none."""
    counts = np.zeros(len(vocabulary.objects), np.int64)
    if train := dataset.splits.get("train"):
        labels, _ = train.vocabulary.positions_in(vocabulary)
        counts[labels] = np.bincount(train.objects.labels, minlength=len(labels))
    return counts
