"""From a score for every pair to the few relations that a person would mention."""

import math
import re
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
SCENERY_SHARE = 0.2  # of the wanted relations, the most that are between two places
PARTS_SHARE = 0.3  # and the most that are of parts and clothes
DOUBTFUL = 0.1  # the model's chance of a predicate, given that the pair is related
# How likely a pair must be related, as a share of the likeliest pair. Being beside something is annotated far
# less often than it is true, so it needs less.
LIKELY, LIKELY_BESIDE = 0.4, 0.12
MAIN, MAIN_LIKELIHOOD = 0.7, 0.35  # an object with this score needs only this share of the above
SAYABLE = 0.05  # the least share of a pair's chance that the wanted predicates must hold
FAINT = 0.5  # an object with a lower detection score makes its pairs less likely
# The share of a relation's worth that is left after each chosen one that…
SAME_WORDS = 0.5  # reads the same, about other objects
SAME_END = 0.6  # says the same of its subject, or of its object
DETOUR = 0.4  # joins its two ends by way of a third object
RIVAL = 0.3  # puts its subject on or beside something else, or gives its object to someone else
# The sorts of predicate, by any of their words.
BESIDE = r"above|along|at|behind|below|beneath|beside|by|front|near|next|over|under"
RESTS = r"on|in|riding"
OWNS = r"has|(carry|hold|wear)(ing)?|riding|use|using"


@dataclass(frozen=True)
class GraphOptions:
    """What a photo's graph is to say."""

    relations: int = RELATIONS
    predicates: tuple[str, ...] | None = None  # the only ones that may be said
    all_parts: bool = False  # every likely relation of a part or of clothes, on top of `relations`
    fill: bool = False  # go on to unlikely pairs, until there are `relations`

    def __post_init__(self) -> None:
        if not (isinstance(self.relations, Integral) and self.relations >= 1):
            raise InputError(f"relations must be a whole number, 1 or more, not {self.relations}.")

    def sayable(self, predicates: Sequence[str]) -> np.ndarray:
        """(K,) bool: those of a model's predicates that may be said."""
        known = [plain(predicate) for predicate in predicates]
        if unknown := [name for name in self.predicates or () if plain(name) not in known]:
            raise InputError(
                f"The model has no predicate {unknown[0]!r}. Choose from {', '.join(predicates)}."
            )
        return np.isin(known, [plain(name) for name in self.predicates or predicates])


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold}.")


def summarise(
    beliefs: Scores,
    adjusted: np.ndarray,
    allowed: np.ndarray,
    nodes: Sequence[Node],
    predicates: Sequence[str],
    options: GraphOptions,
) -> tuple[Edge, ...]:
    """One image's best relations: one for two objects, one posture for a subject, and few repeats.

    `beliefs` are the model's own probabilities. `adjusted` scores and the `allowed` mask are (pairs, K).
    """
    choice = _Choice(beliefs, adjusted, allowed, options.sayable(predicates), nodes, predicates)
    kinds = np.array([kind_of(node.label) for node in nodes])[beliefs.pairs.ends]
    of_parts = np.logical_or(*np.isin(kinds, ["part", "clothes"]).T)
    scenery = np.logical_and(*(kinds == "place").T)

    def room(share: float) -> int:
        return min(options.relations - len(choice.edges), math.ceil(share * options.relations))

    choice.add(~of_parts & ~scenery, room(1))
    for number, node in enumerate(nodes):  # a photo's main subjects get a relation, even a less likely one
        if node.score >= MAIN and kind_of(node.label) != "place" and not choice.joined[number].any():
            of_node = (beliefs.pairs.ends == number).any(axis=1)
            choice.add(of_node & ~of_parts, min(room(1), 1), MAIN_LIKELIHOOD)
    choice.add(scenery, room(SCENERY_SHARE))
    choice.add(of_parts, len(adjusted) if options.all_parts else room(PARTS_SHARE))
    if options.fill:
        choice.add(np.ones_like(of_parts), room(1), least_likelihood=0)
    return tuple(sorted(choice.edges, key=lambda edge: -edge.score))


def _of_sort(predicates: Sequence[str], sort: str) -> np.ndarray:
    return np.array([bool(re.search(rf"\b({sort})\b", plain(predicate))) for predicate in predicates])


class _Choice:
    """Relations, chosen one by one. Each lowers the worth of those that it makes redundant.

    Whether a pair is likely is the model's own view, so that a method changes only words and ranks.
    """

    def __init__(
        self,
        beliefs: Scores,
        adjusted: np.ndarray,
        allowed: np.ndarray,
        sayable: np.ndarray,
        nodes: Sequence[Node],
        predicates: Sequence[str],
    ) -> None:
        self.edges: list[Edge] = []
        self.predicates, self.beliefs, claims = predicates, beliefs.foreground, claims_of(predicates)
        self.postures = np.where(np.isin(claims, POSTURES), claims, "")
        self.subjects, self.objects = (ends := beliefs.pairs.ends).T
        self.labels = np.unique([node.label for node in nodes], return_inverse=True)[1][ends]
        confidence = np.array([node.score for node in nodes])[ends]
        self.scores = adjusted * (allowed & sayable) * confidence.prod(axis=1, keepdims=True)
        self.best, self.values = self.scores.argmax(axis=1), self.scores.max(axis=1)

        believed = self.beliefs * allowed
        self.top = believed.argmax(axis=1)
        self.beside, self.owns = _of_sort(predicates, BESIDE)[self.top], _of_sort(predicates, OWNS)[self.top]
        self.rests = _of_sort(predicates, RESTS)[self.top] & ~self.beside
        likeliest = self.beliefs.sum(axis=1).max(where=allowed.any(axis=1), initial=1e-30)
        needed = np.where(self.beside, LIKELY_BESIDE, LIKELY) * likeliest
        self.likelihood = believed.sum(axis=1) * np.minimum(confidence.min(axis=1) / FAINT, 1) ** 0.5 / needed
        self.likelihood *= believed @ sayable >= SAYABLE * believed.sum(axis=1)
        self.novelty, self.joined = np.ones(len(ends)), np.zeros((len(nodes), len(nodes)))
        self.detours = np.zeros_like(self.joined)

    def add(self, candidates: np.ndarray, count: int, least_likelihood: float = 1) -> None:
        subjects, objects, both_ways = self.subjects, self.objects, np.zeros_like(self.joined)
        for _ in range(count):
            directness = DETOUR ** self.detours[subjects, objects]
            is_open = candidates & (self.joined[subjects, objects] == 0)
            is_open &= self.likelihood * directness >= least_likelihood
            both_ways[subjects, objects] = values = self.values * is_open
            offers = values * (values >= both_ways[objects, subjects]) * self.novelty * directness
            if not offers.any():
                return
            self._take(int(offers.argmax()))

    def _take(self, pair: int) -> None:
        subject, object_, predicate = int(self.subjects[pair]), int(self.objects[pair]), self.best[pair]
        unlikely = self.beliefs[pair, predicate] < DOUBTFUL * self.beliefs[pair].sum()
        doubtful = bool(unlikely or self.likelihood[pair] < 1)
        self.edges.append(
            Edge(subject, self.predicates[predicate], object_, float(self.values[pair]), doubtful=doubtful)
        )

        for near, far in [(subject, object_), (object_, subject)]:
            self.detours[near] += self.joined[far]
            self.detours[:, near] += self.joined[far]
        self.joined[subject, object_] = self.joined[object_, subject] = 1
        same_subject, same_object = self.subjects == subject, self.objects == object_
        same_words = (self.labels == self.labels[pair]).all(axis=1)
        repeats = SAME_WORDS**same_words * SAME_END ** (same_subject | same_object)
        alike = self.top == self.top[pair]
        self.novelty[alike] *= repeats[alike]
        self.likelihood[alike & same_words] *= SAME_WORDS**0.5
        on_or_beside = self.rests[pair] & self.rests | self.beside[pair] & self.beside
        self.likelihood[on_or_beside & same_subject] *= RIVAL
        self.likelihood[self.owns[pair] & self.owns & same_object] *= RIVAL
        if posture := self.postures[predicate]:
            self.scores[np.ix_(same_subject, ~np.isin(self.postures, ["", posture]))] = 0
            left = self.scores[same_subject]
            self.best[same_subject], self.values[same_subject] = left.argmax(axis=1), left.max(axis=1)
