"""From a score for every pair to the few relations that a person would mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from sgg_core.data.scores import Scores
from sgg_core.errors import InputError
from sgg_core.graphs.graph import Edge, Node
from sgg_core.vision.checking import POSTURES, claims_of
from sgg_core.vision.names import kind_of, plain

RELATIONS, MOST_RELATIONS = 10, 25  # by default, and the most that one drawing holds well
MIN_RELATED = 0.1  # a pair's chance of a relation that may be said, as a share of the likeliest pair's of any
MOST_PARTS = 3
DOUBTFUL = 0.05  # the model's chance of a predicate, given that the pair is related
# The share of a relation's score that counts, for each chosen one that…
SAME_WORDS = 0.5  # reads the same, about other objects
SAME_END = 0.6  # says the same of its subject, or of its object
DETOUR = 0.4  # joins its two ends by way of a third object


@dataclass(frozen=True)
class Wanted:
    """What a photo's graph is to say."""

    relations: int = RELATIONS
    predicates: tuple[str, ...] | None = None  # the only ones that may be said
    all_parts: bool = False  # every likely relation of a part or of clothes, on top of `relations`
    fill: bool = False  # go on to unlikely pairs, until there are `relations`

    def __post_init__(self) -> None:
        if not (isinstance(self.relations, Integral) and self.relations >= 1):
            raise InputError(f"relations must be a whole number, 1 or more, not {self.relations}.")

    def among(self, predicates: Sequence[str]) -> np.ndarray:
        """(K,) bool: those of a model's predicates that may be said."""
        known = [plain(predicate) for predicate in predicates]
        if unknown := [name for name in self.predicates or () if plain(name) not in known]:
            raise InputError(
                f"The model has no predicate {unknown[0]!r}. Choose from {', '.join(predicates)}."
            )
        return np.isin(known, [plain(name) for name in self.predicates or predicates])


SUMMARY = Wanted()


def summarise(
    beliefs: Scores,
    adjusted: np.ndarray,
    allowed: np.ndarray,
    nodes: Sequence[Node],
    predicates: Sequence[str],
    wanted: Wanted,
) -> tuple[Edge, ...]:
    """One image's best relations: one for two objects, one posture for a subject, and few repeats.

    `beliefs` are the model's own probabilities. `adjusted` scores and the `allowed` mask are (pairs, K).
    """
    choice = _Choice(beliefs, adjusted, allowed & wanted.among(predicates), nodes, predicates)
    is_part = np.array([kind_of(node.label) in ("part", "clothes") for node in nodes])
    of_parts = is_part[beliefs.pairs.ends].any(axis=1)

    choice.add(~of_parts, wanted.relations)
    room = min(wanted.relations - len(choice.edges), MOST_PARTS if choice.edges else wanted.relations)
    choice.add(of_parts, len(adjusted) if wanted.all_parts else room)
    if wanted.fill:
        choice.add(np.ones_like(of_parts), wanted.relations - len(choice.edges), likely_only=False)
    return tuple(sorted(choice.edges, key=lambda edge: -edge.score))


class _Choice:
    """Relations, chosen one by one. Each lowers the worth of those that it makes redundant."""

    def __init__(
        self,
        beliefs: Scores,
        adjusted: np.ndarray,
        allowed: np.ndarray,
        nodes: Sequence[Node],
        predicates: Sequence[str],
    ) -> None:
        self.edges: list[Edge] = []
        self.predicates, self.beliefs, claims = predicates, beliefs.foreground, claims_of(predicates)
        self.postures = np.where(np.isin(claims, POSTURES), claims, "")
        self.subjects, self.objects = (ends := beliefs.pairs.ends).T
        self.words = np.unique([node.label for node in nodes], return_inverse=True)[1][ends]
        self.scores = (
            adjusted * allowed * np.array([node.score for node in nodes])[ends].prod(axis=1, keepdims=True)
        )
        self.best, self.values = self.scores.argmax(axis=1), self.scores.max(axis=1)
        self.related = (self.beliefs * allowed).sum(axis=1)
        self.least_related = MIN_RELATED * self.beliefs.sum(axis=1).max()
        self.novelty, self.joined = np.ones(len(ends)), np.zeros((len(nodes), len(nodes)))
        self.detours = np.zeros_like(self.joined)

    def add(self, candidates: np.ndarray, count: int, likely_only: bool = True) -> None:
        subjects, objects, both_ways = self.subjects, self.objects, np.zeros_like(self.joined)
        for _ in range(count):
            both_ways[subjects, objects] = self.values
            directness = DETOUR ** self.detours[subjects, objects]
            likely = self.related * directness >= self.least_related
            is_open = (self.joined[subjects, objects] == 0) & (self.values >= both_ways[objects, subjects])
            offers = (
                self.values
                * self.novelty
                * directness
                * (candidates & is_open & (likely | (not likely_only)))
            )
            if not offers.any():
                return
            self._take(int(offers.argmax()))

    def _take(self, pair: int) -> None:
        subject, object_, predicate = int(self.subjects[pair]), int(self.objects[pair]), self.best[pair]
        unlikely = self.beliefs[pair, predicate] < DOUBTFUL * self.beliefs[pair].sum()
        doubtful = bool(unlikely or self.related[pair] < self.least_related)
        self.edges.append(
            Edge(subject, self.predicates[predicate], object_, float(self.values[pair]), doubtful=doubtful)
        )

        for near, far in [(subject, object_), (object_, subject)]:
            self.detours[near] += self.joined[far]
            self.detours[:, near] += self.joined[far]
        self.joined[subject, object_] = self.joined[object_, subject] = 1
        repeats = SAME_WORDS ** (self.words == self.words[pair]).all(axis=1)
        repeats *= SAME_END ** ((self.subjects == subject) | (self.objects == object_))
        self.novelty *= np.where(self.best == predicate, repeats, 1)
        if posture := self.postures[predicate]:
            rows, others = self.subjects == subject, ~np.isin(self.postures, ["", posture])
            self.scores[np.ix_(rows, others)] = 0
            self.best[rows], self.values[rows] = (
                self.scores[rows].argmax(axis=1),
                self.scores[rows].max(axis=1),
            )
