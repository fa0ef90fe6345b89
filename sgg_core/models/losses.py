"""Losses on predicate logits (pairs, 1 + K), with background in column 0, for any training loop.

Each takes the pairs' labels (pairs,), 0 for background, or weights (pairs, 1 + K) for pairs with several
predicates or soft targets, and gives the weighted mean over the pairs.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import Populations, loss_margins
from sgg_core.evaluation.groups import priors
from sgg_core.models.recipe import Recipe


def as_weights(truth: Tensor, logits: Tensor) -> Tensor:
    """Labels or weights, as weights."""
    if logits.ndim != 2 or truth.shape not in (logits.shape, logits.shape[:1]):  # or they would broadcast
        raise ValueError(
            "Expected logits (pairs, 1 + K), with labels (pairs,) or weights (pairs, 1 + K), "
            f"not {tuple(logits.shape)} with {tuple(truth.shape)}."
        )
    if truth.ndim == 2:
        return truth
    return torch.zeros_like(logits, dtype=torch.float32).scatter_(1, truth[:, None].long(), 1.0)


class CrossEntropy(nn.Module):
    def by_class(self, logits: Tensor) -> Tensor:
        """(pairs, 1 + K): the loss if the truth were each column."""
        return -logits.log_softmax(-1)

    def forward(self, logits: Tensor, truth: Tensor) -> Tensor:
        weights = as_weights(truth, logits)
        with torch.autocast(logits.device.type, enabled=False):
            return (weights * self.by_class(logits.float())).sum() / weights.sum().clamp_min(1e-9)


class PLoss(CrossEntropy):
    """TsCM's loss: log(π_c′ / π_y) is added to the logit of each c′ in the population of the truth y."""

    factors: Tensor

    def __init__(self, members: ArrayLike, counts: ArrayLike) -> None:
        """`members` (K, K) says whether c′ is in the population of c; `counts` (K,) are training triplets."""
        super().__init__()
        margins = loss_margins(np.asarray(members, bool), priors(np.asarray(counts)))
        self.register_buffer("factors", functional.pad(torch.tensor(margins).float(), (1, 0, 1, 0)).exp())

    @staticmethod
    def of(scenes: Scenes, alpha: int, as_printed: bool = False) -> "PLoss":
        """With the populations and counts of training scenes."""
        return PLoss(Populations.of(scenes, as_printed).members(alpha), scenes.predicate_counts)

    def by_class(self, logits: Tensor) -> Tensor:
        log_p = logits.log_softmax(-1)
        return (log_p.exp() @ self.factors.T).log() - log_p


class ReweightedLoss(CrossEntropy):
    """Each predicate weighs its inverse frequency, scaled so that all triplets together weigh as before."""

    weights: Tensor

    def __init__(self, counts: ArrayLike) -> None:
        super().__init__()
        shares = priors(np.asarray(counts))
        self.register_buffer("weights", torch.tensor([1, *(1 / (len(shares) * shares))]).float())

    def by_class(self, logits: Tensor) -> Tensor:
        return super().by_class(logits) * self.weights


class FocalLoss(CrossEntropy):
    """Lin et al. 2017."""

    GAMMA = 2

    def by_class(self, logits: Tensor) -> Tensor:
        losses = super().by_class(logits)
        return (1 - (-losses).exp()) ** self.GAMMA * losses


class LogitAdjustedLoss(CrossEntropy):
    """Menon et al. 2021: log π is added to every foreground logit."""

    log_priors: Tensor

    def __init__(self, counts: ArrayLike) -> None:
        super().__init__()
        self.register_buffer("log_priors", torch.tensor([1, *priors(np.asarray(counts))]).log().float())

    def by_class(self, logits: Tensor) -> Tensor:
        return super().by_class(logits + self.log_priors)


def loss_of(recipe: Recipe, scenes: Scenes) -> CrossEntropy:
    counts = scenes.predicate_counts
    if recipe.alpha:
        return PLoss(recipe.populations_of(scenes).members(recipe.alpha), counts)
    losses = {
        "reweight": ReweightedLoss(counts),
        "focal": FocalLoss(),
        "logit-adjusted": LogitAdjustedLoss(counts),
    }
    return losses.get(recipe.loss, CrossEntropy())
