"""Scores set against their truth, with all that an adjustment cannot change worked out once."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from sgg_core.adjustment import Adjustment, Fitted
from sgg_core.data.objects import Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.evaluation import matching, rank_loops
from sgg_core.evaluation.matching import Matches
from sgg_core.evaluation.ranking import kernel_view
from sgg_core.evaluation.recall import HitRanks, Tally
from sgg_core.support import ragged
from sgg_core.support.compiled import in_parts, kernel
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Trial:
    scenes: Scenes
    scores: Scores

    def outcome(self, fitted: Fitted | None = None, graph_constraint: bool = True) -> HitRanks:
        """The rank at which each true triplet is hit, in one pass over the scores."""
        fitted = fitted or Adjustment.identity(len(self.scenes.vocabulary.predicates))
        truth = self.scenes.pairs.offsets, self.scenes.predicates, self.matches.offsets, self.matches.pairs
        work = partial(rank_loops.unconstrained_ranks, kernel_view(self.scores, fitted), *truth)
        if graph_constraint:
            work = partial(rank_loops.constrained_ranks, *work.args, False)
        ranks = in_parts(work, np.arange(len(self.scenes)), len(self.scores.pairs))
        return HitRanks(self.tally, reduce(np.minimum, ranks))

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.scenes)

    @cached_property
    def matches(self) -> Matches:
        return matching.match(self.scenes.objects, self.scenes.pairs, self.scores.objects, self.scores.pairs)

    @cached_property
    def examples(self) -> Matches:
        """The candidate pairs that carry each true triplet's label: DLFE's valid examples."""
        if self.scores.mode == "sgdet":
            return matching.most_confident(self.matches, self.scores.pair_confidence)
        rows = matching.same_ends(self.scenes.pairs, self.scores.pairs)
        return Matches(ragged.offsets_of(rows >= 0), rows[rows >= 0])

    @cached_property
    def own_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The true triplets that have an example, and the most confident example of each."""
        examples = matching.most_confident(self.examples, self.scores.pair_confidence, 1)
        return examples.triplets, examples.pairs

    @cached_property
    def true_places(self) -> np.ndarray:
        """For each of `own_pairs`, how many predicates it scores before the true one."""
        triplets, pairs = self.own_pairs
        rows, truth = self.scores.foreground[pairs], self.scenes.predicates[triplets, None]
        score = np.take_along_axis(rows, truth, axis=1)
        return ((rows > score) | ((rows == score) & (np.arange(rows.shape[1]) < truth))).sum(axis=1)

    @cached_property
    def ends_found(self) -> tuple[np.ndarray, np.ndarray]:
        """(true triplets,) bool, twice: both its objects have a predicted box; and one of the right class."""
        truth, found, ends = self.scenes.objects, self.scores.objects, self.scenes.pairs.ends
        boxed, labelled = (matching.found(truth, found, any_class) for any_class in (True, False))
        return boxed[ends].all(axis=1), labelled[ends].all(axis=1)

    @cached_property
    def first_listings(self) -> tuple[np.ndarray, np.ndarray]:
        """(true triplets,) bool, twice: it is the first of its pair; the first of its pair and predicate."""
        rows, first = np.arange(len(self._first_of_pair)), self._first_of_pair
        cells = first * len(self.tally.support) + self.scenes.predicates
        return first == rows, np.isin(rows, np.unique(cells, return_index=True)[1])

    def is_true_of_pair(self, predicates: np.ndarray) -> np.ndarray:
        """(true triplets,) bool: the predicate given for each is one of those annotated on its pair."""
        return self._annotated_on_pair[self._first_of_pair, predicates] & (predicates >= 0)

    @cached_property
    def _annotated_on_pair(self) -> np.ndarray:
        annotated = np.zeros((len(self._first_of_pair), len(self.tally.support)), bool)
        annotated[self._first_of_pair, self.scenes.predicates] = True
        return annotated

    @cached_property
    def _first_of_pair(self) -> np.ndarray:
        return matching.same_ends(self.scenes.pairs, self.scenes.pairs)

    @cached_property
    def annotated(self) -> "Trial":
        """With only the annotated pairs as candidates, for A@k. Not for SGDet."""
        scenes, scores = self.scenes, self.scores
        kept = np.flatnonzero(matching.same_ends(scores.pairs, scenes.pairs) >= 0)
        ends, foreground, background = (
            rows.take(kept, 0) for rows in (scores.pairs.ends, scores.foreground, scores.background)
        )
        unknown = None if scores.unknown is None else scores.unknown[kept]
        pairs = Pairs(np.searchsorted(kept, scores.pairs.offsets), ends)
        return Trial(scenes, Scores(scores.mode, scores.objects, pairs, foreground, background, unknown))

    @cached_property
    def mass_by_image(self) -> np.ndarray:
        """(images, K): each predicate's scores, summed over an image's pairs."""
        return _sums_by_image(self.scores.pairs.offsets, self.scores.foreground)

    @property
    def images_without_predictions(self) -> int:
        annotated, predicted = np.diff(self.scenes.pairs.offsets) > 0, np.diff(self.scores.pairs.offsets) > 0
        return int((annotated & ~predicted).sum())


@kernel
def _sums_by_image(offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(offsets) - 1, rows.shape[1]))
    for image in range(len(sums)):
        for row in range(offsets[image], offsets[image + 1]):
            for column in range(rows.shape[1]):
                sums[image, column] += rows[row, column]
    return sums
