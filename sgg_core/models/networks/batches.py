"""What a network takes and gives. A batch's images have equally many objects, so nothing needs padding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sgg_core.data.model_inputs import ModelInputs, union_shares
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes


@dataclass(frozen=True)
class Tensors:
    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return replace(
            self, **{name: change(value) for name, value in vars(self).items() if value is not None}
        )

    def to(self, device: torch.device) -> Self:
        """On the device. From pinned memory, the copy does not wait for a GPU's queue."""
        if device.type == "cuda":
            return self.map(lambda tensor: tensor.pin_memory().to(device, non_blocking=True))
        return self.map(lambda tensor: tensor.to(device))


@dataclass(frozen=True)
class Batch(Tensors):
    boxes: Tensor  # (images, n, 4): xyxy as fractions of the image
    aspects: Tensor  # (images,): width over height
    labels: Tensor  # (images, n): given, or the detector's
    pairs: Tensor  # (pairs,): the ones to score, as positions in a flattened (images, n, n)
    label_scores: Tensor | None = None  # (images, n, classes), where labels are not given
    confidence: Tensor | None = None  # (images, n), likewise
    features: Tensor | None = None  # (images, n, D)
    cells: Tensor | None = None  # (images, cells, D)
    union_shares: Tensor | None = None  # (images, n × n, cells)

    @property
    def ends(self) -> tuple[Tensor, Tensor]:
        """Each pair's subject and object, as positions in a flattened (images, n)."""
        n = self.labels.shape[1]
        return self.pairs // n, self.pairs // (n * n) * n + self.pairs % n


@dataclass(frozen=True)
class Targets(Tensors):
    # (pairs, 1 + K): how often a pair has each predicate. A pair with none has, in column 0, the number
    # of such pairs that it stands for, so a sample of them has the loss of all.
    counts: Tensor
    labels: Tensor  # (images, n): the true class, or -1 for a detection that is no true object
    related: Tensor  # (images, n, n): 1 where a triplet joins two objects, in either direction


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (pairs, 1 + K)
    labels: Tensor  # (images, n): refined, where the model refines them
    confidence: Tensor | None  # (images, n); None where labels are given
    counterfactual_logits: Tensor | None = None
    own_loss: Tensor | float = 0.0  # on labels and layout, summed over objects; needs targets


class RelationModel(nn.Module):
    """Built from a `Recipe` and a `Shape`; called with a `Batch`; gives an `Output`."""

    def prepare(self, scenes: Scenes) -> None:
        """Take in whatever is counted, rather than learned, from the training scenes."""


def equal_count_groups(objects: Objects, images: np.ndarray, objects_a_batch: int) -> list[np.ndarray]:
    """The images that have objects, kept in their order within batches of one object count."""
    counts = np.diff(objects.offsets)[images]
    groups: list[np.ndarray] = []
    for count in np.unique(counts[counts > 0]):
        alike = images[counts == count]
        groups += np.array_split(alike, min(len(alike), -(-len(alike) * count // objects_a_batch)))
    return groups


def object_rows(objects: Objects, images: np.ndarray) -> np.ndarray:
    """(images, n): the rows of images that all have n objects."""
    starts = objects.offsets[images]
    return starts[:, None] + np.arange(objects.offsets[images[0] + 1] - starts[0])


def distinct_pairs(images: int, n: int) -> np.ndarray:
    """Every pair of two different objects, in the order of `Pairs.between`."""
    return np.flatnonzero(np.broadcast_to(~np.eye(n, dtype=bool), (images, n, n)))


def as_fractions(xyxy: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Boxes (…, 4) over their images' sizes (…, 2)."""
    return xyxy / np.tile(np.maximum(sizes, 1), 2)


def make_batch(
    inputs: ModelInputs, images: np.ndarray, rows: np.ndarray, boxes: np.ndarray, pairs: np.ndarray
) -> Batch:
    """The objects in `rows` (images, n), seen at `boxes` (fractions)."""
    sizes = np.maximum(inputs.sizes[images], 1)
    floats = {"boxes": boxes, "aspects": sizes[:, 0] / sizes[:, 1]}
    if inputs.label_scores is not None:
        floats["label_scores"] = inputs.label_scores[rows]
        floats["confidence"] = inputs.objects.confidence[rows]
    if inputs.pixels:
        xyxy = boxes * np.tile(sizes, 2)[:, None]
        shares = union_shares(xyxy[:, :, None], xyxy[:, None], sizes[:, None, None])
        floats["features"] = inputs.pixels.objects[rows]
        floats["cells"] = inputs.pixels.cells[images]
        floats["union_shares"] = shares.reshape(len(images), -1, shares.shape[-1])
    return Batch(
        labels=torch.from_numpy(inputs.objects.labels[rows]).long(),
        pairs=torch.from_numpy(pairs),
        **{name: torch.from_numpy(array).float() for name, array in floats.items()},
    )
