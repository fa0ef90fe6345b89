"""The detector's pass over a dataset's photos, in groups that are stored one by one so that it resumes.

A worker thread takes a group from its files to the cache. While one has the device, the others decode, read the
detector's output and write. What is stored is what a relation model needs, a tenth of the raw output.
"""

import os
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.support import progress, ragged
from sgg_core.support.devices import choose_device
from sgg_core.vision import boxes
from sgg_core.vision.detector import Detector
from sgg_core.vision.reading import CONFIDENCE_POWER, Reading, shares
from sgg_core.workspace import cache

GROUP = 32  # photos, on average
GPU_WORKERS = min(os.cpu_count() or 1, 12)
Rows = dict[str, np.ndarray]  # "cells" has a row for each photo, and the others one for each object


@dataclass(frozen=True, eq=False)
class DetectorOutput:
    """Of one group. Both are kept, so that one pass serves every mode."""

    detected: Rows
    given: Rows  # of the ground truth's boxes


@dataclass(eq=False)
class Pass:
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
                reading, size = (
                    Reading(proposals, self._queries, self.class_weights),
                    self.scenes.sizes[image],
                )
                detected.append(self._detected(reading, size))
                given.append(self._given(reading, self._boxes(image), size))
            self._done.update(batch)
        return DetectorOutput(_joined(detected), _joined(given))

    def _detected(self, reading: Reading, size: np.ndarray) -> Rows:
        patches, labels = reading.detect()
        xyxy = boxes.in_pixels(reading.proposals.xyxy[patches], size)
        named = _named(labels, reading.scores[patches, labels] ** CONFIDENCE_POWER, reading.scores[patches])
        return named | self._placed(reading, xyxy, size)

    def _given(self, reading: Reading, xyxy: np.ndarray, size: np.ndarray) -> Rows:
        """A given box surely holds something, so only its label is in doubt."""
        scores = reading.classify(boxes.fractions(xyxy, size))
        return _named(scores.argmax(axis=1), shares(scores).max(axis=1), scores) | self._placed(
            reading, xyxy, size
        )

    def _placed(self, reading: Reading, xyxy: np.ndarray, size: np.ndarray) -> Rows:
        looks = reading.pixels(boxes.fractions(xyxy, size)) if self.pixels else ()
        return dict(zip(("features", "cells"), looks), xyxy=xyxy)

    def _boxes(self, image: int) -> np.ndarray:
        return self.scenes.objects.xyxy[ragged.span(self.scenes.objects.offsets, image)]


def _named(labels: np.ndarray, confidence: np.ndarray, scores: np.ndarray) -> Rows:
    rows = labels.astype(np.int32), confidence.astype(np.float32), shares(scores).astype(np.float32)
    return dict(zip(("labels", "confidence", "label_scores"), rows))


def _joined(photos: list[Rows]) -> Rows:
    return {name: np.concatenate([rows[name] for rows in photos]) for name in photos[0]}
