"""What a model predicts for many images, as flat arrays."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import remembered
from sgg_core.support.top_predicates import TopPredicates

Mode = Literal["predcls", "sgcls", "sgdet"]
MODES: tuple[Mode, ...] = get_args(Mode)
MODE_NAMES = {"predcls": "PredCls", "sgcls": "SGCls", "sgdet": "SGDet"}

# How a model's logits become scores: their softmax; the softmax of their difference from the
# counterfactual logits (TDE); or exp(logit) × the background logit (TsCM's Eq. 19).
Readout = Literal["softmax", "tde", "augmented"]


@dataclass(frozen=True, eq=False)
class Unknown:
    """A list's triplets whose predicates have no column. They take their place in the ranking, and never hit.

    A pair's row holds its best one. Each further one has a spare row, which follows and repeats that pair. Where
    a protocol keeps repeated triplets, the repeats are held in the same way.
    """

    names: tuple[str, ...]
    predicates: np.ndarray  # (pairs,) int32: positions in `names`
    scores: np.ndarray  # (pairs,) float32: 0 where a pair has none

    def take(self, rows: np.ndarray | slice) -> "Unknown":
        return Unknown(self.names, self.predicates[rows], self.scores[rows])


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's output for some images, as `scores_from_arrays` makes it.

    `objects` are its boxes with their labels and confidence, and `pairs` are its candidates, both laid out as in
    `Scenes`. `foreground` (pairs, K) and `background` (pairs,) are each pair's probabilities.
    Image i here is image i of the `Scenes` that it is scored against.

    Outside SGDet, the objects are also the ground truth's, row for row. Scores are finite and not negative.

    >>> from sgg_core import open_run
    >>> scores = open_run("simulated:100").trial().scores
    >>> len(scores), scores.mode, scores.foreground.shape[1]
    (20, 'predcls', 50)
    """

    mode: Mode | None  # None until the objects have been compared with the ground truth
    objects: Objects
    pairs: Pairs  # the candidates
    foreground: np.ndarray  # (pairs, K) float32, C order, maybe a mapped file; column c is predicate c
    background: np.ndarray  # (pairs,) float32
    unknown: Unknown | None = None

    def __len__(self) -> int:
        return len(self.pairs.offsets) - 1

    def take(self, images: np.ndarray) -> "Scores":
        """The images at the given positions. The scores are copied into memory, unless they are one run of rows."""
        pairs, rows = self.pairs.take(images, self.objects)
        is_run = len(rows) and (np.diff(rows) == 1).all()
        return self.of_rows(
            slice(rows[0], rows[-1] + 1) if is_run else rows, pairs, self.objects.take(images)
        )

    def keep(self, objects: np.ndarray, pairs: np.ndarray | bool = True) -> "Scores":
        """The chosen objects, and those of the chosen pairs that have both their ends among them."""
        rows = objects[self.pairs.ends].all(axis=1) & pairs
        ends = ragged.offsets_of(objects)[self.pairs.ends[rows]].astype(np.int32)
        kept = Pairs(ragged.offsets_of(rows)[self.pairs.offsets], ends)
        return self.of_rows(rows, kept, self.objects.keep(objects))

    def of_rows(self, rows: np.ndarray | slice, pairs: Pairs, objects: Objects) -> "Scores":
        unknown = self.unknown and self.unknown.take(rows)
        return Scores(self.mode, objects, pairs, self.foreground[rows], self.background[rows], unknown)

    @cached_property
    def offered(self) -> np.ndarray:
        """(pairs, K or K + 1): every score that takes a place in the ranking."""
        return np.column_stack([self.foreground, self.unknown.scores]) if self.unknown else self.foreground

    def offered_under(self, pair_limit: int | None) -> tuple[np.ndarray, np.ndarray]:
        """`offered` and `pair_confidence`. A limit holds for each row, so the spare rows are held to it here."""
        return (
            self._within(pair_limit) if pair_limit and self.unknown else (self.offered, self.pair_confidence)
        )

    @remembered
    def _within(self, pair_limit: int) -> tuple[np.ndarray, np.ndarray]:
        is_first = np.diff(self.pairs.ends, axis=0, prepend=-1).any(axis=1)
        if pair_limit == 1:
            return self.offered, self.pair_confidence * is_first
        (rows, columns), offered = np.nonzero(self.offered), self.offered.copy()
        offered[rows, columns] *= ragged.highest(
            np.cumsum(is_first)[rows], offered[rows, columns], pair_limit
        )
        return offered, self.pair_confidence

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
