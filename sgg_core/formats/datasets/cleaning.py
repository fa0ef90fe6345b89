"""The one place where annotations are checked, cleaned and counted on their way to `Scenes`."""

from collections.abc import Sequence

import numpy as np

from sgg_core import limits
from sgg_core.data.identity import stem
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats.checks import LARGEST_COORDINATE, check_boxes, check_counts, check_range
from sgg_core.formats.datasets.annotations import Annotations, strings
from sgg_core.formats.names import inside_folder, labels_in
from sgg_core.formats.notes import Notes
from sgg_core.support import ragged

_CLIPPED = "Boxes clipped to the edge of their image"
_UNCLIPPED = "Boxes that reach outside their image, kept as the dataset's own evaluator keeps them"


def check_limits(scenes: Scenes, source: object) -> None:
    vocabulary = scenes.vocabulary
    limits.OBJECT_CLASSES.check(len(vocabulary.objects), source)
    limits.PREDICATES.check(len(vocabulary.predicates), source)
    limits.NAME_LENGTH.check(max(map(len, vocabulary.objects + vocabulary.predicates), default=0), source)
    check_counts(limits.OBJECTS, np.diff(scenes.objects.offsets), scenes.file_names, source)
    check_counts(limits.TRIPLETS, np.diff(scenes.pairs.offsets), scenes.file_names, source)


def to_scenes(found: Annotations, vocabulary: Vocabulary, notes: Notes, *, clip: bool = True) -> Scenes:
    """Every image of the file, in its order. Whatever has a name outside `vocabulary` is left out."""
    check(found)
    labels = labels_in(vocabulary.objects, found.object_names)[found.labels]
    predicates = labels_in(vocabulary.predicates, found.predicate_names)[found.predicates]
    complete = (predicates >= 0) & (labels[found.ends] >= 0).all(axis=1)
    notes.count("Objects left out because their class is not kept", labels < 0)
    notes.count("Relations left out because their predicate or an object is not kept", ~complete)

    images = len(found.file_names)
    objects, object_offsets = _grouped(labels >= 0, found.object_images, images)
    triplets, triplet_offsets = _grouped(complete, found.object_images[found.ends[:, 0]], images)
    new_row = np.zeros(len(labels), np.int32)
    new_row[objects] = np.arange(len(objects))
    ends = new_row[found.ends[triplets]]
    notes.count("Relations from an object to itself, scored but not trained on", ends[:, 0] == ends[:, 1])

    sizes, xyxy = _sizes(found, notes), found.xyxy[objects]
    if clip:
        xyxy = _mended(xyxy, sizes[found.object_images[objects]], found.unclipped, notes)
    file_names = [inside_folder(name) for name in found.file_names]
    return Scenes(
        vocabulary,
        strings([stem(name) for name in file_names], found.path),
        strings(file_names, found.path),
        sizes.astype(np.float32),
        Objects(object_offsets, xyxy.astype(np.float32), labels[objects], np.ones(len(objects), np.float32)),
        Pairs(triplet_offsets, ends),
        predicates[triplets],
        strings(found.own_ids, found.path) if found.own_ids else None,
        found.simulated,
        strings(list(map(inside_folder, found.mask_files)), found.path) if found.mask_files else None,
        None if found.segment_ids is None else found.segment_ids[objects],
    )


def concatenate(parts: Sequence[Scenes]) -> Scenes:
    """Scenes of one vocabulary, end to end."""

    def if_all_have(name: str) -> np.ndarray | None:
        columns = [getattr(part, name) for part in parts]
        return None if any(column is None for column in columns) else np.concatenate(columns)

    first_rows = ragged.offsets_of([len(part.objects) for part in parts]).tolist()
    return Scenes(
        parts[0].vocabulary,
        np.concatenate([part.image_ids for part in parts]),
        np.concatenate([part.file_names for part in parts]),
        np.concatenate([part.sizes for part in parts]),
        Objects(
            ragged.offsets_of(np.concatenate([np.diff(part.objects.offsets) for part in parts])),
            np.concatenate([part.objects.xyxy for part in parts]),
            np.concatenate([part.objects.labels for part in parts]),
            np.concatenate([part.objects.confidence for part in parts]),
        ),
        Pairs(
            ragged.offsets_of(np.concatenate([np.diff(part.pairs.offsets) for part in parts])),
            np.concatenate([part.pairs.ends + first for part, first in zip(parts, first_rows)]),
        ),
        np.concatenate([part.predicates for part in parts]),
        if_all_have("own_ids"),
        parts[0].simulated,
        if_all_have("mask_files"),
        if_all_have("segment_ids"),
    )


def check(found: Annotations) -> None:
    def image_of(row: int) -> str:
        return found.file_names[found.object_images[row]]

    path, subjects = found.path, found.ends[:, 0]
    check_range(found.labels, len(found.object_names), path, "object class", image_of)
    check_range(
        found.predicates, len(found.predicate_names), path, "predicate", lambda row: image_of(subjects[row])
    )
    check_boxes(found.xyxy, found.object_images, found.file_names, path)


def _grouped(kept: np.ndarray, owners: np.ndarray, images: int) -> tuple[np.ndarray, np.ndarray]:
    """The kept rows image by image, and the offsets into them."""
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(owners[rows], kind="stable")]
    return rows, ragged.offsets_of(np.bincount(owners[rows], minlength=images))


def has_size(found: Annotations) -> np.ndarray:
    return np.all((found.sizes >= 1) & (found.sizes < LARGEST_COORDINATE), axis=1)


def _sizes(found: Annotations, notes: Notes) -> np.ndarray:
    known = has_size(found)
    if known.all():
        return found.sizes
    notes.count("Images of unknown size, taken to end where their boxes end", ~known)
    extent = np.ones(found.sizes.shape)
    np.maximum.at(extent, found.object_images, np.maximum(found.xyxy[:, :2], found.xyxy[:, 2:]))
    return np.where(np.reshape(known, (-1, 1)), found.sizes, extent)


def _mended(xyxy: np.ndarray, sizes: np.ndarray, unclipped: bool, notes: Notes) -> np.ndarray:
    first, second = xyxy[:, :2], xyxy[:, 2:]
    notes.count("Boxes of negative size, whose corners were swapped", (first > second).any(axis=1))
    ordered = np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=1)
    clipped = np.clip(ordered, 0, np.tile(sizes, 2))
    notes.count(_UNCLIPPED if unclipped else _CLIPPED, (clipped != ordered).any(axis=1))
    kept = ordered if unclipped else clipped
    notes.count("Boxes of zero size, kept as one pixel", (kept[:, :2] == kept[:, 2:]).any(axis=1))
    return kept


def clipped_to_last_pixel(xyxy: np.ndarray, sizes: np.ndarray, notes: Notes) -> np.ndarray:
    """As Scene-Graph-Benchmark and its forks clip true boxes. What is no coordinate is left for `check`."""
    clipped = np.where(np.abs(xyxy) < LARGEST_COORDINATE, np.clip(xyxy, 0, np.tile(sizes - 1, 2)), xyxy)
    notes.count(_CLIPPED, ~np.isclose(clipped, xyxy, rtol=0, atol=0.01).all(axis=1))
    return clipped


def photo_ids(files: Sequence[Annotations], scenes: Scenes, splits: np.ndarray, notes: Notes) -> np.ndarray:
    """The file stem or, where an earlier photo has that, the split and the whole name.

    Ids decide which images a model may be scored on, so no two photos share one.
    """
    ids = scenes.image_ids.tolist()
    if len(set(ids)) == len(ids):
        return scenes.image_ids
    names = [name for found in files for name in found.file_names]
    folders = [found.photo_folders for found in files for _ in found.file_names]

    def boxes(image: int) -> set[bytes]:
        return {box.tobytes() for box in scenes.objects.xyxy[ragged.span(scenes.objects.offsets, image)]}

    def same_photo(one: int, other: int) -> bool:
        same_file = (folders[one], names[one]) == (folders[other], names[other])
        copied = folders[one] != folders[other] and bool(boxes(one) & boxes(other))
        return (same_file or copied) and (scenes.sizes[one] == scenes.sizes[other]).all()

    first_with_stem: dict[str, int] = {}
    first_with_name: dict[str, int] = {}
    for image, (own, name) in enumerate(zip(list(ids), names)):
        earlier = {first_with_stem.setdefault(own, image), first_with_name.setdefault(name, image)} - {image}
        if twins := [other for other in earlier if same_photo(other, image)]:
            notes.count("Images that are listed a second time", 1)
            ids[image] = ids[min(twins)]
        elif earlier:
            ids[image] = f"{splits[image]}/{name}"
    return np.array(ids, str)
