"""A copy of a network that also takes labels past its own, each a weighted sum of those."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from sgg_core.models.networks.base import RelationModel
from sgg_core.models.networks.class_pairs import ClassPairTable


def widened(network: RelationModel, mixtures: np.ndarray) -> RelationModel:
    """`mixtures` is (new labels, own labels)."""
    network = copy.deepcopy(network)
    rows = torch.from_numpy(np.vstack([np.eye(mixtures.shape[1]), mixtures])).to(next(network.parameters()))
    for name, module in list(network.named_children()):
        if name == "embedding":
            network.embedding = nn.Embedding.from_pretrained(rows @ module.get_parameter("weight").detach())
        elif isinstance(module, ClassPairTable):
            setattr(network, name, _ByNearest(module, rows.argmax(1)))
    return network


class _ByNearest(nn.Module):
    """Counts cannot be mixed as embeddings can, so a new label takes those of its heaviest ingredient."""

    def __init__(self, table: ClassPairTable, nearest: Tensor) -> None:
        super().__init__()
        self.table, self.nearest = table, nearest

    def forward(self, labels: Tensor, ends: tuple[Tensor, Tensor]) -> Tensor:
        return self.table(self.nearest[labels], ends)
