"""Widgets that choose a predicate, kept in the address."""

from collections.abc import Collection

import numpy as np

from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.groups import commonest_first

from . import controls

EXAMPLE = "parked on"


def pick_predicate(vocabulary: Vocabulary, counts: np.ndarray, telling: Collection[int] = ()) -> int:
    """Its label. It opens on a `telling` one that is neither very common nor very rare."""
    names = [vocabulary.predicates[label] for label in commonest_first(counts)]
    good = [vocabulary.predicates[label] for label in commonest_first(counts) if label in telling] or names
    first = EXAMPLE if EXAMPLE in good else good[len(good) // 4]
    name = controls.select("Predicate", "focus", names, first, width=280)
    return vocabulary.predicates.index(name)
