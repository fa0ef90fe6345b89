"""A dataset's photos as a relation model sees them in each mode, from one pass of the detector."""

import os
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import ModelInputs, Pixels
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.support import progress, ragged
from sgg_core.support.devices import choose_device
from sgg_core.vision import boxes
from sgg_core.vision.detections import CONFIDENCE_POWER, DETECTIONS, ScoredProposals, class_weights, shares
from sgg_core.vision.detector import Detector
from sgg_core.vision.photographed import photo_paths
from sgg_core.workspace import cache, records
from sgg_core.workspace.shelves import DATASETS

GROUP = 32  # photos, on average
GPU_WORKERS = min(os.cpu_count() or 1, 12)
Rows = dict[str, np.ndarray]  # "cells" has a row for each photo, and the others one for each object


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
        for output in _DetectorPass(
            detector, scenes, photo_paths(dataset, split, scenes), weights, pixels, owners
        ):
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


@dataclass(frozen=True, eq=False)
class DetectorOutput:
    """What a relation model needs of one group of photos in any mode: a tenth of the raw output."""

    detected: Rows
    given: Rows  # of the ground truth's boxes


@dataclass(eq=False)
class _DetectorPass:
    """Over groups of photos, which are stored one by one so that it resumes.

    A worker thread takes a group from its files to the cache. While one has the device, the others decode, score
    and write.
    """

    detector: Detector
    scenes: Scenes
    photos: Sequence[Path]
    class_weights: np.ndarray
    pixels: bool
    owners: Sequence[str] = ()
    _done: set[int] = field(default_factory=set)
    _stopped: bool = False

    def __iter__(self) -> Iterator[DetectorOutput]:
        """Each group, in the order of the scenes."""
        self._queries = self.detector.queries(self.scenes.vocabulary.objects)
        workers = 2 if choose_device().type == "cpu" else GPU_WORKERS
        groups, started = deque(self._groups()), deque[Future[DetectorOutput]]()
        with ThreadPoolExecutor(workers) as pool, progress.meter() as report:
            try:
                while groups or started:
                    while groups and len(started) < 4 * workers:
                        started.append(pool.submit(self._stored, groups.popleft()))
                    if wait([started[0]], 0.2).done:
                        yield started.popleft().result()
                    report("Looking at photos", len(self._done) / len(self.photos))
            finally:
                self._stopped = True
                pool.shutdown(cancel_futures=True)

    def _groups(self) -> list[list[int]]:
        """A photo's name decides whether it begins a group, so one photo more or less changes only its own."""
        groups: list[list[int]] = []
        for image, photo in enumerate(self.photos):
            if not groups or zlib.crc32(os.fsencode(photo.name)) % GROUP == 0:
                groups.append([])
            groups[-1].append(image)
        return groups

    def _stored(self, images: list[int]) -> DetectorOutput:
        photos = [
            (cache.stamp(self.photos[i]), self.scenes.sizes[i].tolist(), self._boxes(i).tobytes())
            for i in images
        ]
        key = (
            self.detector.key,
            self.scenes.vocabulary.objects,
            self.class_weights.tolist(),
            self.pixels,
            photos,
        )
        output = cache.cached(DetectorOutput, key, lambda _: self._look(images), owners=self.owners)
        self._done.update(images)
        return output

    def _look(self, images: list[int]) -> DetectorOutput:
        from sgg_core.vision.photo import read_photo

        network, detected, given = self.detector.network, [], []
        for start in range(0, len(images), network.batch):
            if self._stopped:
                raise CancelledError
            batch = images[start : start + network.batch]
            pictures = [
                read_photo(self.photos[i], annotated=self.scenes.sizes[i].tolist()).picture for i in batch
            ]
            for image, proposals in zip(batch, network.propose(pictures)):
                scored = ScoredProposals(proposals, self._queries, self.class_weights)
                size = self.scenes.sizes[image]
                detected.append(self._detected(scored, size))
                given.append(self._given(scored, self._boxes(image), size))
            self._done.update(batch)
        return DetectorOutput(_joined(detected), _joined(given))

    def _detected(self, scored: ScoredProposals, size: np.ndarray) -> Rows:
        patches, labels = scored.detect()
        xyxy = boxes.in_pixels(scored.proposals.xyxy[patches], size)
        named = _named(labels, scored.scores[patches, labels] ** CONFIDENCE_POWER, scored.scores[patches])
        return named | self._placed(scored, xyxy, size)

    def _given(self, scored: ScoredProposals, xyxy: np.ndarray, size: np.ndarray) -> Rows:
        """A given box surely holds something, so only its label is in doubt."""
        scores = scored.classify(boxes.fractions(xyxy, size))
        named = _named(scores.argmax(axis=1), shares(scores).max(axis=1), scores)
        return named | self._placed(scored, xyxy, size)

    def _placed(self, scored: ScoredProposals, xyxy: np.ndarray, size: np.ndarray) -> Rows:
        looks = scored.pixels(boxes.fractions(xyxy, size)) if self.pixels else ()
        return dict(zip(("features", "cells"), looks), xyxy=xyxy)

    def _boxes(self, image: int) -> np.ndarray:
        return self.scenes.objects.xyxy[ragged.span(self.scenes.objects.offsets, image)]


def _named(labels: np.ndarray, confidence: np.ndarray, scores: np.ndarray) -> Rows:
    rows = labels.astype(np.int32), confidence.astype(np.float32), shares(scores).astype(np.float32)
    return dict(zip(("labels", "confidence", "label_scores"), rows))


def _joined(photos: list[Rows]) -> Rows:
    return {name: np.concatenate([rows[name] for rows in photos]) for name in photos[0]}
