"""A triplet list as predictions: a model's own output, already chosen and ranked.

It is read as one pair for each triplet. `named` then gives each distinct pair one row of scores, which is 0 for
the predicates that were not listed. Under the graph constraint a pair so offers its first predicate, and without
it the ranking is the list itself.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats import triplet_lists
from sgg_core.formats.checks import check_scores
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.names import folded, one_spelling, split_named_in, tidy, vocabulary_of
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.copies import Copies, zeros
from sgg_core.formats.predictions.merging import distinct_objects, in_order_of_appearance
from sgg_core.formats.predictions.raw import Listed, RawPredictions
from sgg_core.support import ragged

WANTED = f'{triplet_lists.WANTED}. A "score" is optional'
_NAMES_SHOWN = 30


def files(path: Path) -> list[Path]:
    return [path] if path.suffix.lower() in triplet_lists.SUFFIXES else []


def read(paths: list[Path], folder: Path) -> RawPredictions:
    path, notes = paths[0], Notes()
    found = triplet_lists.read(path)
    images, confidence = ragged.owners(found.offsets), np.ones(found.labels.shape, np.float32)
    if found.probabilities is None or found.confidence is None:
        order, values = _ranking(images, found.scores, notes)
        foreground, background = values[:, None], np.zeros(len(order), np.float32)
    else:
        limits.PREDICATES.check(found.probabilities.shape[1], path)
        order, foreground, confidence = np.arange(len(images)), found.probabilities, found.confidence
        for image, name in enumerate(found.file_names):
            for table in (foreground, confidence):
                check_scores(table[ragged.span(found.offsets, image)], f"{path}, image {name},")
        background = (1 - foreground.sum(axis=1)).clip(0)
    offsets = ragged.offsets_of(np.bincount(images[order], minlength=len(found.file_names)))
    xyxy = found.xyxy[order].reshape(-1, 4).astype(np.float32)
    objects = Objects(2 * offsets, xyxy, found.labels[order].ravel(), confidence[order].ravel())
    pairs = Pairs(offsets, np.arange(len(objects), dtype=np.int32).reshape(-1, 2))
    splits = {split_named_in(split, alone=True) for split in found.splits}
    return RawPredictions(
        Scores(None, objects, pairs, foreground, background),
        None if np.isnan(found.sizes).all() else found.sizes.astype(np.float32),
        found.resized,
        strings(found.file_names, path),
        split=splits.pop() if len(splits) == 1 else None,
        notes=notes.sentences(),
        listed=Listed(tuple(found.object_names), tuple(found.predicate_names), found.predicates[order]),
        has_probabilities=found.probabilities is not None,
        ranked=found.scores is not None or found.probabilities is not None,
    )


def _ranking(images: np.ndarray, scores: np.ndarray | None, notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are predictions, each image's best first, and scores that fall strictly in that order."""
    order = np.arange(len(images)) if scores is None else np.lexsort((-scores, images))
    if scores is None:
        notes.say("The list has no scores, so its order is taken as the ranking.")
    # Of logarithms and the like, only the order is kept.
    if scores is None or scores.min() < 0 or scores.max() > 1e12:
        return order, (1 / (1 + np.arange(len(images)) - np.searchsorted(images, images))).astype(np.float32)
    notes.count("Triplets left out because a score of 0 is no prediction", scores == 0)
    order = order[scores[order] > 0]
    # Equal scores keep the order of the list: each becomes the next float32 below the one before it.
    bits = scores[order].clip(1e-30).astype(np.float32).view(np.int32).astype(np.int64)
    shift = np.arange(len(order)) - (images[order] << 32)
    return order, (np.minimum.accumulate(bits + shift) - shift).astype(np.int32).view(np.float32)


def named(
    found: RawPredictions, known: Vocabulary | None, predicates: Sequence[str], copies: Copies
) -> RawPredictions:
    """With the names of a dataset, or else its own. `predicates` name the columns of a list that has `scores`."""
    listed, old, notes = found.listed, found.scores, Notes(found.notes)
    assert listed is not None
    object_names, labels = _labels(listed.object_names, known.objects if known else ())
    scores = replace(old, objects=replace(old.objects, labels=labels[old.objects.labels]))
    if known:
        _report(notes, "object names", object_names, scores.objects.labels, len(known.objects))
    vocabulary = Vocabulary(object_names, tuple(predicates))
    if not found.has_probabilities:
        names, columns = _labels(listed.predicate_names, known.predicates if known else ())
        width, columns = len(known.predicates if known else names), columns[listed.predicates]
        _report(notes, "predicates", names, columns, width)
        vocabulary = Vocabulary(object_names, names[:width])
        scores = copies.keep(partial(_by_pair, scores, columns, width), vocabulary)
    return replace(found, scores=scores, vocabulary=vocabulary, notes=notes.sentences())


def _labels(spelt: Sequence[str], known: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    """The known names and then the others; and the position among these of each spelling."""
    exact = {name: label for label, name in enumerate(known)}
    alike = {folded(name): label for label, name in reversed(list(enumerate(known)))}
    names, plain = list(known), one_spelling(spelt)
    for name in spelt:
        if alike.setdefault(folded(name), len(names)) == len(names):
            names.extend(vocabulary_of([plain[name]], ()).objects or ["(no name)"])
    return tuple(names), np.array([exact.get(tidy(name), alike[folded(name)]) for name in spelt], np.int32)


def _report(notes: Notes, what: str, names: Sequence[str], labels: np.ndarray, known: int) -> None:
    if counts := Counter(labels[labels >= known].tolist()):
        shown = [f"{names[label]} ({count:,})" for label, count in counts.most_common(_NAMES_SHOWN)]
        shown += [f"and {len(counts) - _NAMES_SHOWN:,} more"] if len(counts) > _NAMES_SHOWN else []
        notes.say(
            f"Unknown {what} in the list: {counts.total():,}. Their triplets keep their place in the ranking "
            f"and count as misses: {', '.join(shown)}."
        )


def _by_pair(listed: Scores, columns: np.ndarray, width: int, folder: Path | None) -> Scores:
    limits.PREDICATES.check(width, "The list")
    objects, rows = distinct_objects(listed.objects)
    ends, values = rows[listed.pairs.ends], listed.foreground[:, 0]
    first, pairs = in_order_of_appearance(ends[:, 0] * len(objects) + ends[:, 1])
    # Rows are best first, so a triplet that is listed again keeps its best score.
    once = np.unique(pairs * (int(columns.max(initial=0)) + 1) + columns, return_index=True)[1]
    known, others = once[columns[once] < width], once[columns[once] >= width]
    foreground, unknown = zeros(folder, "foreground", (len(first), width)), None
    foreground[pairs[known], columns[known]] = values[known]
    if len(others):
        places = np.arange(len(others)) - np.searchsorted(pairs[others], pairs[others])
        unknown = zeros(folder, "unknown", (len(first), int(places.max()) + 1))
        unknown[pairs[others], places] = values[others]
    distinct = Pairs(np.searchsorted(first, listed.pairs.offsets), ends[first].astype(np.int32))
    return Scores(None, objects, distinct, foreground, np.zeros(len(first), np.float32), unknown)
