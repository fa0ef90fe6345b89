"""Which object classes and predicates of a dataset are kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.datasets import cleaning
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.names import tidy, vocabulary_of
from sgg_core.formats.notes import Notes

_USUAL_OBJECTS, _USUAL_PREDICATES = 150, 50  # for free text with more names than the limits allow


def chosen_vocabulary(
    files: Sequence[Annotations], splits: list[np.ndarray], source: Path, choices: Choices, notes: Notes
) -> Vocabulary:
    every = vocabulary_of(
        chain.from_iterable(found.object_names for found in files),
        chain.from_iterable(found.predicate_names for found in files),
    )
    if files[0].free_text:
        every = Vocabulary(tuple(sorted(every.objects)), tuple(sorted(every.predicates)))
    dropped = set(map(tidy, choices.drop))
    if unknown := dropped - {*every.objects, *every.predicates}:
        raise InputError(
            f"{source} has no object class or predicate named {min(unknown)!r} to leave out. Check its spelling."
        )
    objects = tuple(name for name in every.objects if name not in dropped)
    predicates = tuple(name for name in every.predicates if name not in dropped)
    most_objects, most_predicates = choices.object_classes, choices.predicates
    too_many = len(objects) > limits.OBJECT_CLASSES.most or len(predicates) > limits.PREDICATES.most
    if files[0].free_text and too_many:
        most_objects, most_predicates = most_objects or _USUAL_OBJECTS, most_predicates or _USUAL_PREDICATES
    if most_objects or most_predicates:
        object_counts, predicate_counts = _training_counts(files, splits)
        objects = _commonest(objects, object_counts, most_objects)
        predicates = _commonest(predicates, predicate_counts, most_predicates)
    if (kept := Vocabulary(objects, predicates)) != every:
        notes.say(
            f"Kept {len(objects):,} of {len(every.objects):,} object classes "
            f"and {len(predicates):,} of {len(every.predicates):,} predicates."
        )
    ids = {tidy(name): id_ for name, id_ in zip(files[0].object_names, files[0].category_ids)}
    if ids.keys() >= set(objects):
        return replace(kept, category_ids=tuple(ids[name] for name in objects))
    return kept


def _training_counts(files: Sequence[Annotations], splits: list[np.ndarray]) -> tuple[Counter, Counter]:
    objects: Counter[str] = Counter()
    predicates: Counter[str] = Counter()
    only_test = all((split == "test").all() for split in splits)
    for found, split in zip(files, splits):
        cleaning.check(found)
        counted = ((split != "test") | only_test)[found.object_images]
        for counts, names, labels in [
            (objects, found.object_names, found.labels[counted]),
            (predicates, found.predicate_names, found.predicates[counted[found.ends[:, 0]]]),
        ]:
            for name, count in zip(names, np.bincount(labels).tolist()):
                counts[tidy(name)] += count
    return objects, predicates


def _commonest(names: tuple[str, ...], counts: Counter, most: int | None) -> tuple[str, ...]:
    kept = set(sorted(names, key=lambda name: -counts[name])[:most])
    return tuple(name for name in names if name in kept)
