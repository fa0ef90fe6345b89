"""The truth: annotated scene graphs of many images, as flat arrays."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.support import ragged

_PRIMES = np.array(
    [0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63], np.uint64
)


@dataclass(frozen=True, eq=False)
class Scenes:
    """Readers check what they put here; nothing after them checks it again."""

    vocabulary: Vocabulary
    # What tells one photo from another across datasets: its file name without folder or extension.
    image_ids: np.ndarray  # (images,) str
    file_names: np.ndarray  # (images,) str, relative to a photo folder of the dataset
    sizes: np.ndarray  # (images, 2) float32: width, height
    objects: Objects
    pairs: Pairs  # one row a true triplet; duplicates and self pairs may occur
    predicates: np.ndarray  # (triplets,) int32, from 0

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
        )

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

    def among(self, image_ids: np.ndarray, box_hashes: np.ndarray) -> np.ndarray:
        """(images,) bool: those with one of these ids or marks."""
        known = set(image_ids.tolist())
        return np.array([image in known for image in self.image_ids.tolist()], bool) | self._marked(
            box_hashes
        )

    def also_in(self, other: "Scenes") -> np.ndarray:
        """The same between two files, which may give one name to photos of different sizes."""
        sizes = dict(zip(other.image_ids.tolist(), other.sizes.tolist()))
        named = [
            sizes.get(image) == size for image, size in zip(self.image_ids.tolist(), self.sizes.tolist())
        ]
        return np.array(named, bool) | self._marked(other.box_hashes)

    def _marked(self, box_hashes: np.ndarray) -> np.ndarray:
        return np.isin(self.box_hashes, box_hashes) & (self.box_hashes != 0)

    def has_triplets_of(self, other: "Scenes") -> bool:
        """Whether the two list the same true triplets of the same images, row for row."""
        return self._triplets_digest == other._triplets_digest

    @cached_property
    def _triplets_digest(self) -> bytes:
        named = repr((self.vocabulary.predicates, self.image_ids.tolist())).encode()
        return hashlib.sha256(named + self.pairs.offsets.tobytes() + self.triplet_labels.tobytes()).digest()

    @cached_property
    def box_hashes(self) -> np.ndarray:
        """(images,) uint64: a hash of each image's boxes, which knows it again under another name.

        It is 0 where the boxes tell no photo apart: there is only one, or another image here has the same.
        Models store these, so the hash must never change.
        """
        mixed = self.objects.xyxy.round().astype(np.int64).view(np.uint64) @ _PRIMES
        mixed = (mixed ^ mixed >> np.uint64(31)) * _PRIMES[0]
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed ^ mixed >> np.uint64(29))])
        box_hashes = np.diff(totals[self.objects.offsets])
        _, group, sizes = np.unique(box_hashes, return_inverse=True, return_counts=True)
        return box_hashes * ((sizes[group] == 1) & (np.diff(self.objects.offsets) > 1))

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
