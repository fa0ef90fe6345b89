"""What one evaluation predicts for one image, in the evaluator's own ranking and matches."""

from dataclasses import dataclass

import numpy as np

from sgg_core.adjustment import Adjustment, adjustment_of
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.matching import MIN_IOU
from sgg_core.evaluation.ranking import Ranking, rank_triplets
from sgg_core.evaluation.trial import Trial
from sgg_core.graphs.graph import Edge, Node, Verdict, nodes_of
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.vision.boxes import fractions, ious


def predicate_name(vocabulary: Vocabulary, label: int) -> str:
    return vocabulary.predicates[label] if label >= 0 else "(unknown predicate)"


@dataclass(frozen=True, eq=False)
class Answers:
    """A rank is a position, from 0, among the image's top k triplets."""

    evaluation: Evaluation
    image: int

    @cached_property
    def trial(self) -> Trial:
        whole, images = self.evaluation.trial, np.array([self.image])
        return Trial(whole.scenes.take(images), whole.scores.take(images))

    @cached_property
    def adjustment(self) -> Adjustment:
        return adjustment_of(self.evaluation.fitted, self.image)

    @cached_property
    def ranking(self) -> Ranking:
        evaluation = self.evaluation
        return rank_triplets(self.trial.scores, self.adjustment, evaluation.k, evaluation.graph_constraint)

    @cached_property
    def hits(self) -> np.ndarray:
        return self.evaluation.hits[self._triplets]

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each true triplet: the rank of its hit, else of the best triplet on its objects, else −1."""
        matches, none = self.trial.matches, len(self.ranking.pairs)
        of_pair, best = np.full(len(self.trial.scores.pairs), none), np.full(len(self.hits), none)
        np.minimum.at(of_pair, self.ranking.pairs, np.arange(none))
        np.minimum.at(best, matches.triplets, of_pair[matches.pairs])
        return np.select([self.hits, best < none], [self.evaluation.outcome.ranks[self._triplets], best], -1)

    @property
    def unannotated(self) -> list[int]:
        """The ranks of the triplets on pairs that match no true triplet's."""
        return np.flatnonzero(~np.isin(self.ranking.pairs, self.trial.matches.pairs)).tolist()

    def is_right(self, rank: int) -> bool:
        """Whether it hits any true triplet. Where true boxes coincide, it may miss one and hit another."""
        triplets = self.trial.matches.triplets[self.trial.matches.pairs == self.ranking.pairs[rank]]
        return self.ranking.predicates[rank] in self.trial.scenes.predicates[triplets]

    def ends(self, rank: int) -> list[int]:
        return self.trial.scores.pairs.ends[self.ranking.pairs[rank]].tolist()

    def predicate(self, rank: int) -> str:
        return predicate_name(self.trial.scenes.vocabulary, self.ranking.predicates[rank])

    def edge(self, rank: int, ends: tuple[int, int], verdict: Verdict) -> Edge:
        return Edge(ends[0], self.predicate(rank), ends[1], float(self.ranking.scores[rank]), verdict)

    def triplet_code(self, rank: int) -> np.ndarray:
        subject, object_ = self.trial.scores.objects.labels[self.ends(rank)]
        return self.trial.scenes.vocabulary.triplet_codes(subject, self.ranking.predicates[rank], object_)

    def node_among(self, nodes: list[Node], row: int) -> int:
        """Where a predicted object is in `nodes`, to which it is added if none of its name lies on it."""
        found, size = self._nodes[row], self.trial.scenes.sizes[0]
        xyxy = fractions(np.array([node.box for node in [found, *nodes]]), size)
        overlap = ious(xyxy[:1], xyxy[1:])[0] * [node.label == found.label for node in nodes]
        if overlap.max() >= MIN_IOU:
            return int(overlap.argmax())
        nodes.append(found)
        return len(nodes) - 1

    def shares(self, triplet: int) -> np.ndarray | None:
        """(K,): the adjusted scores of the pair that answers a true triplet, summing to 1."""
        rank, (triplets, own_pairs) = self.ranks[triplet], self.trial.own_pairs
        pairs = self.ranking.pairs[[rank]] if rank >= 0 else own_pairs[triplets == triplet]
        adjusted = self.adjustment.apply(self.trial.scores.foreground[pairs]).ravel()
        return adjusted / adjusted.sum() if adjusted.any() else None

    @cached_property
    def _nodes(self) -> tuple[Node, ...]:
        return nodes_of(self.trial.scores.objects, self.trial.scenes.vocabulary)

    @property
    def _triplets(self) -> slice:
        return ragged.span(self.evaluation.scenes.pairs.offsets, self.image)
