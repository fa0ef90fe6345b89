"""Annotation files into one `Dataset`: a common vocabulary, three splits, and an id for each photo."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.identity import stem
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.formats.datasets import cleaning
from sgg_core.formats.datasets.annotations import UNSPLIT, Annotations, Choices
from sgg_core.formats.datasets.choosing import chosen_vocabulary
from sgg_core.formats.names import inside_folder
from sgg_core.formats.notes import Notes
from sgg_core.support.memo import remembered

STANDARD_VALIDATION_IMAGES = 5_000
_STANDARD_COUNTS = {"train": 57_723, "val": 5_000, "test": 26_446}
_STANDARD_TEST_TRIPLETS = 183_642


def assemble(files: Sequence[Annotations], source: Path, choices: Choices, notes: Notes) -> Dataset:
    split_notes = Notes()
    splits_by_file = [_splits(found, split_notes) for found in files]
    vocabulary = chosen_vocabulary(files, splits_by_file, source, choices, notes)
    whole = cleaning.concatenate([cleaning.to_scenes(found, vocabulary, notes) for found in files])
    cleaning.check_limits(whole, source)
    splits = np.concatenate(splits_by_file)
    origins = np.repeat(np.arange(len(files)), [len(found.file_names) for found in files])
    whole = replace(whole, image_ids=cleaning.photo_ids(files, whole, splits, notes))

    related = np.diff(whole.pairs.offsets) > 0
    notes.count("Images left out for having no relation", ~related)
    if not related.any():
        raise InputError(f"{source} holds no image with a relation. Give a file that has the relations too.")
    splits[~related] = ""
    _carve_validation(splits, whole.image_ids, source, choices, split_notes)

    scenes, photo_folders = {}, {}
    for split in SPLITS:
        if len(images := np.flatnonzero(splits == split)):
            scenes[split] = whole.take(images)
            folders = chain.from_iterable(files[file].photo_folders for file in np.unique(origins[images]))
            photo_folders[split] = tuple(map(str, folders))
    for split, part in scenes.items():
        split_notes.count(f"Predicates with no example in the {split} split", part.predicate_counts == 0)
    name = source.parent.name if source.name.startswith("_annotations.") else source.name
    is_drawn = all(np.all(found.splits == UNSPLIT) for found in files)
    order = np.concatenate([np.flatnonzero(splits == split) for split in scenes]) if is_drawn else None
    return Dataset(
        name,
        scenes,
        photo_folders,
        notes.sentences() + split_notes.sentences(),
        standard=_is_standard(scenes),
        file_order=order,
        split_notes=split_notes.sentences(),
        sizes_assumed=not all(cleaning.has_size(found).all() for found in files),
        has_masks=files[0].has_masks,
    )


def undivided(dataset: Dataset) -> Dataset:
    """For scoring alone: if the splits were only drawn, all images as one test split, in the file's order."""
    return dataset if dataset.file_order is None else _as_one_split(dataset)


@remembered  # runs know their dataset by identity
def _as_one_split(dataset: Dataset) -> Dataset:
    assert dataset.file_order is not None
    whole = cleaning.concatenate(list(dataset.splits.values())).take(np.argsort(dataset.file_order))
    return replace(
        dataset,
        splits={"test": whole},
        photo_folders={"test": tuple(dict.fromkeys(chain.from_iterable(dataset.photo_folders.values())))},
        notes=tuple(note for note in dataset.notes if note not in dataset.split_notes),
        file_order=None,
        split_notes=(),
    )


def validation_size(pool: int, source: Path, choices: Choices) -> int:
    """As the user says; else the benchmark's 5,000, or a tenth of a pool too small for that."""
    if choices.validation_images is None:
        return min(STANDARD_VALIDATION_IMAGES, pool // 10)
    if not 0 <= choices.validation_images < max(pool, 1):
        raise InputError(
            f"{source} has {pool:,} training images, so {choices.validation_images:,} cannot be set "
            "aside. Ask for fewer."
        )
    return choices.validation_images


def _lots(names: Sequence[str] | np.ndarray) -> np.ndarray:
    """A fixed draw from [0, 1) for each name, so that the order of a file moves no image to another split."""
    checksums = np.array([zlib.crc32(name.encode()) for name in names], np.uint32)
    return (checksums * np.uint32(2654435761)) / 2**32


def _splits(found: Annotations, notes: Notes) -> np.ndarray:
    splits = np.broadcast_to(found.splits, len(found.file_names)).astype("U8")
    if (splits == UNSPLIT).any():
        notes.say(
            "The file has no splits. For training on it, a seeded fifth of its images is the test split. "
            "Anything else is scored on all of them."
        )
        lots = _lots([stem(inside_folder(name)) for name in found.file_names])
        return np.where(lots >= 0.8, "test", "train")
    return splits


def _carve_validation(
    splits: np.ndarray, image_ids: np.ndarray, source: Path, choices: Choices, notes: Notes
) -> None:
    if own := (splits == "val").sum():
        if choices.validation_images not in (None, own):
            raise InputError(
                f"{source} has a validation split of its own, so none can be set aside. Leave out the "
                "number of validation images."
            )
        return
    pool = np.flatnonzero(splits == "train")
    drawn = pool[np.argsort(_lots(image_ids[pool]))[: validation_size(len(pool), source, choices)]]
    splits[drawn] = "val"
    notes.count("Training images set aside, by a seeded draw, as the validation split", len(drawn))


def _is_standard(splits: dict[str, Scenes]) -> bool:
    counts = {split: len(scenes) for split, scenes in splits.items()}
    return counts == _STANDARD_COUNTS and len(splits["test"].pairs) == _STANDARD_TEST_TRIPLETS
