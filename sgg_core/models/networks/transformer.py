"""Self-attention for object and edge context. A pair's geometry biases the attention between its objects."""

from torch import Tensor, nn

from sgg_core.models.networks.base import ContextNetwork, Dropout
from sgg_core.models.networks.batches import Batch
from sgg_core.models.networks.geometry import PAIR_FEATURES
from sgg_core.models.recipe import Recipe, Shape

HEADS = 4


class Transformer(ContextNetwork[Tensor]):
    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__(recipe, shape)
        self.attention_bias = nn.Sequential(nn.Linear(PAIR_FEATURES, 32), nn.ReLU(), nn.Linear(32, HEADS))
        self.object_context = Encoder(recipe)
        self.edge_context = Encoder(recipe)

    def arrange(self, objects: Tensor, geometry: Tensor, batch: Batch) -> Tensor:
        """(images, HEADS, n, n)"""
        return self.attention_bias(geometry).permute(0, 3, 1, 2).float().contiguous()


class Encoder(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(recipe.width, recipe.dropout) for _ in range(recipe.layers))

    def forward(self, objects: Tensor, bias: Tensor) -> Tensor:
        for layer in self.layers:
            objects = layer(objects, bias)
        return objects


class Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), Dropout(dropout))
        self.feed_forward = FeedForward(width, dropout)

    def forward(self, objects: Tensor, bias: Tensor) -> Tensor:
        # Each is (images, HEADS, n, width / HEADS).
        query, key, value = self.project(objects).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attention = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        return self.feed_forward(objects + self.merge((attention @ value).transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    """A residual two-layer perceptron."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
            Dropout(dropout),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)
