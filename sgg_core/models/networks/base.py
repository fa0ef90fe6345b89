"""What the backbones share: the objects' inputs, label refinement, TDE's counterfactual and the pair head."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.batches import Batch, Output, RelationModel, Targets
from sgg_core.models.networks.frequency import ClassPairTable
from sgg_core.models.networks.geometry import OBJECT_FEATURES, PAIR_FEATURES, object_geometry, pair_geometry
from sgg_core.models.recipe import Recipe, Shape

Layout = TypeVar("Layout")  # how a backbone joins an image's objects: an order, a tree, attention biases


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


class PairHead(nn.Module):
    """From two objects' contexts, their geometry and their union's look to predicate logits."""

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


class TrainingMean(nn.Module):
    """Passes objects on or, in TDE's counterfactual, gives their training mean in their place."""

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


class Dropout(nn.Module):
    """Dropout from one random byte an element: `nn.Dropout` would take half of a CPU's training time."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped_values = round(rate * 256)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.dropped_values):
            return x
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device)
        noise = words.random_(-(2**63), 2**63 - 1).view(torch.uint8)[: x.numel()].view(x.shape)
        kept = noise.clamp_(self.dropped_values - 1, self.dropped_values).sub_(self.dropped_values - 1)
        return x * kept.to(x.dtype).mul_(256 / (256 - self.dropped_values))


def reordered(x: Tensor, order: Tensor) -> Tensor:
    """Each image's objects (images, n, width), picked by `order` (images, m)."""
    return x.gather(1, order[..., None].expand(-1, -1, x.shape[-1]))
