"""Predicate frequencies for each pair of classes: the frequency baseline, and a network's optional bias."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.batches import Batch, Output, RelationModel, Targets
from sgg_core.models.recipe import Recipe, Shape
from sgg_core.support import ragged


class ClassPairTable(nn.Module):
    """Log frequencies, with a row for each class pair that has a triplet, and a last for all the others."""

    codes: Tensor  # sorted: subject class × classes + object class; ends with one past them all

    def __init__(self, classes: int, predicates: int, rows: int, floor: float) -> None:
        super().__init__()
        self.classes, self.floor = classes, floor
        self.register_buffer("codes", torch.full((rows + 1,), classes**2))
        self.logits = nn.Parameter(torch.zeros(rows + 1, 1 + predicates))

    def count(self, scenes: Scenes) -> None:
        codes, row = related_class_pairs(scenes)
        counts = np.zeros(self.logits.shape)
        np.add.at(counts, (row, 1 + scenes.predicates), 1)
        labels = scenes.objects.labels
        in_image = sparse.csr_array((np.ones(len(labels)), (ragged.owners(scenes.objects.offsets), labels)))
        subjects, objects = np.divmod(codes, self.classes)
        with_itself = np.where(subjects == objects, np.bincount(labels)[subjects], 0)
        counts[:-1, 0] = (in_image.T @ in_image).tocsr()[subjects, objects] - with_itself  # candidate pairs
        counts[:, 0] += 1
        self.codes[:-1] = torch.from_numpy(codes)
        self.logits.data[:] = torch.from_numpy(
            np.log(counts / counts.sum(axis=1, keepdims=True) + self.floor)
        )

    def forward(self, labels: Tensor, ends: tuple[Tensor, Tensor]) -> Tensor:
        subjects, objects = (labels.flatten()[end] for end in ends)
        codes = subjects * self.classes + objects
        rows = torch.searchsorted(self.codes, codes)
        return self.logits.index_select(0, torch.where(self.codes[rows] == codes, rows, len(self.codes) - 1))


def related_class_pairs(scenes: Scenes) -> tuple[np.ndarray, np.ndarray]:
    """The sorted codes of the class pairs that have a triplet, and each triplet's place among them."""
    subjects, objects = scenes.objects.labels[scenes.pairs.ends].astype(np.int64).T
    return np.unique(subjects * len(scenes.vocabulary.objects) + objects, return_inverse=True)


class FrequencyBaseline(RelationModel):
    """Zellers et al. 2018: the two classes alone decide."""

    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__()
        self.table = ClassPairTable(shape.classes, shape.predicates, shape.class_pairs, floor=1e-12)

    def prepare(self, scenes: Scenes) -> None:
        self.table.count(scenes)

    def forward(self, batch: Batch, targets: Targets | None = None, counterfactual: bool = False) -> Output:
        return Output(self.table(batch.labels, batch.ends), batch.labels, batch.confidence)
