"""From a score for every pair to the few relations that a person would mention."""

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.scores import Scores
from sgg_core.graphs.graph import Edge, Node

RELATIONS, MOST_RELATIONS = 10, 25
MIN_RELATED = 0.1  # a pair's unadjusted chance of any relation, as a share of the likeliest pair's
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
    related = scores.foreground.sum(axis=1)
    related /= np.maximum(related + scores.background, np.finfo(np.float32).tiny)

    joined, both_ways, chosen = np.zeros((len(nodes),) * 2), np.zeros((len(nodes),) * 2), list[int]()
    both_ways[subjects, objects] = values
    worth = values * (values >= both_ways[objects, subjects])
    while len(chosen) < count:
        directness = DETOUR ** (joined @ joined)[subjects, objects]
        offers = worth * directness * (related * directness >= MIN_RELATED * related.max())
        if not offers.any():
            break
        chosen.append(pair := int(offers.argmax()))
        joined[subjects[pair], objects[pair]] = joined[objects[pair], subjects[pair]] = 1
        repeats = SAME_WORDS ** (labels == labels[pair]).all(axis=1)
        repeats *= SAME_END ** ((subjects == subjects[pair]) | (objects == objects[pair]))
        worth = worth * (1 - joined[subjects, objects]) * np.where(best == best[pair], repeats, 1)
    chosen.sort(key=lambda pair: -values[pair])
    return tuple(
        Edge(int(subjects[p]), predicates[best[p]], int(objects[p]), float(values[p])) for p in chosen
    )
