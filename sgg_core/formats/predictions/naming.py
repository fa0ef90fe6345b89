"""Which names a file's labels and columns stand for. Each format has one rule, and no rule looks at the hits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Protocol
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError, option
from sgg_core.formats.names import labels_in, numbered, vocabulary_of
from sgg_core.formats.predictions import aliasing, listed_names, responses
from sgg_core.formats.predictions.score_cache import ScoreCache, rearranged
from sgg_core.support import ragged
from sgg_core.support.memo import remembered

_VG150_PREDICATES = 50
_FAMILIAR = 0.05  # the share of a file's true triplets that its own dataset has at the least,
_TELLING_TRIPLETS = 1_000  # if that dataset has this many
_OTHER_DATASET = "Name the dataset that the model was trained on"


def without_background(dataset: Dataset, found: Predictions) -> Dataset:
    """SGG-Benchmark takes the predicate with id 0 for background, whatever the dataset calls it."""
    first, *others = dataset.vocabulary.predicates
    one_fewer = found.provenance.has_probabilities and found.scores.foreground.shape[1] == len(others)
    is_used = first in found.vocabulary.predicates or any(
        s.predicate_counts[0] for s in dataset.splits.values()
    )
    return _without_first_predicate(dataset) if one_fewer and not is_used else dataset


@remembered  # runs know their dataset by identity
def _without_first_predicate(dataset: Dataset) -> Dataset:
    first, *others = dataset.vocabulary.predicates
    vocabulary = replace(dataset.vocabulary, predicates=tuple(others))
    splits = {
        split: replace(scenes, vocabulary=vocabulary, predicates=scenes.predicates - 1)
        for split, scenes in dataset.splits.items()
    }
    return replace(dataset, splits=splits, background=first)


def named(
    found: Predictions, dataset: Dataset | None, source: str, score_cache: ScoreCache, protocol: Protocol
) -> Predictions:
    """With the dataset's names in the dataset's order, and then any classes that only the model knows."""
    if dataset and found.provenance.assumed_names == "numbers":
        raise InputError(
            f"{source} was exported without names. Export it again, and name its dataset ({option('data')})."
        )
    if found.provenance.listed:
        found = listed_names.named(
            responses.judged(found, protocol), known_names(found, dataset), score_cache, protocol
        )
    elif protocol.aliases:
        found = found if found.vocabulary.predicates else _with_own_names(found, dataset, source)
        found = aliasing.applied(found, protocol.aliases, known_names(found, dataset))
    found = _with_own_names(found, dataset, source)
    own, scenes = found.vocabulary, found.scenes
    scenes = scenes and replace(scenes, vocabulary=own)
    if dataset is None:
        return replace(found, scenes=scenes)
    if dataset.background:
        note = f"Taken for background: the first predicate, {dataset.background!r}, which has no example and no scores."
        found = found.noting(note)

    vocabulary = vocabulary_of(dataset.vocabulary.objects + own.objects, dataset.vocabulary.predicates)
    scores, columns = found.scores, labels_in(own.predicates, vocabulary.predicates)
    objects = replace(
        scores.objects, labels=labels_in(vocabulary.objects, own.objects)[scores.objects.labels]
    )
    if own.predicates != vocabulary.predicates:
        scores = rearranged(scores, score_cache, np.arange(len(scores)), columns)
    return replace(
        found,
        scores=replace(scores, objects=objects),
        vocabulary=vocabulary,
        scenes=scenes and scenes.relabelled(vocabulary),
        label_record=found.label_record and _reordered(found.label_record, columns),
    )


def known_names(found: Predictions, dataset: Dataset | None) -> Vocabulary | None:
    """The dataset's or, without one, those of a file that has its own ground truth."""
    return dataset.vocabulary if dataset else found.vocabulary if found.scenes else None


def _with_own_names(found: Predictions, dataset: Dataset | None, source: str) -> Predictions:
    """The names of the file's labels and columns, in the file's order."""
    objects, columns = found.vocabulary.objects, found.scores.foreground.shape[1]
    if found.vocabulary.predicates:
        return replace(found, vocabulary=_fitting(found.vocabulary, dataset, source))
    vg150 = _vg150() if columns == _VG150_PREDICATES else None
    if found.provenance.listed:  # it names its objects, and gives a score for each predicate
        known = dataset.vocabulary if dataset else vg150 or numbered(0, columns)
        if dataset and columns != len(known.predicates):
            raise InputError(
                f"{source} gives each triplet {columns} scores, but {dataset.name} has {len(known.predicates)} "
                "predicates. Give one score for each of them, in the dataset's order, and none for background."
            )
        assumed = None if dataset else "vg150" if vg150 else "numbers"
        return replace(found, vocabulary=Vocabulary(objects, known.predicates)).stating(assumed_names=assumed)
    # Scene-Graph-Benchmark numbers VG150 in one way, in whatever order a dataset lists the same names.
    is_vg150 = not dataset or (
        found.counts_from_one and found.scenes and vg150 and _same_names(dataset, vg150)
    )
    if vg150 and is_vg150 and not _misfit(found, vg150):
        vocabulary, assumed = vg150, None if dataset and dataset.vocabulary == vg150 else "vg150"
    elif dataset:
        vocabulary, assumed = _numbering(found, dataset), None
        if problem := _misfit(found, vocabulary):
            raise InputError(f"{source} does not fit {dataset.name}: {problem}. {_OTHER_DATASET}.")
    else:
        vocabulary, assumed = numbered(_object_classes(found), columns), "numbers"
        names = tuple(found.name_hints.get(label, name) for label, name in enumerate(vocabulary.objects))
        vocabulary = replace(vocabulary, objects=names) if len(set(names)) == len(names) else vocabulary
    if dataset and found.scenes:
        _refuse_unfamiliar(found.scenes, vocabulary, dataset, source)
    return replace(found, vocabulary=vocabulary).stating(assumed_names=assumed)


def _fitting(vocabulary: Vocabulary, dataset: Dataset | None, source: str) -> Vocabulary:
    if dataset is None:
        return vocabulary
    if (first := dataset.vocabulary.objects[0]) not in vocabulary.objects and _is_first_class_unused(dataset):
        vocabulary = replace(vocabulary, objects=(*vocabulary.objects, first))
    if problem := dataset.vocabulary.mismatch(vocabulary):
        raise InputError(f"{source} does not fit {dataset.name}: {problem}. {_OTHER_DATASET}.")
    return vocabulary


def _numbering(found: Predictions, dataset: Dataset) -> Vocabulary:
    """Labels count the dataset's classes in order. Only where they run past its classes are they its category ids."""
    names, ids, labels = dataset.vocabulary.objects, dataset.vocabulary.category_ids, _labels(found) + 1
    if not found.counts_from_one:
        return dataset.vocabulary
    # SGG-Benchmark, which saves no ground truth, takes a class with the id 0 for background. Roboflow's exports
    # begin with an unused one, and a dataset of format 1 has no ids to show it.
    is_background = 0 in (ids or [0]) and (_is_first_class_unused(dataset) or bool(ids and not found.scenes))
    numbers: Sequence[int] = range(not is_background, len(names) + (not is_background))
    if labels.max(initial=0) > numbers[-1] and np.isin(labels, ids).all():
        numbers = ids
    if labels.max(initial=0) > numbers[-1]:
        return dataset.vocabulary
    name_of = dict(zip(numbers, names))
    used = [name_of.pop(number, f"class {number}") for number in range(1, labels.max(initial=0) + 1)]
    return Vocabulary((*used, *name_of.values()), dataset.vocabulary.predicates)


def _refuse_unfamiliar(own: Scenes, vocabulary: Vocabulary, dataset: Dataset, source: str) -> None:
    codes = vocabulary.triplet_codes(*own.triplet_labels.T)
    known = np.concatenate(
        [scenes.relabelled(vocabulary).triplet_codes for scenes in dataset.splits.values()]
    )
    if len(known) >= _TELLING_TRIPLETS and len(codes) and (share := np.isin(codes, known).mean()) < _FAMILIAR:
        raise InputError(
            f"{source} does not fit {dataset.name}: read with its names, only {share:.1%} of the file's "
            f"true triplets are of a kind that it has. {_OTHER_DATASET}, or none."
        )


def _misfit(found: Predictions, vocabulary: Vocabulary) -> str | None:
    if (predicates := found.scores.foreground.shape[1]) != len(vocabulary.predicates):
        return (
            f"it scores {predicates} predicates beside background, not {len(vocabulary.predicates)} "
            "(the first column of scores must be background)"
        )
    if (classes := _object_classes(found)) > len(vocabulary.objects):
        return f"it has at least {classes} object classes, not {len(vocabulary.objects)}"
    for label, name in found.name_hints.items():
        if name.casefold() != vocabulary.objects[label].casefold():
            return f"its object class {label + 1} is {name!r}, not {vocabulary.objects[label]!r}"
    return None


def _same_names(dataset: Dataset, vocabulary: Vocabulary) -> bool:
    return not dataset.vocabulary.mismatch(vocabulary)


def _is_first_class_unused(dataset: Dataset) -> bool:
    return all(scenes.objects.labels.all() for scenes in dataset.splits.values())


def _vg150() -> Vocabulary:
    from sgg_core.simulation import vg150_vocabulary

    return vg150_vocabulary()


def _labels(found: Predictions) -> np.ndarray:
    """Those that the file uses."""
    both = found.scores.objects.labels, (found.scenes or found.scores).objects.labels
    return np.flatnonzero(np.bincount(np.concatenate(both), minlength=1))


def _object_classes(found: Predictions) -> int:
    return 1 + int(_labels(found).max(initial=0))


def _reordered(record: LabelRecord, columns: np.ndarray) -> LabelRecord:
    rows, offsets = ragged.gather(record.offsets, columns)
    return LabelRecord(offsets, record.means[rows], record.valid_share[columns])
