"""From any number back to the true triplets behind it."""

from dataclasses import dataclass

import numpy as np

from sgg_core.analysis.comparison import STATUSES, Comparison
from sgg_core.analysis.misses import MISSES, miss_kinds
from sgg_core.scenes import Scenes


@dataclass(frozen=True)
class Query:
    """Class and predicate names, and names from STATUSES and MISSES. None accepts anything."""

    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    either_end: str | None = None
    said_before: str | None = None
    said_after: str | None = None
    status: str | None = None
    miss: str | None = None
    zero_shot: bool = False


def search(
    scenes: Scenes,
    query: Query,
    comparison: Comparison | None = None,
    photographed: np.ndarray | None = None,
    only_photographed: bool = False,
) -> np.ndarray:
    """Rows of the true triplets that fit, those of the `photographed` images first.

    What the query says of predictions needs the comparison that is scored on these scenes.
    """
    classes, predicates = scenes.vocabulary.objects, scenes.vocabulary.predicates
    fits, labels, ends = np.ones(len(scenes.predicates), bool), scenes.objects.labels, scenes.pairs.ends
    if query.subject:
        fits &= labels[ends[:, 0]] == classes.index(query.subject)
    if query.object:
        fits &= labels[ends[:, 1]] == classes.index(query.object)
    if query.either_end:
        fits &= (labels[ends] == classes.index(query.either_end)).any(axis=1)
    if query.predicate:
        fits &= scenes.predicates == predicates.index(query.predicate)
    if comparison:
        for name, side in ((query.said_before, comparison.before), (query.said_after, comparison.after)):
            if name:
                fits &= side.said == predicates.index(name)
        if query.status:
            fits &= comparison.status == STATUSES.index(query.status)
        if query.miss:
            fits &= miss_kinds(comparison.after) == MISSES.index(query.miss)
        if query.zero_shot and comparison.after.zero_shot is not None:
            fits &= comparison.after.zero_shot
    has_photo = np.zeros(len(scenes), bool) if photographed is None else photographed
    rows = np.flatnonzero(fits)
    images = scenes.triplet_images[rows]
    if only_photographed:
        rows, images = rows[has_photo[images]], images[has_photo[images]]
    turn = np.arange(len(rows)) - np.searchsorted(
        images, images
    )  # each image's first, then each one's second
    return rows[np.argsort((turn + ~has_photo[images] * 2**15).astype(np.uint16), kind="stable")]
