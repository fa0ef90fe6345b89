"""The means over the training objects that stand in for every object in TDE's counterfactual."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


class TrainingMean(nn.Module):
    """Passes objects on, or gives their training mean in their place."""

    mean: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.sums: list[tuple[Tensor, int]] | None = None  # of each batch, while the mean is being taken

    def forward(self, x: Tensor, counterfactual: bool = False) -> Tensor:
        if self.sums is not None:
            self.sums.append((x.sum(dim=(0, 1)), x.shape[0] * x.shape[1]))
        return self.mean.expand_as(x) if counterfactual else x


@contextmanager
def taking_means(network: nn.Module) -> Iterator[None]:
    """Set the network's means to those of the objects that it sees in the block."""
    layers = [layer for layer in network.modules() if isinstance(layer, TrainingMean)]
    for layer in layers:
        layer.sums = []
    yield
    for layer in layers:
        sums, counts = zip(*layer.sums or ())
        layer.mean, layer.sums = torch.stack(sums).sum(0) / sum(counts), None
