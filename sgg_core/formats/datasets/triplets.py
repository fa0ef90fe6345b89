"""A triplet list without scores, as a dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.data.boxes import why_not_pixels
from sgg_core.errors import InputError, option
from sgg_core.formats import triplet_lists
from sgg_core.formats.checks import WrongFile
from sgg_core.formats.datasets.annotations import UNSPLIT, Annotations, Choices, photo_size, split_of_file
from sgg_core.formats.names import inside_folder, one_spelling, split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.triplet_lists import TripletList
from sgg_core.support import ragged

WANTED = triplet_lists.WANTED
_FRAME_FOR_FRACTIONS = 1_000  # overlaps count whole pixels, so a frame of 1 would make all boxes overlap


def files(path: Path) -> list[Path]:
    return [path] if path.suffix.lower() in triplet_lists.SUFFIXES and path.is_file() else []


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    lists = [triplet_lists.read(path) for path in paths]
    objects = one_spelling([name for found in lists for name in found.object_names])
    predicates = one_spelling([name for found in lists for name in found.predicate_names])
    return [_annotations(found, path, objects, predicates, choices) for found, path in zip(lists, paths)]


def _annotations(
    found: TripletList, path: Path, objects: dict[str, str], predicates: dict[str, str], choices: Choices
) -> Annotations:
    if found.scores is not None or found.probabilities is not None:
        raise WrongFile(
            f"{path} is a triplet list with scores, so it holds predictions and not a dataset. "
            f"Give it as predictions ({option('predictions')}), or take the scores out."
        )
    splits = _splits(found, path)
    folders = [path.parent / name for name in ("", "images", *sorted(set(splits) - {UNSPLIT}))]
    sizes, scales = _sizes(found, [*folders, *([Path(choices.photos)] if choices.photos else [])], path)
    images, names = ragged.owners(found.offsets).repeat(2), sorted(set(objects.values()))
    label_of = {name: label for label, name in enumerate(names)}
    labels = np.array([label_of[objects[name]] for name in found.object_names])[found.labels.ravel()]
    # There are no ids: an equal name and box is one object.
    ends = np.column_stack([images, labels, found.xyxy.reshape(-1, 4) + 0.0])
    _, first, copies = np.unique(ends.view("V48").ravel(), return_index=True, return_inverse=True)
    rows = np.sort(first)
    return Annotations(
        path,
        np.array(splits),
        found.file_names,
        sizes,
        names,
        [predicates[name] for name in found.predicate_names],
        images[rows],
        ends[rows, 2:] * np.tile(scales, 2)[images[rows]],
        labels[rows],
        np.searchsorted(rows, first[copies]).reshape(-1, 2),
        found.predicates,
        folders,
        free_text=True,
    )


def _splits(found: TripletList, path: Path) -> list[str]:
    if not any(found.splits):
        return [split_of_file(path)] * len(found.splits)
    splits = [split_named_in(split, alone=True) or "" for split in found.splits]
    if not all(splits):
        image = splits.index("")
        raise InputError(
            f"{path}: the split of the image {found.file_names[image]} is {found.splits[image]!r}, "
            "and not train, val or test."
        )
    return splits


def _sizes(found: TripletList, folders: list[Path], path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each image's size, from its photo where the list has none, and the factors that make its boxes pixels."""
    sizes, in_fractions = np.nan_to_num(found.sizes), (found.sizes == 1).all(axis=1)
    if not in_fractions.any() and (problem := why_not_pixels(found.xyxy.reshape(-1, 4))):
        raise InputError(
            f"The boxes of {path} {problem}. Write them as x1, y1, x2, y2 and, for fractions, give each image a "
            "width and height of 1."
        )
    for image in np.flatnonzero(sizes.max(axis=1) <= 1):
        photos = (folder / inside_folder(found.file_names[image]) for folder in folders)
        sizes[image] = next(filter(any, map(photo_size, photos)), (0, 0))
    sizes[in_fractions & (sizes[:, 0] == 0)] = _FRAME_FOR_FRACTIONS
    return sizes, np.where(in_fractions[:, None], sizes, 1)
