"""A triplet list's names, set against a vocabulary.

A list is read as any objects and one pair for each triplet, whose predicate is as yet unknown. Here each
distinct pair gets one row of scores, which is 0 for the predicates that were not listed. Under the graph constraint a
pair so offers its first predicate, and without it the ranking is the list itself.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.aliases import Aliases
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Protocol
from sgg_core.data.scores import Scores, Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.names import labels_in, loosely, one_spelling, spellings, tidy, vocabulary_of
from sgg_core.formats.notes import some_of
from sgg_core.formats.predictions import aliasing
from sgg_core.formats.predictions.merging import distinct_objects, in_order_of_appearance
from sgg_core.formats.predictions.score_cache import ScoreCache, zeros
from sgg_core.formats.triplet_lists import UNREADABLE, Names
from sgg_core.support import ragged

_NAMES_SHOWN = 30


def named(
    found: Predictions, known: Vocabulary | None, score_cache: ScoreCache, protocol: Protocol
) -> Predictions:
    """With the known names, and then the others that it uses."""
    if protocol.keep_repeats and (repeats := found.provenance.repeats_dropped):
        raise InputError(
            f"{found.name} was exported without its repeated triplets ({repeats:,}), which this protocol ranks. "
            "Give the list itself, or export it under this protocol."
        )
    found, ids = _without_ids(found, known, protocol.aliases)
    found = _labelled(aliasing.applied(found, protocol.aliases, known), known)
    scores, is_list = found.scores, found.scores.unknown is not None
    is_spoilt = scores.objects.labels == labels_in(found.vocabulary.objects, [UNREADABLE])
    # A list without any box is not malformed. It is refused wherever boxes are needed.
    if protocol.match != "names" and not scores.objects.masks and scores.objects.has_box.any():
        is_spoilt |= ~scores.objects.has_box

    drop = bool(known and is_list and protocol.drop_unknown)
    found = found.noting(*_notes(found, known, drop)) if known else found
    if known and drop:
        # An id that a response's objects lack is unknown too.
        kept = (scores.objects.labels < len(known.objects)) & ~(is_spoilt & bool(found.provenance.responses))
        found, ids, is_spoilt = _only(found, kept), ids[kept], is_spoilt[kept]
    found = _counting_malformed(found, is_spoilt)
    if not is_list:
        return found
    # Nothing shows two spoilt objects to be one, so each of their triplets keeps a place of its own.
    ids = np.where(is_spoilt, -1 - np.arange(len(ids)), ids)
    build = partial(_by_pair, found, ids, protocol.keep_repeats)
    scores = score_cache.keep(build, found.vocabulary, known, protocol.for_reading)
    kept = sum(map(np.count_nonzero, (scores.foreground, scores.unknown.scores if scores.unknown else ())))
    repeats = found.provenance.repeats_dropped + len(found.scores.pairs) - int(kept)
    return replace(found, scores=scores).stating(repeats_dropped=repeats)


def copies_numbered(objects: Objects) -> np.ndarray:
    """(objects,): 0, or a number that tells it from an earlier one of its image with the same label and box."""
    rows = distinct_objects(objects)[1]
    is_copy = np.unique(rows, return_index=True)[1][rows] < np.arange(len(rows))
    return is_copy * (np.arange(len(rows)) - objects.offsets[ragged.owners(objects.offsets)])


def in_listed_order(images: np.ndarray) -> np.ndarray:
    """Scores that rank each image's rows as they come."""
    return (1 / (1 + np.arange(len(images)) - np.searchsorted(images, images))).astype(np.float32)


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


def _without_ids(
    found: Predictions, known: Vocabulary | None, aliases: Aliases | None
) -> tuple[Predictions, np.ndarray]:
    """`cup.1` is a cup, unless that very name is known. Also returns a number for what follows each object's dot."""
    aliased = [line.name for line in aliases.lines if line.use] if aliases else []
    whole = set(map(loosely, [*(known.objects if known else ()), *aliased]))

    def parts(name: str) -> tuple[str, str]:
        head, _, tail = tidy(name).rpartition(".")
        is_id = tail.strip().isdecimal() or (tail.isalnum() and loosely(head) in whole)
        return (head, tail.strip()) if head and is_id and loosely(name) not in whole else (name, "")

    split = list(map(parts, found.vocabulary.objects))
    vocabulary = replace(found.vocabulary, objects=tuple(name for name, _ in split))
    ids = Names().of(tail for _, tail in split)
    return replace(found, vocabulary=vocabulary), ids[found.scores.objects.labels]


def _labelled(found: Predictions, known: Vocabulary | None) -> Predictions:
    object_names, labels = _labels(found.vocabulary.objects, known.objects if known else ())
    scores, predicates, scenes = found.scores, found.vocabulary.predicates, found.scenes
    scores = replace(scores, objects=replace(scores.objects, labels=labels[scores.objects.labels]))
    if listed := scores.unknown:
        names, columns = _labels(listed.names, known.predicates if known else ())
        predicates = known.predicates if known else names or (UNREADABLE,)
        limits.PREDICATES.check(len(predicates), "The list")
        scores = replace(scores, unknown=Unknown(names, columns[listed.predicates], listed.scores))
    vocabulary = Vocabulary(object_names, predicates)
    if scenes:
        own = Vocabulary(tuple(object_names[label] for label in labels), scenes.vocabulary.predicates)
        scenes = replace(scenes, vocabulary=own).relabelled(vocabulary)
    return replace(found, scores=scores, vocabulary=vocabulary, scenes=scenes)


def _labels(spelt: Sequence[str], known: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    """The known names and then the others; and the position among these of each spelling."""
    label_of, names, others = spellings(known), list(known), dict[str, int]()
    labels = {name: label_of(name) for name in dict.fromkeys(spelt)}
    for name, plain in one_spelling([name for name, label in labels.items() if label is None]).items():
        labels[name] = others.setdefault(loosely(name), len(names))
        if labels[name] == len(names):
            names.extend(vocabulary_of([plain], ()).objects or ["(no name)"])
    return tuple(names), np.array([labels[name] for name in spelt], np.int32)


def unknown_names(names: Sequence[str], labels: np.ndarray, known: int) -> list[tuple[str, int]]:
    """Those past the first `known`, each with how often it is used, commonest first."""
    counts = Counter(labels[labels >= known].tolist())
    return [(names[label], count) for label, count in counts.most_common() if names[label] != UNREADABLE]


def _notes(found: Predictions, known: Vocabulary, dropped: bool) -> Iterator[str]:
    labels = found.scores.objects.labels
    kinds = {"object names": unknown_names(found.vocabulary.objects, labels, len(known.objects))}
    if listed := found.scores.unknown:
        kinds["predicates"] = unknown_names(listed.names, listed.predicates, len(known.predicates))
    fate = "are dropped" if dropped else "keep their place in the ranking and count as misses"
    for what, counts in kinds.items():
        if total := sum(count for _, count in counts):
            shown = some_of([f"{name} ({count:,})" for name, count in counts], _NAMES_SHOWN)
            yield f"Unknown {what} in the list: {total:,}. Their triplets {fate}: {shown}."


def _only(found: Predictions, objects: np.ndarray) -> Predictions:
    """The chosen objects, and the triplets between them whose predicates are known."""
    scores, facts = found.scores, found.provenance
    assert scores.unknown is not None
    kept = scores.keep(objects, scores.unknown.predicates < len(found.vocabulary.predicates))
    return replace(found, scores=kept).stating(
        objects_dropped=facts.objects_dropped + len(scores.objects) - len(kept.objects),
        triplets_dropped=facts.triplets_dropped + len(scores.pairs) - len(kept.pairs),
    )


def _counting_malformed(found: Predictions, is_spoilt: np.ndarray) -> Predictions:
    pairs = found.scores.pairs
    images = ragged.owners(pairs.offsets)[is_spoilt[pairs.ends].any(axis=1)]
    if len(images) and len(found.file_names):
        found = found.noting(
            f"The malformed triplets are in {some_of(found.file_names[np.unique(images)].tolist())}."
        )
    return found.stating(triplets_malformed=len(images))


def _by_pair(found: Predictions, ids: np.ndarray, keep_repeats: bool, folder: Path | None) -> Scores:
    listed, width = found.scores, len(found.vocabulary.predicates)
    assert listed.unknown is not None
    objects, ends = listed.objects, listed.pairs.ends.astype(np.int64)
    if not (found.has_ids or objects.masks):  # one object for each name, id and box
        kinds, labels = np.unique(ids.astype(np.int64) << 32 | objects.labels, return_inverse=True)
        objects, rows = distinct_objects(replace(objects, labels=labels))
        labels = (kinds[objects.labels] & 0xFFFFFFFF).astype(np.int32)
        objects, ends = replace(objects, labels=labels), rows[ends]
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
