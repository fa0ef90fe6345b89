"""What makes each pass over the training images differ: flips, loose boxes and distractors."""

from dataclasses import replace

import numpy as np
import torch

from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.batches import Batch
from sgg_core.support import ragged


def flippable(scenes: Scenes) -> np.ndarray:
    """Which images a mirror leaves true: those with no predicate that keeps to one side, like *left of*."""
    centres = scenes.objects.xyxy[:, ::2].sum(axis=1)[scenes.pairs.ends]
    counts = scenes.predicate_counts
    lean = np.abs(np.bincount(scenes.predicates, np.sign(centres[:, 0] - centres[:, 1]), len(counts)))
    sided = (lean > counts / 3) & (lean > 3 * np.sqrt(counts))  # a clear lean, and not by chance
    return np.bincount(scenes.triplet_images, sided[scenes.predicates], len(scenes)) == 0


def flipped(batch: Batch, chosen: np.ndarray) -> Batch:
    """The chosen images' boxes, mirrored. Visual features are frozen, and stay."""
    x1, y1, x2, y2 = batch.boxes.unbind(-1)
    mirrored = torch.stack([1 - x2, y1, 1 - x1, y2], -1)
    return replace(batch, boxes=torch.where(torch.from_numpy(chosen)[:, None, None], mirrored, batch.boxes))


def loosened(boxes: np.ndarray, jitter: float, random: np.random.Generator) -> np.ndarray:
    """Each side moved by a normal share of its box. An image's spread is between 0 and 2 × `jitter`."""
    spread = random.uniform(0, 2 * jitter, (len(boxes), 1, 1))
    shifts = (random.standard_normal(boxes.shape) * spread).clip(-0.45, 0.45)
    return (boxes + shifts * np.tile(boxes[..., 2:] - boxes[..., :2], 2)).clip(0, 1).astype(np.float32)


class Distractors:
    """Objects that could be in an image and relate to nothing: those of another image that shares a label."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.images = ragged.owners(objects.offsets)
        self.by_label = np.argsort(objects.labels, kind="stable")
        self.label_offsets = ragged.offsets_of(np.bincount(objects.labels))

    def draw(self, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """The rows of `count` distractors for each image's objects `rows` (images, n)."""

        def one_of(offsets: np.ndarray, runs: np.ndarray) -> np.ndarray:
            return random.integers(offsets[runs], offsets[runs + 1])

        hosts = np.take_along_axis(rows, random.integers(rows.shape[1], size=(len(rows), count)), axis=1)
        namesakes = self.by_label[one_of(self.label_offsets, self.objects.labels[hosts])]
        return one_of(self.objects.offsets, self.images[namesakes])
