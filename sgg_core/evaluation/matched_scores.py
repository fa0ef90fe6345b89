"""Scores set against their ground truth, with all that an adjustment cannot change worked out once."""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from sgg_core.adjustment import Adjustment, Fitted
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.evaluation import matching
from sgg_core.evaluation.matching import Matcher, Matches
from sgg_core.evaluation.overlaps import mostly_same_boxes, overlaps
from sgg_core.evaluation.ranking import Ranking, flat_scores, rank_triplets
from sgg_core.evaluation.ranking_loops import NEVER, FlatScores, constrained_ranks, unconstrained_ranks
from sgg_core.evaluation.recall import HitRanks, HitWeights
from sgg_core.evaluation.single_masks import single_masks
from sgg_core.support import ragged
from sgg_core.support.compiled import in_parts, kernel
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import remembered

_NEARLY_ALL, _MOST = 0.95, 0.5


@dataclass(frozen=True, eq=False)
class MatchedScores:
    """Scores with their ground truth. Which pair can hit which true triplet is worked out once."""

    scenes: Scenes
    scores: Scores
    protocol: Protocol = BENCHMARK
    left_out: np.ndarray | None = None  # (images,) bool: those that a file does not name

    def __post_init__(self) -> None:
        has_masks = bool(self.scenes.objects.masks and self.scores.objects.masks)
        object.__setattr__(self, "protocol", self.protocol.matching(has_masks))

    def outcome(self, fitted: Fitted | None = None, graph_constraint: bool = True) -> HitRanks:
        """The rank at which each true triplet is hit, in one pass over the scores."""
        limit = self._pair_limit(graph_constraint)
        return self._ranked(self._flat(fitted, limit), self.matches, limit)

    def fair_outcome(self, fitted: Fitted | None = None) -> HitRanks:
        """The same where a true pair gets one prediction: its own pair's or, in SGDet, its best match's.

        With masks, it is the single-mask protocol, which counts every true triplet of every image.
        """
        flat = self._flat(fitted, 1)
        if self.protocol.match == "masks":
            single = single_masks(self.matcher)
            trial = self.under(replace(self.protocol, duplicates="counted", skipped=None))
            return trial._ranked(single.one_for_each_pair(flat), single.matches, 1)
        matches = self.matches
        if self.scores.mode != "sgdet":
            ends = self.scores.pairs.ends[matches.pairs], self.scenes.pairs.ends[matches.triplets]
            matches = matches.keep(np.equal(*ends).all(axis=1))
        return self._ranked(flat, matches, 1, best_match_only=True)

    def ranking(self, fitted: Fitted | None, k: int, graph_constraint: bool = True) -> Ranking:
        """The triplets that `outcome` counts within k."""
        k, limit = min(k, self.protocol.image_limit or k), self._pair_limit(graph_constraint)
        return rank_triplets(self.scores, fitted or self.unadjusted, k, limit, self.protocol.score_floor)

    def _flat(self, fitted: Fitted | None, pair_limit: int | None) -> FlatScores:
        return flat_scores(self.scores, fitted or self.unadjusted, pair_limit)

    def _ranked(
        self, flat: FlatScores, matches: Matches, pair_limit: int | None, best_match_only: bool = False
    ) -> HitRanks:
        width = self.scores.offered.shape[1]
        true = self.scenes.pairs.offsets, self.scenes.predicates, matches.offsets, matches.pairs
        given = flat, *true, float(self.protocol.score_floor)
        if pair_limit == 1:
            work = partial(constrained_ranks, *given, best_match_only)
        else:
            work = partial(
                unconstrained_ranks,
                *given,
                min(pair_limit or width, width),
                self.protocol.image_limit or int(NEVER),
            )
        ranks = reduce(np.minimum, in_parts(work, np.arange(len(self.scenes)), len(self.scores.pairs)))
        if self.protocol.image_limit:
            ranks[ranks >= self.protocol.image_limit] = NEVER
        return HitRanks(self.hit_weights, ranks)

    def _pair_limit(self, graph_constraint: bool) -> int | None:
        return self.protocol.pair_limit if graph_constraint else None

    @property
    def unadjusted(self) -> Adjustment:
        return Adjustment.identity(len(self.scenes.vocabulary.predicates))

    def under(self, protocol: Protocol) -> "MatchedScores":
        """Counted in another way."""
        return (
            self
            if protocol.matching(self.protocol.match == "masks") == self.protocol
            else self._under(protocol)
        )

    @remembered
    def _under(self, protocol: Protocol) -> "MatchedScores":
        trial = replace(self, protocol=protocol)
        vars(trial).update(matcher=self.matcher)
        return trial

    def with_scores(self, scores: Scores) -> "MatchedScores":
        """For other scores of the very same pairs, which need not be matched again."""
        trial = replace(self, scores=scores)
        vars(trial).update(matcher=self.matcher, hit_weights=self.hit_weights, examples=self.examples)
        return trial

    @cached_property
    def hit_weights(self) -> HitWeights:
        return HitWeights.of(self.scenes, self.protocol, self.skipped)

    @cached_property
    def skipped(self) -> np.ndarray:
        """(images,) bool: those that the protocol does not count, where the others would score 0."""
        scores, nothing = self.scores, np.zeros(len(self.scenes), bool)
        left_out, no_triplet = (
            nothing if self.left_out is None else self.left_out,
            np.diff(scores.pairs.offsets) == 0,
        )
        has_objects = (np.diff(scores.objects.offsets) > 0) & (scores.mode == "sgdet")
        return {
            None: nothing,
            "left out of mR": left_out,
            "without triplets": no_triplet,
            "only objects": left_out | (no_triplet & has_objects),
        }[self.protocol.skipped]

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.scenes.objects, self.scenes.pairs, self.scores.objects, self.scores.pairs)

    @property
    def matches(self) -> Matches:
        return self.matcher.matches(self.protocol)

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
        """(true triplets,) bool, twice: a predicted object overlaps both its ends; and one of the right class does."""
        has_places = self.protocol.match != "names"  # otherwise only its name can find an object
        placed = overlaps(self.scenes.objects, self.scores.objects, self.protocol, any_class=has_places)
        ends, labelled = self.scenes.pairs.ends, self.matcher.overlaps(self.protocol)
        return placed.is_found[ends].all(axis=1), labelled.is_found[ends].all(axis=1)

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
        return replace(self, scores=scores.of_rows(kept, pairs, scores.objects))

    @cached_property
    def mass_by_image(self) -> np.ndarray:
        """(images, K): each predicate's scores, summed over an image's pairs."""
        return _sums_by_image(self.scores.pairs.offsets, self.scores.foreground)

    def predictions_by_image(self, graph_constraint: bool = True) -> np.ndarray:
        """(images,): how many triplets each one predicts."""
        limit = self._pair_limit(graph_constraint)
        offered, confidence = self.scores.offered_under(limit)
        counts = self._scores_by_pair if offered is self.scores.offered else _positive_counts(offered)
        totals = ragged.offsets_of(np.minimum(counts * (confidence > 0), np.int32(limit or NEVER)))
        return np.minimum(np.diff(totals[self.scores.pairs.offsets]), self.protocol.image_limit or NEVER)

    @cached_property
    def _scores_by_pair(self) -> np.ndarray:
        return _positive_counts(self.scores.offered)

    @cached_property
    def objects_found(self) -> float:
        """The percentage of true objects that a predicted one of their class matches."""
        return 100 * float(self.matcher.overlaps(self.protocol).is_found.mean())

    @cached_property
    def boxes_given(self) -> bool:
        """Whether a model in SGDet was evidently given the true boxes."""
        return self.scores.mode == "sgdet" and mostly_same_boxes(self.scenes.objects, self.scores.objects)

    @cached_property
    def pairs_given(self) -> bool:
        """Whether the model scored only pairs that are annotated, either way round, and so was told which are."""
        scenes, scores = self.scenes, self.scores
        if scores.mode == "sgdet" and not self.boxes_given:
            return False
        predicted = (self._scores_by_pair > 0) & (scores.offered_under(1)[1] > 0)
        if not (has_box := scores.objects.has_box).all():  # a malformed triplet shows nothing
            predicted &= has_box[scores.pairs.ends].all(axis=1)
        scored = Pairs(ragged.offsets_of(predicted)[scores.pairs.offsets], scores.pairs.ends[predicted])
        objects = np.diff(scenes.objects.offsets)[np.diff(scored.offsets) > 0]
        if not 0 < len(scored) < (objects * (objects - 1)).sum():
            return False

        def among(ours: Objects, wanted: Pairs, theirs: Objects, offered: Pairs) -> np.ndarray:
            ways = offered, Pairs(offered.offsets, offered.ends[:, ::-1].copy())
            if scores.mode != "sgdet":
                return np.any([matching.same_ends(wanted, way) >= 0 for way in ways], axis=0)
            ends = overlaps(ours, theirs, any_class=True)  # a list may have its own names for them
            return np.any([np.diff(matching.match(wanted, way, ends).offsets) for way in ways], axis=0)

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
