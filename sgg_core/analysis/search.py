"""From any number back to the true triplets behind it."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from sgg_core.analysis.comparison import STATUSES, Comparison
from sgg_core.analysis.misses import MISSES, miss_kinds
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.support import ragged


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
        fits &= labels[ends[:, 0]] == _position(query.subject, classes)
    if query.object:
        fits &= labels[ends[:, 1]] == _position(query.object, classes)
    if query.either_end:
        fits &= (labels[ends] == _position(query.either_end, classes)).any(axis=1)
    if query.predicate:
        fits &= scenes.predicates == _position(query.predicate, predicates)
    if comparison:
        for name, side in ((query.said_before, comparison.before), (query.said_after, comparison.after)):
            if name:
                fits &= side.said == _position(name, predicates)
        if query.status:
            fits &= comparison.status == _position(query.status, STATUSES)
        if query.miss:
            fits &= miss_kinds(comparison.after) == _position(query.miss, MISSES)
        if query.zero_shot and comparison.after.zero_shot is not None:
            fits &= comparison.after.zero_shot
    has_photo = np.zeros(len(scenes), bool) if photographed is None else photographed
    rows = np.flatnonzero(fits)
    images = scenes.triplet_images[rows]
    if only_photographed:
        rows, images = rows[has_photo[images]], images[has_photo[images]]
    starts = ragged.offsets_of(np.bincount(images))
    turn = np.arange(len(rows)) - starts[images]  # each image's first, then each one's second
    return rows[np.argsort((turn + ~has_photo[images] * 2**15).astype(np.uint16), kind="stable")]


def _position(name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise InputError(
            f"There is no {name!r} to search for. The nearest are {get_close_matches(name, names, cutoff=0)}."
        )
    return names.index(name)
