"""Losses on predicate logits (pairs, 1 + K), with background in column 0, for any training loop."""

from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from sgg_core.data.scenes import Scenes
from sgg_core.debias.populations import loss_margins
from sgg_core.evaluation.groups import priors
from sgg_core.models.recipe import Recipe

IGNORED = -100  # torch's default


def as_weights(labels: Tensor, logits: Tensor, ignore_index: int = IGNORED) -> Tensor:
    """Labels or weights, as weights."""
    if logits.ndim != 2 or labels.shape not in (logits.shape, logits.shape[:1]):  # or they would broadcast
        raise ValueError(
            "Expected logits (pairs, 1 + K), with labels (pairs,) or weights (pairs, 1 + K), "
            f"not {tuple(logits.shape)} with {tuple(labels.shape)}."
        )
    if labels.ndim == 2:
        return labels
    counted = labels[:, None] != ignore_index
    return torch.zeros_like(logits, dtype=torch.float32).scatter_(
        1, labels[:, None].long() * counted, counted.float()
    )


class CrossEntropy(nn.Module):
    """Takes labels (pairs,), 0 for background, or weights (pairs, 1 + K) for several or soft labels a pair."""

    def __init__(
        self, ignore_index: int = IGNORED, reduction: Literal["mean", "sum", "none"] = "mean"
    ) -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}.")
        self.ignore_index, self.reduction = ignore_index, reduction

    def by_class(self, logits: Tensor) -> Tensor:
        """(pairs, 1 + K): the loss if the label were each column."""
        return -logits.log_softmax(-1)

    def forward(self, logits: Tensor, labels: Tensor) -> Tensor:
        weights = as_weights(labels, logits, self.ignore_index)
        if labels.ndim == 1:  # padding may hold anything, even NaN
            logits = logits.masked_fill(labels[:, None] == self.ignore_index, 0)
        with torch.autocast(logits.device.type, enabled=False):
            losses = weights * self.by_class(logits.float())
        if self.reduction == "none":
            return losses.sum(-1)
        return losses.sum() if self.reduction == "sum" else losses.sum() / weights.sum().clamp_min(1e-9)


class PLoss(CrossEntropy):
    """TsCM's loss: log(π_c′ / π_y) is added to the logit of each c′ in the population of the label y.

    `members` (K, K) says whether c′ is in the population of c, and `counts` (K,) are each predicate's training
    triplets. `PLoss.of` finds both in a training split. Call it with logits (pairs, 1 + K), background first, and
    labels (pairs,) or weights (pairs, 1 + K). Other shapes raise `ValueError`, and so does an unknown `reduction`.
    That and `ignore_index` are as in `torch.nn.CrossEntropyLoss`.

    >>> loss = PLoss([[False, True], [True, False]], counts=[90, 10], reduction="none")
    >>> loss(torch.zeros(3, 3), torch.tensor([0, 1, 2]))  # the rare predicate costs most
    tensor([1.0986, 0.7472, 2.3979])
    """

    factors: Tensor

    def __init__(self, members: ArrayLike, counts: ArrayLike, **options: Any) -> None:
        super().__init__(**options)
        margins = loss_margins(np.asarray(members, bool), priors(np.asarray(counts)))
        self.register_buffer("factors", functional.pad(torch.tensor(margins).float(), (1, 0, 1, 0)).exp())

    @staticmethod
    def of(scenes: Scenes, alpha: int, *, populations: str = "psi", **options: Any) -> "PLoss":
        """With the counts of training `scenes`, and populations of `alpha` predicates each.

        `populations` is "psi" (the paper's), "context", "eq15" or "random". Any other raises `InputError`.
        """
        members = Recipe(populations=populations).populations_of(scenes).members(alpha)
        return PLoss(members, scenes.predicate_counts, **options)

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
