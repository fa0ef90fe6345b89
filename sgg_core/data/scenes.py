"""The ground truth: annotated scene graphs of many images, as flat arrays."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.identity import ImageKeys, locate
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Scenes:
    """The ground truth of some images, such as `open_dataset(path).split("test")`. Labels count from 0.

    - `vocabulary`: the names of the classes (`.objects`) and of the predicates (`.predicates`).
    - `image_ids`, `file_names`: (images,) str. An id is the photo's file name without folder or extension.
    - `sizes`: (images, 2), the width and the height.
    - `objects`: `.xyxy` (objects, 4) in pixels and `.labels`. Image i owns the rows from `.offsets[i]` to
      `.offsets[i + 1]`.
    - `pairs`: one row for each true triplet, with `.offsets` likewise. `.ends` (triplets, 2) are the subject and
      the object, as rows of `objects`. Duplicates and self pairs may occur.
    - `predicates`: (triplets,), the predicate of each pair.

    Readers check what they put here, and nothing after them checks it again.

    >>> from sgg_core import open_dataset
    >>> scenes = open_dataset("simulated:100").split("train")
    >>> len(scenes), sorted(next(scenes.targets()))
    (70, ['boxes', 'labels', 'triplets'])
    """

    vocabulary: Vocabulary
    image_ids: np.ndarray
    file_names: np.ndarray
    sizes: np.ndarray
    objects: Objects
    pairs: Pairs
    predicates: np.ndarray
    own_ids: np.ndarray | None = None  # where the dataset's file has ids besides the photos' names
    simulated: bool = False
    mask_files: np.ndarray | None = None  # (images,) str: panoptic PNGs, read only when masks are matched
    segment_ids: np.ndarray | None = None  # (objects,): each one's colour there

    def __len__(self) -> int:
        return len(self.image_ids)

    def take(self, images: np.ndarray) -> "Scenes":
        """The images at the given positions."""
        pairs, rows = self.pairs.take(images, self.objects)
        return Scenes(
            self.vocabulary,
            self.image_ids[images],
            self.file_names[images],
            self.sizes[images],
            self.objects.take(images),
            pairs,
            self.predicates[rows],
            None if self.own_ids is None else self.own_ids[images],
            self.simulated,
            None if self.mask_files is None else self.mask_files[images],
            None
            if self.segment_ids is None
            else self.segment_ids[ragged.gather(self.objects.offsets, images)[0]],
        )

    def with_masks(self, masks: Masks | None) -> "Scenes":
        return replace(self, objects=replace(self.objects, masks=masks))

    def targets(self) -> Iterator[dict[str, np.ndarray]]:
        """For a training loop: each image's `boxes`, `labels` and `triplets` (subject, object, predicate)."""
        for image in range(len(self)):
            objects, rows = ragged.span(self.objects.offsets, image), ragged.span(self.pairs.offsets, image)
            triplets = np.column_stack([self.pairs.ends[rows] - objects.start, self.predicates[rows]])
            boxes, labels = self.objects.xyxy[objects].copy(), self.objects.labels[objects].astype(np.int64)
            yield {"boxes": boxes, "labels": labels, "triplets": triplets.astype(np.int64)}

    def relabelled(self, vocabulary: Vocabulary) -> "Scenes":
        """The same scenes, with each name under the label that `vocabulary` gives it."""
        if vocabulary == self.vocabulary:
            return self
        object_label, predicate_label = self.vocabulary.positions_in(vocabulary)
        return replace(
            self,
            vocabulary=vocabulary,
            objects=replace(self.objects, labels=object_label[self.objects.labels]),
            predicates=predicate_label[self.predicates],
        )

    def keep(self, chosen: np.ndarray) -> "Scenes":
        """The images that a mask picks."""
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def among(self, known: ImageKeys) -> np.ndarray:
        """(images,) bool: those that are also among the known ones, whatever their name or size there."""
        return locate(self.keys, known) >= 0

    def has_triplets_of(self, other: "Scenes") -> bool:
        """Whether the two list the same true triplets, row for row, whatever they call their images."""
        return self._triplets_digest == other._triplets_digest

    @cached_property
    def _triplets_digest(self) -> bytes:
        named = repr(self.vocabulary.predicates).encode()
        return hashlib.sha256(named + self.pairs.offsets.tobytes() + self.triplet_labels.tobytes()).digest()

    @cached_property
    def keys(self) -> ImageKeys:
        return ImageKeys.of(self.image_ids, self.sizes, self.objects, self.vocabulary.objects)

    @cached_property
    def triplet_images(self) -> np.ndarray:
        return ragged.owners(self.pairs.offsets)

    @cached_property
    def triplet_labels(self) -> np.ndarray:
        """(triplets, 3): subject class, predicate, object class."""
        subjects, objects = self.objects.labels[self.pairs.ends].T
        return np.stack([subjects, self.predicates, objects], axis=1)

    @cached_property
    def triplet_codes(self) -> np.ndarray:
        return self.vocabulary.triplet_codes(*self.triplet_labels.T)

    @cached_property
    def first_listed(self) -> np.ndarray:
        """(triplets,) bool: no earlier row has the same subject, predicate and object."""
        subjects, objects = self.pairs.ends.T.astype(np.int64)
        objects = objects - self.objects.offsets[self.triplet_images]
        codes = (subjects * (objects.max(initial=0) + 1) + objects) * len(self.vocabulary.predicates)
        return np.isin(np.arange(len(codes)), np.unique(codes + self.predicates, return_index=True)[1])

    @cached_property
    def first_named(self) -> np.ndarray:
        """(triplets,) bool: no earlier row of its image has the same three names."""
        rows = np.column_stack([self.triplet_images, self.triplet_labels])
        return np.isin(np.arange(len(rows)), np.unique(rows, axis=0, return_index=True)[1])

    @cached_property
    def predicate_counts(self) -> np.ndarray:
        return np.bincount(self.predicates, minlength=len(self.vocabulary.predicates))

    @cached_property
    def fingerprint(self) -> str:
        """Differs whenever the content does, so it can key a cache."""
        digest = hashlib.sha256(repr(self.vocabulary).encode())
        objects, pairs = self.objects, self.pairs
        for array in (self.image_ids, self.sizes, objects.offsets, objects.xyxy, objects.labels):
            digest.update(array.tobytes())
        for array in (pairs.offsets, pairs.ends, self.predicates):
            digest.update(array.tobytes())
        return digest.hexdigest()
