"""What a model predicts for many images, as flat arrays."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.support.lazy import cached_property
from sgg_core.support.top_predicates import TopPredicates

Mode = Literal["predcls", "sgcls", "sgdet"]
MODES: tuple[Mode, ...] = get_args(Mode)
MODE_NAMES = {"predcls": "PredCls", "sgcls": "SGCls", "sgdet": "SGDet"}

# How a model's logits become scores: their softmax; the softmax of their difference from the
# counterfactual logits (TDE); or exp(logit) × the background logit (TsCM's Eq. 19).
Readout = Literal["softmax", "tde", "augmented"]


@dataclass(frozen=True, eq=False)
class Scores:
    """Image i here is image i of the `Scenes` that it is scored against.

    Outside SGDet, the objects are also the ground truth's, row for row. Scores are finite and not negative.
    """

    mode: Mode | None  # None until the objects have been compared with the ground truth
    objects: Objects
    pairs: Pairs  # the candidates
    foreground: np.ndarray  # (pairs, K) float32, C order, maybe a mapped file; column c is predicate c
    background: np.ndarray  # (pairs,) float32
    # (pairs, U): the scores of a triplet list's predicates that the vocabulary lacks. They rank, and never hit.
    unknown: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.pairs.offsets) - 1

    def take(self, images: np.ndarray) -> "Scores":
        """A copy, in memory, of the images at the given positions."""
        pairs, rows = self.pairs.take(images, self.objects)
        values = self.foreground[rows], self.background[rows]
        unknown = None if self.unknown is None else self.unknown[rows]
        return Scores(self.mode, self.objects.take(images), pairs, *values, unknown)

    @cached_property
    def offered(self) -> np.ndarray:
        """(pairs, K + U): every score that takes a place in the ranking."""
        return self.foreground if self.unknown is None else np.hstack([self.foreground, self.unknown])

    @cached_property
    def pair_confidence(self) -> np.ndarray:
        """Subject score × object score."""
        confidence, ends = self.objects.confidence, self.pairs.ends
        if (confidence == 1).all():
            return np.ones(len(ends), np.float32)
        return confidence[ends[:, 0]] * confidence[ends[:, 1]]

    @cached_property
    def top(self) -> TopPredicates:
        return TopPredicates(self.offered)
