"""Motifs (Zellers et al. 2018): bidirectional LSTMs over the objects, taken from left to right."""

import torch
from torch import Tensor, nn

from sgg_core.models.networks.base import ContextNetwork, Dropout, reordered
from sgg_core.models.networks.batches import Batch
from sgg_core.models.recipe import Recipe, Shape


class Motifs(ContextNetwork[Tensor]):
    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__(recipe, shape)
        self.object_context = Chain(recipe)
        self.edge_context = Chain(recipe)
        if self.relabel is not None:
            self.decoder = nn.LSTMCell(2 * recipe.width, recipe.width)

    def arrange(self, objects: Tensor, geometry: Tensor, batch: Batch) -> Tensor:
        """Each image's objects by centre x."""
        return (batch.boxes[..., 0] + batch.boxes[..., 2]).argsort(dim=1, stable=True)

    def decode(self, context: Tensor, layout: Tensor, prior: Tensor, true_labels: Tensor | None) -> Tensor:
        """One label after another, each knowing the one before: the true one, in training."""
        context, prior = reordered(context, layout), reordered(prior, layout)
        true_labels = None if true_labels is None else true_labels.gather(1, layout)
        previous, state, logits = torch.zeros_like(context[:, 0]), None, []
        for step, own in enumerate(context.unbind(1)):
            state = self.decoder(torch.cat([own, previous], -1), state)
            logits.append(super().decode(own + state[0], layout, prior[:, step], None))
            label = logits[-1][:, 1:].argmax(-1)
            if true_labels is not None:
                label = torch.where(true_labels[:, step] < 0, label, true_labels[:, step])
            previous = self.embedding(label)
        return reordered(torch.stack(logits, 1), layout.argsort(1))


class Chain(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.width
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTM(width, width // 2, recipe.layers, batch_first=True, bidirectional=True)
        self.merge = nn.Sequential(nn.Linear(width, width), Dropout(recipe.dropout))

    def forward(self, objects: Tensor, order: Tensor) -> Tensor:
        states, _ = self.lstm(reordered(self.norm(objects), order))
        return objects + self.merge(reordered(states, order.argsort(1)))
