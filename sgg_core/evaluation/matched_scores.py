"""Scores set against their ground truth, with all that an adjustment cannot change worked out once."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from sgg_core.adjustment import Adjustment, Fitted
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.evaluation import matching, ranking_loops
from sgg_core.evaluation.matching import Matches
from sgg_core.evaluation.ranking import flat_scores
from sgg_core.evaluation.recall import HitRanks, HitWeights
from sgg_core.support import ragged
from sgg_core.support.compiled import in_parts, kernel
from sgg_core.support.lazy import cached_property

_NEARLY_ALL, _MOST = 0.95, 0.5


@dataclass(frozen=True, eq=False)
class MatchedScores:
    """Scores with their ground truth. Which pair can hit which true triplet is worked out once."""

    scenes: Scenes
    scores: Scores

    def outcome(self, fitted: Fitted | None = None, graph_constraint: bool = True) -> HitRanks:
        """The rank at which each true triplet is hit, in one pass over the scores."""
        if graph_constraint:
            return self._ranked(fitted, self.matches, True, False)
        return self._ranked(fitted, self.matches, False)

    def fair_outcome(self, fitted: Fitted | None = None) -> HitRanks:
        """The same where a true pair gets one prediction: its own pair's or, in SGDet, its best match's."""
        matches = self.matches
        if self.scores.mode != "sgdet":
            ends = self.scores.pairs.ends[matches.pairs], self.scenes.pairs.ends[matches.triplets]
            matches = matches.keep(np.equal(*ends).all(axis=1))
        return self._ranked(fitted, matches, True, True)

    def _ranked(
        self, fitted: Fitted | None, matches: Matches, graph_constraint: bool, *options: bool
    ) -> HitRanks:
        fitted = fitted or Adjustment.identity(len(self.scenes.vocabulary.predicates))
        true = self.scenes.pairs.offsets, self.scenes.predicates, matches.offsets, matches.pairs
        rank: Any = ranking_loops.constrained_ranks if graph_constraint else ranking_loops.unconstrained_ranks
        work = partial(rank, flat_scores(self.scores, fitted, graph_constraint), *true, *options)
        ranks = in_parts(work, np.arange(len(self.scenes)), len(self.scores.pairs))
        return HitRanks(self.hit_weights, reduce(np.minimum, ranks))

    def with_scores(self, scores: Scores) -> "MatchedScores":
        """For other scores of the very same pairs, which need not be matched again."""
        trial = MatchedScores(self.scenes, scores)
        vars(trial).update(hit_weights=self.hit_weights, examples=self.examples)
        if "matches" in vars(self):
            vars(trial)["matches"] = self.matches
        return trial

    @cached_property
    def hit_weights(self) -> HitWeights:
        return HitWeights.of(self.scenes)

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
        rows, true = self.scores.foreground[pairs], self.scenes.predicates[triplets, None]
        score = np.take_along_axis(rows, true, axis=1)
        return ((rows > score) | ((rows == score) & (np.arange(rows.shape[1]) < true))).sum(axis=1)

    @cached_property
    def ends_found(self) -> tuple[np.ndarray, np.ndarray]:
        """(true triplets,) bool, twice: both its objects have a predicted box; and one of the right class."""
        true, found, ends = self.scenes.objects, self.scores.objects, self.scenes.pairs.ends
        boxed, labelled = (matching.found(true, found, any_class) for any_class in (True, False))
        return boxed[ends].all(axis=1), labelled[ends].all(axis=1)

    @property
    def first_of_pair(self) -> np.ndarray:
        """(true triplets,) bool: no earlier one joins the same subject and object."""
        return self._first_of_pair == np.arange(len(self._first_of_pair))

    def is_true_of_pair(self, predicates: np.ndarray) -> np.ndarray:
        """(true triplets,) bool: the predicate given for each is one of those annotated on its pair."""
        cells = self._first_of_pair * len(self.hit_weights.support)
        return np.isin(cells + predicates, cells + self.scenes.predicates) & (predicates >= 0)

    @cached_property
    def _first_of_pair(self) -> np.ndarray:
        return matching.same_ends(self.scenes.pairs, self.scenes.pairs)

    @cached_property
    def annotated(self) -> "MatchedScores":
        """With only the annotated pairs as candidates, for A@k. Not for SGDet."""
        scenes, scores = self.scenes, self.scores
        kept = np.flatnonzero(matching.same_ends(scores.pairs, scenes.pairs) >= 0)
        pairs = Pairs(np.searchsorted(kept, scores.pairs.offsets), scores.pairs.ends[kept])
        return MatchedScores(scenes, scores.of_rows(kept, pairs, scores.objects))

    @cached_property
    def mass_by_image(self) -> np.ndarray:
        """(images, K): each predicate's scores, summed over an image's pairs."""
        return _sums_by_image(self.scores.pairs.offsets, self.scores.foreground)

    def predictions_by_image(self, graph_constraint: bool = True) -> np.ndarray:
        """(images,): how many triplets each one predicts."""
        counts = self._scores_by_pair * (self.scores.confidence_under(graph_constraint) > 0)
        totals = ragged.offsets_of(counts > 0 if graph_constraint else counts)
        return np.diff(totals[self.scores.pairs.offsets])

    @cached_property
    def _scores_by_pair(self) -> np.ndarray:
        return _positive_counts(self.scores.offered)

    @cached_property
    def objects_found(self) -> float:
        """The percentage of true objects that a predicted box of their class matches."""
        return 100 * float(matching.found(self.scenes.objects, self.scores.objects).mean())

    @cached_property
    def boxes_given(self) -> bool:
        """Whether a model in SGDet was evidently given the true boxes."""
        return self.scores.mode == "sgdet" and matching.mostly_same_boxes(
            self.scenes.objects, self.scores.objects
        )

    @cached_property
    def pairs_given(self) -> bool:
        """Whether the model scored only pairs that are annotated, either way round, and so was told which are."""
        scenes, scores = self.scenes, self.scores
        if scores.mode == "sgdet" and not self.boxes_given:
            return False
        predicted = (self._scores_by_pair > 0) & (scores.confidence_under(True) > 0)
        scored = Pairs(ragged.offsets_of(predicted)[scores.pairs.offsets], scores.pairs.ends[predicted])
        objects = np.diff(scenes.objects.offsets)[np.diff(scored.offsets) > 0]
        if not 0 < len(scored) < (objects * (objects - 1)).sum():
            return False

        def among(ours: Objects, wanted: Pairs, theirs: Objects, offered: Pairs) -> np.ndarray:
            ways = offered, Pairs(offered.offsets, offered.ends[:, ::-1].copy())
            if scores.mode != "sgdet":
                return np.any([matching.same_ends(wanted, way) >= 0 for way in ways], axis=0)
            return np.any(
                [np.diff(matching.match(ours, wanted, theirs, way).offsets) for way in ways], axis=0
            )

        if among(scores.objects, scored, scenes.objects, scenes.pairs).mean() < _NEARLY_ALL:
            return False
        answered = np.diff(scored.offsets)[scenes.triplet_images] > 0
        return bool(among(scenes.objects, scenes.pairs, scores.objects, scored)[answered].mean() >= _MOST)


@kernel
def _sums_by_image(offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(offsets) - 1, rows.shape[1]))
    for image in range(len(sums)):
        for row in range(offsets[image], offsets[image + 1]):
            for column in range(rows.shape[1]):
                sums[image, column] += rows[row, column]
    return sums


@kernel
def _positive_counts(rows: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(rows), np.uint16)
    for row in range(len(rows)):
        count = 0
        for column in range(rows.shape[1]):
            count += rows[row, column] > 0
        counts[row] = count
    return counts
