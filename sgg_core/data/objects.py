"""The boxes of many images, and the pairs between them."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.support import ragged


@dataclass(frozen=True, eq=False)
class Objects:
    offsets: np.ndarray  # (images + 1,) int64
    xyxy: np.ndarray  # (objects, 4) float32, in the pixels of the annotated image
    labels: np.ndarray  # (objects,) int32, from 0
    confidence: np.ndarray  # (objects,) float32; 1 where the label is given
    masks: Masks | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_box(self) -> np.ndarray:
        """(objects,) bool. A list may leave a box out, or spoil it, and its corners are then NaN."""
        return ~np.isnan(self.xyxy[:, 0])

    def take(self, images: np.ndarray) -> "Objects":
        return self._of_rows(*ragged.gather(self.offsets, images))

    def keep(self, chosen: np.ndarray) -> "Objects":
        return self._of_rows(np.flatnonzero(chosen), ragged.offsets_of(chosen)[self.offsets])

    def _of_rows(self, rows: np.ndarray, offsets: np.ndarray) -> "Objects":
        return Objects(
            offsets,
            self.xyxy[rows],
            self.labels[rows],
            self.confidence[rows],
            self.masks and self.masks.take(rows),
        )


@dataclass(frozen=True, eq=False)
class Pairs:
    offsets: np.ndarray  # (images + 1,) int64
    ends: np.ndarray  # (pairs, 2) int32: subject and object, as rows of the whole `Objects`

    def __len__(self) -> int:
        return len(self.ends)

    @staticmethod
    def between(objects: Objects) -> "Pairs":
        """Every ordered pair of distinct objects in each image, subject by subject."""
        counts = np.diff(objects.offsets)
        offsets = ragged.offsets_of(counts * (counts - 1))
        image = ragged.owners(offsets)
        subject, other = np.divmod(np.arange(offsets[-1]) - offsets[image], counts[image] - 1)
        ends = np.stack([subject, other + (other >= subject)], axis=1) + objects.offsets[image, None]
        return Pairs(offsets, ends.astype(np.int32))

    def take(self, images: np.ndarray, objects: Objects) -> tuple["Pairs", np.ndarray]:
        """The given images' pairs, pointing into `objects.take(images)`, and the rows they had."""
        rows, offsets = ragged.gather(self.offsets, images)
        moved_to = ragged.offsets_of(np.diff(objects.offsets)[images])[:-1]
        shift = np.repeat(moved_to - objects.offsets[images], np.diff(offsets))
        return Pairs(offsets, (self.ends[rows] + shift[:, None]).astype(np.int32)), rows
