"""A triplet list's names, set against a vocabulary.

A list is read as one pair for each triplet, whose predicate is as yet unknown. Here each distinct pair gets one
row of scores, which is 0 for the predicates that were not listed. Under the graph constraint a pair so offers its
first predicate, and without it the ranking is the list itself.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.dataset import Dataset
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Protocol
from sgg_core.data.scores import Scores, Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats.names import folded, one_spelling, tidy, vocabulary_of
from sgg_core.formats.predictions.merging import distinct_objects, in_order_of_appearance
from sgg_core.formats.predictions.score_cache import ScoreCache, zeros
from sgg_core.support import ragged

_NAMES_SHOWN = 30


def named(
    found: Predictions, dataset: Dataset | None, score_cache: ScoreCache, protocol: Protocol
) -> Predictions:
    """With the names of the dataset or of its own ground truth, and then the others that it uses."""
    known = dataset.vocabulary if dataset else found.scenes.vocabulary if found.scenes else None
    object_names, labels = _labels(found.vocabulary.objects, known.objects if known else ())
    scores = found.scores
    scores = replace(scores, objects=replace(scores.objects, labels=labels[scores.objects.labels]))
    predicates = found.vocabulary.predicates
    if listed := scores.unknown:
        names, columns = _labels(listed.names, known.predicates if known else ())
        predicates = known.predicates if known else names
        limits.PREDICATES.check(len(predicates), "The list")
        scores = replace(scores, unknown=Unknown(names, columns[listed.predicates], listed.scores))
    found = replace(found, scores=scores, vocabulary=Vocabulary(object_names, predicates))
    if known:
        found = _unknown_names(found, known, protocol.drop_unknown)
    if listed:
        build = partial(_by_pair, found, protocol.keep_repeats)
        found = replace(found, scores=score_cache.keep(build, found.vocabulary, known, protocol.for_reading))
    if scenes := found.scenes:
        own = Vocabulary(tuple(object_names[label] for label in labels), scenes.vocabulary.predicates)
        found = replace(found, scenes=replace(scenes, vocabulary=own).relabelled(found.vocabulary))
    return found


def as_triplets(
    scores: Scores, predicates: tuple[str, ...], unknown: Unknown | None, others: np.ndarray
) -> Scores:
    """From rows of scores back to a list as it is read. `others` are the pair of each `unknown` triplet."""
    pairs, columns = np.nonzero(scores.foreground)
    values, names = scores.foreground[pairs, columns], predicates
    if unknown:
        pairs, values = np.r_[pairs, others], np.r_[values, unknown.scores]
        columns, names = np.r_[columns, len(predicates) + unknown.predicates], predicates + unknown.names
    values, images = values * scores.pair_confidence[pairs], ragged.owners(scores.pairs.offsets)[pairs]
    order = np.lexsort((pairs, -values, images))
    order = order[values[order] > 0]
    offsets = ragged.offsets_of(np.bincount(images[order], minlength=len(scores)))
    listed = Unknown(names, columns[order].astype(np.int32), values[order])
    return as_listed(scores.objects, Pairs(offsets, scores.pairs.ends[pairs[order]]), listed)


def as_listed(objects: Objects, triplets: Pairs, predicates: Unknown) -> Scores:
    """A list as readers give it: a pair for each triplet, each image's best first, with scores that fall strictly."""
    count = len(triplets)
    return Scores(
        None, objects, triplets, np.zeros((count, 0), np.float32), np.zeros(count, np.float32), predicates
    )


def one_pair_each(
    offsets: np.ndarray,
    xyxy: np.ndarray,
    labels: np.ndarray,
    values: Unknown | np.ndarray,
    confidence: np.ndarray | None = None,
) -> Scores:
    """Triplets with two objects of their own each, and with a named predicate or a row of probabilities."""
    count = len(labels)
    confidence = np.ones(count, np.float32) if confidence is None else confidence
    objects = Objects(2 * offsets, xyxy.astype(np.float32), labels, confidence)
    pairs = Pairs(offsets, np.arange(count, dtype=np.int32).reshape(-1, 2))
    if isinstance(values, Unknown):
        return as_listed(objects, pairs, values)
    return Scores(None, objects, pairs, values, (1 - values.sum(axis=1)).clip(0))


def _labels(spelt: Sequence[str], known: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    """The known names and then the others; and the position among these of each spelling."""
    exact = {name: label for label, name in enumerate(known)}
    alike = {folded(name): label for label, name in reversed(list(enumerate(known)))}
    names, plain = list(known), one_spelling(spelt)
    for name in spelt:
        if alike.setdefault(folded(name), len(names)) == len(names):
            names.extend(vocabulary_of([plain[name]], ()).objects or ["(no name)"])
    return tuple(names), np.array([exact.get(tidy(name), alike[folded(name)]) for name in spelt], np.int32)


def _unknown_names(found: Predictions, known: Vocabulary, drop: bool) -> Predictions:
    """They are listed in a note and, if the protocol says so, dropped."""
    scores, listed, facts = found.scores, found.scores.unknown, found.provenance
    drop = drop and listed is not None
    notes = _note("object names", found.vocabulary.objects, scores.objects.labels, len(known.objects), drop)
    if listed:
        notes += _note("predicates", listed.names, listed.predicates, len(known.predicates), drop)
    if listed and drop:
        kept = scores.keep(
            scores.objects.labels < len(known.objects), listed.predicates < len(known.predicates)
        )
        found = replace(found, scores=kept).stating(
            objects_dropped=facts.objects_dropped + len(scores.objects) - len(kept.objects),
            triplets_dropped=facts.triplets_dropped + len(scores.pairs) - len(kept.pairs),
        )
    return found.noting(*notes)


def _note(what: str, names: Sequence[str], labels: np.ndarray, known: int, dropped: bool) -> list[str]:
    if not (counts := Counter(labels[labels >= known].tolist())):
        return []
    shown = [f"{names[label]} ({count:,})" for label, count in counts.most_common(_NAMES_SHOWN)]
    shown += [f"and {len(counts) - _NAMES_SHOWN:,} more"] if len(counts) > _NAMES_SHOWN else []
    fate = "are dropped" if dropped else "keep their place in the ranking and count as misses"
    return [f"Unknown {what} in the list: {counts.total():,}. Their triplets {fate}: {', '.join(shown)}."]


def _by_pair(found: Predictions, keep_repeats: bool, folder: Path | None) -> Scores:
    listed, width = found.scores, len(found.vocabulary.predicates)
    assert listed.unknown is not None
    objects, ends = listed.objects, listed.pairs.ends.astype(np.int64)
    if not (found.has_ids or objects.masks):
        objects, rows = distinct_objects(objects)
        ends = rows[ends]
    names, columns, values = listed.unknown.names, listed.unknown.predicates, listed.unknown.scores
    first, pairs = in_order_of_appearance(ends[:, 0] * len(objects) + ends[:, 1])
    # Triplets come best first, so one that is listed again keeps its best score.
    is_new = np.zeros(len(pairs), bool)
    is_new[np.unique(pairs * len(names) + columns, return_index=True)[1]] = True
    known = is_new & (columns < width)
    others = np.flatnonzero(~known & (is_new | keep_repeats))
    others = others[np.argsort(pairs[others], kind="stable")]
    # A pair has one row, and a spare one for each of the others after its best.
    lengths = np.bincount(pairs[others], minlength=len(first)).clip(1)
    starts = ragged.offsets_of(lengths)
    foreground, unknown = zeros(folder, "foreground", (int(starts[-1]), width)), None
    foreground[starts[pairs[known]], columns[known]] = values[known]
    if len(others):
        places = (
            starts[pairs[others]] + np.arange(len(others)) - np.searchsorted(pairs[others], pairs[others])
        )
        unknown = Unknown(names, np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32))
        unknown.predicates[places], unknown.scores[places] = columns[others], values[others]
    offsets = starts[np.searchsorted(first, listed.pairs.offsets)]
    distinct = Pairs(offsets, ends[first].repeat(lengths, axis=0).astype(np.int32))
    return Scores(None, objects, distinct, foreground, np.zeros(len(distinct), np.float32), unknown)
