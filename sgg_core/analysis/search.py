"""From any number back to the ground-truth triplets behind it."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from sgg_core.analysis.comparison import SOURCES, STATUSES, Comparison
from sgg_core.analysis.misses import MISSES, miss_kinds
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.evaluation.matching import same_ends
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support import ragged

CHANGED = "fixed or broken"
OUTCOMES = {status: [number] for number, status in enumerate(STATUSES)} | {CHANGED: [1, 2]}


@dataclass(frozen=True)
class Query:
    """Which ground-truth triplets `search` finds. A field that is None accepts anything.

    `status` is one of `OUTCOMES`, `source` of `SOURCES`, and `miss` and `miss_before` are of `MISSES`. The other
    texts name an object class or a predicate.

    >>> Query(predicate="riding", status="fixed").subject is None
    True
    """

    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    either_end: str | None = None
    predicted_before: str | None = None
    predicted_after: str | None = None
    predicted_once: str | None = None  # on one side and not on the other
    status: str | None = None
    miss_before: str | None = None
    miss: str | None = None
    zero_shot: bool = False
    one_a_pair: bool = False  # a pair that is annotated several times counts once, as it does in precision
    source: str | None = None


def search(
    scenes: Scenes,
    query: Query,
    comparison: Comparison | None = None,
    photographed: np.ndarray | None = None,
    only_photographed: bool = False,
) -> np.ndarray:
    """Rows of the ground-truth triplets that fit, those of the `photographed` images first.

    What the query says of predictions needs the comparison that is scored on these scenes. `photographed`
    has a flag for each image, and `only_photographed` leaves out the rest. Raises `InputError` for an unknown name.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:300", alpha=0)
    >>> len(search(run.scenes("test"), Query(predicate="on"))) > 0
    True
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
    rows = np.flatnonzero(fits & _as_predicted(query, comparison) if comparison else fits)
    if comparison and query.one_a_pair:
        rows = _one_a_pair(rows, counted_side(query, comparison))
    has_photo = np.zeros(len(scenes), bool) if photographed is None else photographed
    images = scenes.triplet_images[rows]
    if only_photographed:
        rows, images = rows[has_photo[images]], images[has_photo[images]]
    starts = ragged.offsets_of(np.bincount(images))
    turn = np.arange(len(rows)) - starts[images]  # each image's first, then each one's second
    return rows[np.argsort((turn + ~has_photo[images] * 2**15).astype(np.uint16), kind="stable")]


def counted_side(query: Query, comparison: Comparison) -> Evaluation:
    """The side whose predictions the query asks about."""
    return comparison.before if query.predicted_before and not query.predicted_after else comparison.after


def _as_predicted(query: Query, comparison: Comparison) -> np.ndarray:
    before, after = comparison.before, comparison.after
    fits, predicates = np.ones(len(after.scenes.predicates), bool), after.scenes.vocabulary.predicates
    for name, side in (query.predicted_before, before), (query.predicted_after, after):
        if name:
            fits &= side.said == _position(name, predicates)
    if query.predicted_once:
        label = _position(query.predicted_once, predicates)
        fits &= (before.said == label) != (after.said == label)
    for name, side in (query.miss_before, before), (query.miss, after):
        if name:
            fits &= miss_kinds(side) == _position(name, MISSES)
    if query.status:
        _position(query.status, tuple(OUTCOMES))
        fits &= np.isin(comparison.status, OUTCOMES[query.status])
    if query.source:
        fits &= comparison.sources == _position(query.source, tuple(SOURCES))
    if query.zero_shot and after.zero_shot is not None:
        fits &= after.zero_shot
    return fits


def _one_a_pair(rows: np.ndarray, evaluation: Evaluation) -> np.ndarray:
    """Of a pair's annotations, one that was predicted if there is one."""
    scenes = evaluation.scenes
    rows = rows[np.argsort(scenes.predicates[rows] != evaluation.said[rows], kind="stable")]
    pairs = same_ends(scenes.pairs, scenes.pairs)[rows]
    return np.sort(rows[np.unique(pairs, return_index=True)[1]])


def _position(name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        nearest = ", ".join(get_close_matches(name, names, cutoff=0))
        raise InputError(f"There is no {name!r} to search for. Clear that filter, or try {nearest}.")
    return names.index(name)
