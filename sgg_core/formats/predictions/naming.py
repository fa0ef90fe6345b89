"""Which names a prediction file's labels and columns stand for."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.names import labels_in
from sgg_core.formats.predictions import triplets
from sgg_core.formats.predictions.alignment import found_share
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.raw import RawPredictions, numbered

_VG150_PREDICATES = 50
_FAMILIAR = 0.05  # the share of a file's true triplets that its own dataset has at the least,
_TELLING_TRIPLETS = 1_000  # if that dataset has this many
_BACKGROUND_NOTE = "Taken for background: the first predicate,"
_OTHER_DATASET = "Name the dataset that the model was trained on"


def without_background(dataset: Dataset, found: RawPredictions) -> Dataset:
    """SGG-Benchmark takes the predicate with id 0 for background, whatever the dataset calls it."""
    first, *others = dataset.vocabulary.predicates
    has_columns = found.has_probabilities or not found.listed
    one_fewer = has_columns and found.scores.foreground.shape[1] == len(others)
    if not one_fewer or (found.vocabulary and first in found.vocabulary.predicates):
        return dataset
    return _without_first_predicate(dataset)


@lru_cache(maxsize=8)  # runs know their dataset by identity
def _without_first_predicate(dataset: Dataset) -> Dataset:
    if any(scenes.predicate_counts[0] for scenes in dataset.splits.values()):
        return dataset
    vocabulary = replace(dataset.vocabulary, predicates=dataset.vocabulary.predicates[1:])
    splits = {
        split: replace(scenes, vocabulary=vocabulary, predicates=scenes.predicates - 1)
        for split, scenes in dataset.splits.items()
    }
    note = f"{_BACKGROUND_NOTE} {dataset.vocabulary.predicates[0]!r}, which has no example and no scores."
    return replace(dataset, splits=splits, notes=(*dataset.notes, note))


def background_notes(dataset: Dataset | None) -> list[str]:
    """The note that its first predicate was taken for background, if it was."""
    return [note for note in dataset.notes if note.startswith(_BACKGROUND_NOTE)] if dataset else []


def with_list_names(
    found: RawPredictions, dataset: Dataset | None, source: str, copies: Copies
) -> RawPredictions:
    """A triplet list with a vocabulary, like any other file that has names."""
    if found.listed is None:
        return found
    known, columns = dataset.vocabulary if dataset else None, found.scores.foreground.shape[1]
    predicates = (known or (_vg150() if columns == _VG150_PREDICATES else numbered(0, columns))).predicates
    if dataset and found.has_probabilities and columns != len(predicates):
        raise InputError(
            f"{source} gives each triplet {columns} scores, but {dataset.name} has {len(predicates)} predicates. "
            "Give one score for each of them, in the dataset's order, and none for background."
        )
    return triplets.named(found, known, predicates, copies)


def readings(found: RawPredictions, dataset: Dataset | None, source: str) -> list[Vocabulary]:
    """The file's names in the file's order: its own, else the dataset's or VG150's, else numbers.

    Where a dataset leaves several readings open, the likeliest is first.
    """
    if found.vocabulary is not None:
        return [_own(found.vocabulary, dataset, source)]
    predicates = found.scores.foreground.shape[1]
    vg150 = _vg150() if predicates == _VG150_PREDICATES else None
    if dataset is None:
        if vg150 and not _misfit(found, vg150):
            return [vg150]
        numbers, hints = numbered(_object_classes(found), predicates), found.name_hints or {}
        names = tuple(hints.get(label, name) for label, name in enumerate(numbers.objects))
        return [Vocabulary(names, numbers.predicates) if len(set(names)) == len(names) else numbers]
    orders = [dataset.vocabulary]
    if found.counts_from_one and (by_id := _by_category_id(found, dataset)):
        is_likelier = _is_first_class_unused(dataset) or dataset.vocabulary.category_ids[0]
        orders.insert(0 if is_likelier else 1, by_id)
    if vg150 and vg150 != dataset.vocabulary and not dataset.vocabulary.mismatch(vg150):
        orders.append(vg150)  # the dataset lists VG150's names in an order of its own
    if not (fitting := [order for order in orders if not _misfit(found, order)]):
        raise InputError(
            f"{source} does not fit {dataset.name}: {_misfit(found, orders[0])}. {_OTHER_DATASET}."
        )
    return fitting


def most_familiar(
    ground_truth: Scenes, orders: list[Vocabulary], dataset: Dataset | None, source: str
) -> Vocabulary:
    """The reading under which the dataset has most of the file's own true triplets."""
    if dataset is None or orders == [ground_truth.vocabulary]:
        return orders[0]
    shares = [_familiar_share(ground_truth, order, dataset) for order in orders]
    size = sum(len(scenes.pairs) for scenes in dataset.splits.values())
    if max(shares) < _FAMILIAR and size >= _TELLING_TRIPLETS:
        raise InputError(
            f"{source} does not fit {dataset.name}: read with its names, only {max(shares):.1%} of the file's "
            f"true triplets are of a kind that it has. {_OTHER_DATASET}, or none."
        )
    return orders[np.argmax(shares)]


def best_fitting(predicted: Objects, ground_truth: Scenes, orders: list[Vocabulary]) -> Vocabulary:
    """The reading under which the predicted objects find most of the true ones."""

    def share(order: Vocabulary) -> float:
        labels = labels_in(ground_truth.vocabulary.objects, order.objects)[predicted.labels]
        return found_share(replace(predicted, labels=labels), ground_truth)

    # Equal labels would say nothing about the order of the predicates, so that is the dataset's.
    candidates = [order for order in orders if order.predicates == orders[0].predicates]
    return max(candidates, key=share) if len(candidates) > 1 else candidates[0]


def _own(vocabulary: Vocabulary, dataset: Dataset | None, source: str) -> Vocabulary:
    if dataset is None:
        return vocabulary
    if (first := dataset.vocabulary.objects[0]) not in vocabulary.objects and _is_first_class_unused(dataset):
        vocabulary = replace(vocabulary, objects=(*vocabulary.objects, first))
    if problem := dataset.vocabulary.mismatch(vocabulary):
        raise InputError(f"{source} does not fit {dataset.name}: {problem}. {_OTHER_DATASET}.")
    return vocabulary


def _by_category_id(found: RawPredictions, dataset: Dataset) -> Vocabulary | None:
    """SGG-Benchmark's labels are the category ids, and it takes id 0 for background."""
    names = dataset.vocabulary.objects
    # A dataset of format 1 has no ids. Roboflow's begin with an unused category 0.
    ids = dataset.vocabulary.category_ids or (range(len(names)) if _is_first_class_unused(dataset) else ())
    if list(ids) == list(range(1, len(names) + 1)) or not np.isin(_labels(found) + 1, ids).all():
        return None
    name_of, last = dict(zip(ids, names)), _object_classes(found)
    used = [name_of.pop(id_, f"class {id_}") for id_ in range(1, last + 1)]
    return Vocabulary((*used, *name_of.values()), dataset.vocabulary.predicates)


def _is_first_class_unused(dataset: Dataset) -> bool:
    return all(scenes.objects.labels.all() for scenes in dataset.splits.values())


def _vg150() -> Vocabulary:
    from sgg_core.simulation import vg150_vocabulary

    return vg150_vocabulary()


def _labels(found: RawPredictions) -> np.ndarray:
    """Those that the file uses."""
    both = found.scores.objects.labels, (found.truth or found.scores).objects.labels
    return np.flatnonzero(np.bincount(np.concatenate(both), minlength=1))


def _object_classes(found: RawPredictions) -> int:
    return 1 + int(_labels(found).max(initial=0))


def _misfit(found: RawPredictions, vocabulary: Vocabulary) -> str | None:
    if (predicates := found.scores.foreground.shape[1]) != len(vocabulary.predicates):
        return (
            f"it scores {predicates} predicates beside background, not {len(vocabulary.predicates)} "
            "(the first column of scores must be background)"
        )
    if (classes := _object_classes(found)) > len(vocabulary.objects):
        return f"it has at least {classes} object classes, not {len(vocabulary.objects)}"
    for label, name in (found.name_hints or {}).items():
        if name.casefold() != vocabulary.objects[label].casefold():
            return f"its object class {label + 1} is {name!r}, not {vocabulary.objects[label]!r}"
    return None


def _familiar_share(ground_truth: Scenes, order: Vocabulary, dataset: Dataset) -> float:
    codes = order.triplet_codes(*ground_truth.triplet_labels.T)
    known = np.concatenate([scenes.relabelled(order).triplet_codes for scenes in dataset.splits.values()])
    return float(np.isin(codes, known).sum() / max(len(codes), 1))
