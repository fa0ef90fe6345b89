"""Which names a prediction file's labels and columns stand for."""

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.predictions.raw import RawPredictions, numbered

_VG150_PREDICATES = 50
_TELLING_TRIPLETS = (
    1_000  # a dataset of this size has far more than _FAMILIAR of any file that is of its kind
)
_FAMILIAR = 0.05


def own_vocabulary(found: RawPredictions, dataset: Dataset | None, source: str) -> Vocabulary:
    """The file's names in the file's order: its own, else the dataset's or VG150's, else numbers."""
    if found.vocabulary is not None:
        if dataset and (problem := dataset.vocabulary.mismatch(found.vocabulary)):
            raise InputError(f"{source} does not fit {dataset.name}: {problem}.")
        return found.vocabulary
    predicates = found.scores.foreground.shape[1]
    vg150 = _vg150() if predicates == _VG150_PREDICATES else None
    if dataset is None:
        if vg150 and not _misfit(found, vg150):
            return vg150
        numbers, hints = numbered(_object_classes(found), predicates), found.name_hints or {}
        names = tuple(hints.get(label, name) for label, name in enumerate(numbers.objects))
        return Vocabulary(names, numbers.predicates) if len(set(names)) == len(names) else numbers
    orders = [dataset.vocabulary]
    if vg150 and vg150 != dataset.vocabulary and not dataset.vocabulary.mismatch(vg150):
        orders.append(vg150)  # the dataset lists VG150's names in an order of its own
    if not (fitting := [order for order in orders if not _misfit(found, order)]):
        raise InputError(f"{source} does not fit {dataset.name}: {_misfit(found, dataset.vocabulary)}.")
    if found.truth is None:
        return fitting[0]
    shares = [_familiar_share(found, order, dataset) for order in fitting]
    triplets = sum(len(scenes.pairs) for scenes in dataset.splits.values())
    if max(shares) < _FAMILIAR and triplets >= _TELLING_TRIPLETS:
        raise InputError(
            f"{source} does not fit {dataset.name}: read with its names, only {max(shares):.1%} of the file's "
            "true triplets are of a kind that it has. Name the file's own dataset, or none."
        )
    return fitting[np.argmax(shares)]


def _vg150() -> Vocabulary:
    from sgg_core.simulation import vg150_vocabulary

    return vg150_vocabulary()


def _object_classes(found: RawPredictions) -> int:
    both = found.scores.objects, (found.truth or found.scores).objects
    return 1 + max(int(objects.labels.max(initial=0)) for objects in both)


def _misfit(found: RawPredictions, vocabulary: Vocabulary) -> str | None:
    if (predicates := found.scores.foreground.shape[1]) != len(vocabulary.predicates):
        return f"it scores {predicates} predicates beside background, not {len(vocabulary.predicates)}"
    if (classes := _object_classes(found)) > len(vocabulary.objects):
        return f"it has at least {classes} object classes, not {len(vocabulary.objects)}"
    for label, name in (found.name_hints or {}).items():
        if name.casefold() != vocabulary.objects[label].casefold():
            return f"its object class {label + 1} is {name!r}, not {vocabulary.objects[label]!r}"
    return None


def _familiar_share(found: RawPredictions, order: Vocabulary, dataset: Dataset) -> float:
    """The share of the file's true triplets, read in this order, that the dataset has. Low if it is wrong."""
    assert found.truth is not None
    subjects, objects = found.truth.objects.labels[found.truth.pairs.ends].T
    codes = order.triplet_codes(subjects, found.truth.predicates, objects)
    known = np.concatenate([scenes.relabelled(order).triplet_codes for scenes in dataset.splits.values()])
    return float(np.isin(codes, known).sum() / max(len(codes), 1))
