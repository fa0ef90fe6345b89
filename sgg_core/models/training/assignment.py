"""In SGDet: which detections stand for which true objects, and which pairs for which triplets."""

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.matching import Matches, match, match_objects, most_confident


def true_labels(true: Objects, found: Objects) -> np.ndarray:
    """What each detection should be called, or -1 if it is no true object.

    A true object goes to the detections on it that name it rightly, or failing those to all that are on it.
    """
    overlaps = match_objects(true, found, any_class=True)
    owners, detections = overlaps.triplets, overlaps.pairs
    right = true.labels[owners] == found.labels[detections]
    orphaned = ~np.isin(owners, owners[right])
    labels = np.full(len(found), -1, np.int32)
    for chosen in (orphaned, right):
        labels[detections[chosen]] = true.labels[owners[chosen]]
    return labels


def valid_examples(scenes: Scenes, found: Objects, random: np.random.Generator) -> tuple[Matches, Pairs]:
    """A few detected pairs for each true triplet, drawn anew each time. `found` has `true_labels`."""
    candidates = Pairs.between(found)
    matches = match(scenes.objects, scenes.pairs, found, candidates)
    return most_confident(matches, random.random(len(candidates))), candidates
