"""What a relation model gets to see of some images: never their true triplets."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode
from sgg_core.support import ragged

GRID = 6  # cells along each side of a photo, over which union features are pooled


@dataclass(frozen=True, eq=False)
class Pixels:
    """Frozen visual features. A pair's is `union_shares(…) @ cells[image]`, so none is stored for a pair."""

    objects: np.ndarray  # (objects, D) float16, each of about unit length
    cells: np.ndarray  # (images, GRID², D) float16, row by row
    signature: np.ndarray  # (D,): of the detector that they come from


@dataclass(frozen=True, eq=False)
class ModelInputs:
    mode: Mode
    sizes: np.ndarray  # (images, 2) float32: width, height
    objects: Objects  # outside PredCls, with the detector's labels and its confidence in them
    label_scores: np.ndarray | None = None  # (objects, classes) float32: the detector's shares, summing to 1
    pixels: Pixels | None = None

    def __len__(self) -> int:
        return len(self.sizes)

    @staticmethod
    def given(scenes: Scenes) -> "ModelInputs":
        """PredCls without pixels: the true boxes and labels."""
        return ModelInputs("predcls", scenes.sizes, scenes.objects)

    def take(self, images: np.ndarray) -> "ModelInputs":
        """The images at the given positions."""
        rows, _ = ragged.gather(self.objects.offsets, images)
        label_scores = None if self.label_scores is None else self.label_scores[rows]
        pixels = self.pixels
        if pixels:
            pixels = Pixels(pixels.objects[rows], pixels.cells[images], pixels.signature)
        return ModelInputs(self.mode, self.sizes[images], self.objects.take(images), label_scores, pixels)


def union_shares(subject_xyxy: np.ndarray, object_xyxy: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The share of each pair's union box that lies in each cell: (…, 4), (…, 4), (…, 2) → (…, GRID²)."""
    low = np.minimum(subject_xyxy[..., :2], object_xyxy[..., :2]) / sizes * GRID
    high = (np.maximum(subject_xyxy[..., 2:], object_xyxy[..., 2:]) + 1) / sizes * GRID
    starts = np.arange(GRID, dtype=np.float32)
    spans = np.maximum(np.minimum(high[..., None], starts + 1) - np.maximum(low[..., None], starts), 1e-6)
    spans /= spans.sum(axis=-1, keepdims=True)
    return (spans[..., 1, :, None] * spans[..., 0, None, :]).reshape(*low.shape[:-1], GRID * GRID)
