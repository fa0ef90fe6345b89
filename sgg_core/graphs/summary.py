"""From a score for every pair to the few relations that a person would mention."""

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.graphs.graph import Edge, Node
from sgg_core.scores import Scores

RELATIONS, MOST_RELATIONS = 10, 25
MIN_RELATED = 0.05  # the unadjusted chance of any predicate, below which a pair is not worth a word
# The share of a relation's score that counts, for each chosen one that…
SAME_WORDS = 0.5  # reads the same, about other objects
SAME_END = 0.6  # says the same of its subject, or of its object
DETOUR = 0.4  # joins its two ends by way of a third object


def summarise(
    scores: Scores, adjustment: Adjustment, nodes: tuple[Node, ...], predicates: tuple[str, ...], count: int
) -> tuple[Edge, ...]:
    """One image's best relations: one for two objects, whichever way, and few that repeat another."""
    adjusted, (subjects, objects) = adjustment.apply(scores.foreground), scores.pairs.ends.T
    best, confidence = adjusted.argmax(axis=1), np.array([node.score for node in nodes])
    values = adjusted.max(axis=1) * confidence[subjects] * confidence[objects]
    labels = np.array([node.label for node in nodes])[scores.pairs.ends]
    foreground = scores.foreground.sum(axis=1)

    worth = values * (foreground >= MIN_RELATED * (foreground + scores.background))
    both_ways = np.zeros((len(nodes), len(nodes)))
    both_ways[subjects, objects] = worth
    worth *= worth >= both_ways[objects, subjects]
    joined, chosen = np.zeros_like(both_ways), list[int]()
    while len(chosen) < count and worth.any():
        chosen.append(pair := int((worth * DETOUR ** (joined @ joined)[subjects, objects]).argmax()))
        joined[subjects[pair], objects[pair]] = joined[objects[pair], subjects[pair]] = 1
        repeats = SAME_WORDS ** (labels == labels[pair]).all(axis=1)
        repeats *= SAME_END ** ((subjects == subjects[pair]) | (objects == objects[pair]))
        worth = worth * (1 - joined[subjects, objects]) * np.where(best == best[pair], repeats, 1)
    chosen.sort(key=lambda pair: -values[pair])
    return tuple(
        Edge(int(subjects[p]), predicates[best[p]], int(objects[p]), float(values[p])) for p in chosen
    )
