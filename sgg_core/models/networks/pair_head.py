"""From two objects' contexts, their geometry and their union's look to predicate logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.models.networks.batches import Batch
from sgg_core.models.networks.geometry import PAIR_FEATURES
from sgg_core.models.networks.layers import Dropout
from sgg_core.models.recipe import Recipe, Shape


class PairHead(nn.Module):
    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__()
        width = recipe.head_width
        self.norm = nn.LayerNorm(recipe.width)
        # Applied once an object, not once a pair: a term to add and a term to multiply.
        self.subject = nn.Linear(recipe.width, 2 * width)
        self.object = nn.Linear(recipe.width, 2 * width)
        self.geometry = nn.Linear(PAIR_FEATURES, width)
        self.union = nn.Linear(shape.features, width) if recipe.pixels else None
        self.dropout = Dropout(recipe.dropout)
        self.mix = nn.Linear(width, width)
        self.classify = nn.Linear(width, 1 + shape.predicates)
        with torch.no_grad():
            self.classify.bias[0] = 6  # most pairs are background

    def forward(self, context: Tensor, geometry: Tensor, batch: Batch) -> Tensor:
        """The logits of `batch.pairs`."""
        context = self.norm(context).flatten(0, 1)
        subjects, objects = batch.ends
        subject_sum, subject_gate = self.subject(context).index_select(0, subjects).chunk(2, -1)
        object_sum, object_gate = self.object(context).index_select(0, objects).chunk(2, -1)
        hidden = self.geometry(geometry.flatten(0, 2).index_select(0, batch.pairs))
        hidden = torch.addcmul(hidden + subject_sum + object_sum, subject_gate, object_gate)
        if self.union is not None and batch.cells is not None and batch.union_shares is not None:
            cells = self.union(functional.layer_norm(batch.cells, batch.cells.shape[-1:]))
            hidden = hidden + (batch.union_shares @ cells).flatten(0, 1).index_select(0, batch.pairs)
        hidden = hidden.relu()
        return self.classify(self.dropout(hidden + self.mix(hidden).relu()))
