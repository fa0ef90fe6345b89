"""Small parts that every network here is built from."""

import torch
from torch import Tensor, nn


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


def reordered(x: Tensor, order: Tensor) -> Tensor:
    """Each image's objects (images, n, width), picked by `order` (images, m)."""
    return x.gather(1, order[..., None].expand(-1, -1, x.shape[-1]))
