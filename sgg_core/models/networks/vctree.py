"""VCTree (Tang et al. 2019): bidirectional TreeLSTMs over a tree that is built for each image."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.models.networks.base import ContextNetwork, Dropout, reordered
from sgg_core.models.networks.batches import Batch, Targets
from sgg_core.models.networks.geometry import PAIR_FEATURES
from sgg_core.models.recipe import Recipe, Shape

SCORER_WIDTH = 32


@dataclass(frozen=True)
class Trees:
    """A binary tree for each image. Nodes are numbered as they joined, so a parent precedes its children."""

    scores: Tensor  # (images, n, n): symmetric logits of "related", by object
    order: Tensor  # (images, n): each node's object
    parents: Tensor  # (images, n, 1): a node, or n for none
    children: Tensor  # (images, n, 2): left and right, likewise


class VCTree(ContextNetwork[Trees]):
    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__(recipe, shape)
        self.score_ends = nn.Linear(recipe.width, 2 * SCORER_WIDTH)
        self.score_geometry = nn.Linear(PAIR_FEATURES, SCORER_WIDTH)
        self.score = nn.Linear(SCORER_WIDTH, 1)
        self.object_context = TreeEncoder(recipe)
        self.edge_context = TreeEncoder(recipe)

    def arrange(self, objects: Tensor, geometry: Tensor, batch: Batch) -> Trees:
        first, second = self.score_ends(objects).chunk(2, -1)
        hidden = first[:, :, None] * second[:, None] + self.score_geometry(geometry)
        scores = self.score(hidden.relu()).squeeze(-1).float()
        return spanning_trees(scores + scores.mT)

    def layout_loss(self, layout: Trees, targets: Targets) -> Tensor:
        losses = functional.binary_cross_entropy_with_logits(layout.scores, targets.related, reduction="none")
        return losses.triu(1).sum() / losses.shape[1]


def spanning_trees(scores: Tensor) -> Trees:
    """Prim's maximum spanning trees, made binary: left is the first child, and right the next sibling."""
    weights = scores.detach()
    images, n, _ = weights.shape
    image = torch.arange(images, device=weights.device)
    strength = weights.sigmoid()
    joining = (strength.sum(-1) - strength.diagonal(dim1=1, dim2=2)).argmax(-1)  # the root
    joined = torch.zeros_like(weights[:, 0], dtype=torch.bool)
    best = torch.full_like(weights[:, 0], -torch.inf)  # each object's best edge into the tree
    source = torch.zeros_like(best, dtype=torch.long)  # and the node that it leads to
    parents, youngest = torch.full_like(source, n), torch.full_like(source, n)
    children = source.new_full((images, n, 2), n)
    order = [joining]
    for node in range(1, n):
        joined = joined.scatter(1, joining[:, None], True)
        edges = weights[image, joining]
        source, best = source.masked_fill(edges > best, node - 1), torch.maximum(best, edges)
        joining = best.masked_fill(joined, -torch.inf).argmax(-1)
        parent = source[image, joining]
        sibling = youngest[image, parent]
        has_sibling = sibling < n
        parents[:, node] = torch.where(has_sibling, sibling, parent)
        children.view(images, -1).scatter_(1, (2 * parents[:, node] + has_sibling)[:, None], node)
        youngest.scatter_(1, parent[:, None], node)
        order.append(joining)
    return Trees(scores, torch.stack(order, 1), parents[..., None], children)


class TreeEncoder(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.width
        self.norm = nn.LayerNorm(width)
        self.down = nn.ModuleList(TreeLSTM(width, sources=1) for _ in range(recipe.layers))
        self.up = nn.ModuleList(TreeLSTM(width, sources=2) for _ in range(recipe.layers))
        self.merge = nn.Sequential(nn.Linear(width, width), Dropout(recipe.dropout))

    def forward(self, objects: Tensor, trees: Trees) -> Tensor:
        states = reordered(self.norm(objects), trees.order)
        nodes = range(objects.shape[1])
        for down, up in zip(self.down, self.up):
            states = torch.cat(
                [down(states, trees.parents, nodes), up(states, trees.children, nodes[::-1])], -1
            )
        return objects + self.merge(reordered(states, trees.order.argsort(1)))


class TreeLSTM(nn.Module):
    """An LSTM whose step reads the states of a node's `sources`, with a forget gate for each."""

    def __init__(self, width: int, sources: int) -> None:
        super().__init__()
        self.size = width // 2
        self.from_input = nn.Linear(width, (3 + sources) * self.size)
        self.from_sources = nn.Linear(sources * self.size, (3 + sources) * self.size, bias=False)

    def forward(self, inputs: Tensor, sources: Tensor, nodes: range) -> Tensor:
        images, n, _ = inputs.shape
        own_gates = self.from_input(inputs).unbind(1)
        states = inputs.new_zeros(n + 1, images, 2 * self.size, dtype=torch.float32)  # the last stays zero
        rows = sources * images + torch.arange(images, device=inputs.device)[:, None, None]
        for node in nodes:
            read = states.flatten(0, 1).index_select(0, rows[:, node].flatten())
            hidden, cells = read.view(images, -1, 2, self.size).unbind(2)
            gates = (
                (own_gates[node] + self.from_sources(hidden.flatten(1))).float().view(images, -1, self.size)
            )
            candidate, gates = gates.split([1, gates.shape[1] - 1], 1)
            emit, keep = gates.sigmoid().split([1, gates.shape[1] - 1], 1)  # keep: input and forget gates
            cell = (keep * torch.cat([candidate.tanh(), cells], 1)).sum(1)
            states[node] = torch.cat([emit[:, 0] * cell.tanh(), cell], -1)
        return states[:n, :, : self.size].transpose(0, 1)
