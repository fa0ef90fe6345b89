"""What the backbones share: the objects' inputs, label refinement, TDE's counterfactual and the pair head."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.batches import Batch, Targets
from sgg_core.models.networks.class_pairs import ClassPairTable
from sgg_core.models.networks.counterfactual import TrainingMean
from sgg_core.models.networks.geometry import OBJECT_FEATURES, object_geometry, pair_geometry
from sgg_core.models.networks.layers import Dropout
from sgg_core.models.networks.pair_head import PairHead
from sgg_core.models.recipe import Recipe, Shape

Layout = TypeVar("Layout")  # how a backbone joins an image's objects: an order, a tree, attention biases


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


class ContextNetwork(RelationModel, Generic[Layout]):
    """Object context, labels, edge context, pairs. A backbone gives `arrange` and the two encoders."""

    object_context: nn.Module  # (images, n, width), Layout → (images, n, width)
    edge_context: nn.Module

    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__()
        width = recipe.width
        self.embedding = nn.Embedding(shape.classes, width)
        self.edge_embedding = nn.Linear(width, width)
        self.place = nn.Sequential(nn.Linear(OBJECT_FEATURES, width), nn.ReLU(), nn.Linear(width, width))
        self.look = nn.Linear(shape.features, width) if recipe.pixels else None
        self.dropout = Dropout(recipe.dropout)
        self.object_inputs, self.edge_inputs = TrainingMean(width), TrainingMean(width)
        self.relabel = None
        if recipe.mode != "predcls":
            # Gives corrections to the detector's log scores, after a column for "no true object".
            correction = nn.Linear(width, 1 + shape.classes)
            nn.init.zeros_(correction.weight)
            self.relabel = nn.Sequential(nn.LayerNorm(width), correction)
        self.head = PairHead(recipe, shape)
        self.bias = None
        if recipe.pair_bias:
            self.bias = ClassPairTable(shape.classes, shape.predicates, shape.class_pairs, floor=1e-3)

    def arrange(self, objects: Tensor, geometry: Tensor, batch: Batch) -> Layout:
        raise NotImplementedError

    def layout_loss(self, layout: Layout, targets: Targets) -> Tensor | float:
        return 0.0

    def decode(self, context: Tensor, layout: Layout, prior: Tensor, true_labels: Tensor | None) -> Tensor:
        """Label logits (images, n, 1 + classes), from the context and the detector's `prior` logits."""
        assert self.relabel is not None
        return prior + self.relabel(context)

    def prepare(self, scenes: Scenes) -> None:
        if self.bias is not None:
            self.bias.count(scenes)

    def forward(self, batch: Batch, targets: Targets | None = None, counterfactual: bool = False) -> Output:
        geometry = pair_geometry(batch.boxes, batch.labels)
        objects = self.object_inputs(self._embed(batch))
        layout = self.arrange(objects, geometry, batch)
        context = self.object_context(objects, layout)
        labels, confidence, label_loss = self._refine(context, layout, batch, targets)
        names = self.edge_inputs(self.dropout(self.edge_embedding(self.embedding(labels))))
        bias = 0 if self.bias is None else self.bias(labels, batch.ends)
        logits = self.head(self.edge_context(context + names, layout), geometry, batch)

        imagined = None
        if counterfactual:
            context = self.object_context(self.object_inputs(objects, counterfactual), layout)
            context = self.edge_context(context + self.edge_inputs(names, counterfactual), layout)
            imagined = self.head(context, geometry, batch) + bias
        own_loss = 0.0 if targets is None else label_loss + self.layout_loss(layout, targets)
        return Output(logits + bias, labels, confidence, imagined, own_loss)

    def _embed(self, batch: Batch) -> Tensor:
        if self.relabel is None or batch.label_scores is None:
            objects = self.embedding(batch.labels)
        else:
            objects = batch.label_scores @ self.embedding.weight
        objects = objects + self.place(object_geometry(batch.boxes, batch.aspects))
        if self.look is not None and batch.features is not None:
            objects = objects + self.look(functional.layer_norm(batch.features, batch.features.shape[-1:]))
        return self.dropout(objects)

    def _refine(
        self, context: Tensor, layout: Layout, batch: Batch, targets: Targets | None
    ) -> tuple[Tensor, Tensor | None, Tensor | float]:
        """The labels that the edge context gets, the confidence in them, and the loss on them."""
        if self.relabel is None or batch.label_scores is None or batch.confidence is None:
            return batch.labels, batch.confidence, 0.0
        shares = batch.label_scores / batch.label_scores.amax(-1, keepdim=True).clamp_min(1e-9)
        prior = functional.pad((shares * batch.confidence[..., None] + 1e-5).log(), (1, 0))
        logits = self.decode(context, layout, prior, targets.labels if targets else None).float()
        confidence, labels = logits.softmax(-1)[..., 1:].max(-1)
        if targets is None:
            return labels, confidence, 0.0
        loss = functional.cross_entropy(logits.flatten(0, 1), targets.labels.flatten() + 1, reduction="sum")
        # A triplet counts only if both labels are right, so predicates are learned under the true ones.
        return torch.where(targets.labels < 0, labels, targets.labels), confidence, loss
