"""Which image of a dataset each image of a prediction file is."""

import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import find
from sgg_core.formats.datasets.assembly import has_drawn_splits, undivided
from sgg_core.formats.names import inside_folder, stem
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.raw import NoGroundTruth, RawPredictions


def as_scored(dataset: Dataset, found: RawPredictions) -> Dataset:
    """Splits that were only drawn count for a file that predicts exactly one of them, and for no other."""
    if not has_drawn_splits(dataset):
        return dataset
    for scenes in dataset.splits.values():
        if len(scenes) == len(found.scores) and (
            found.truth.among(scenes.keys).all()
            if found.truth
            else found.file_names is None or (positions_of(found.file_names, scenes) >= 0).all()
        ):
            return undivided(dataset) if len(dataset.splits) == 1 else dataset
    return undivided(dataset)


def pair_up(
    found: RawPredictions, dataset: Dataset, source: str, notes: Notes
) -> tuple[Scenes, np.ndarray, str]:
    """The ground truth of the file's images that one split holds, their positions in the file, and that split."""
    names = [found.split] if found.split in dataset.splits else reversed(SPLITS)
    splits = {name: dataset.splits[name] for name in names if name in dataset.splits}
    if found.file_names is None:
        split = _by_order(found, splits, source, dataset.name)
        notes.say(
            f"The file names no images, so they are taken to be {dataset.name}'s {split} split, in order."
        )
        return splits[split], np.arange(len(found.scores)), split

    positions = {name: positions_of(found.file_names, scenes) for name, scenes in splits.items()}
    split = _by_name(found.file_names, positions, source, dataset)
    held = np.flatnonzero(positions[split] >= 0)
    images, counts = np.unique(positions[split][held], return_counts=True)
    if (counts > 1).any():
        raise InputError(
            f"{source} lists the image {splits[split].file_names[images[counts > 1][0]]} twice. Keep one "
            "of its entries."
        )
    elsewhere = np.any([each >= 0 for each in positions.values()], axis=0) & (positions[split] < 0)
    notes.count(f"Images of the file left out because they are in another split than {split}", elsewhere)
    notes.count(
        "Images of the file left out because the dataset lacks them or has no relation for them",
        (positions[split] < 0) & ~elsewhere,
    )
    return splits[split].take(positions[split][held]), held, split


def positions_of(file_names: np.ndarray, scenes: Scenes) -> np.ndarray:
    """Each name's position in the scenes, or -1: by file name, by id, or by a stem that one photo has."""
    tidied = [inside_folder(name) for name in file_names.tolist()]
    stems = np.array([stem(name) for name in scenes.file_names.tolist()])
    _, owner, counts = np.unique(stems, return_inverse=True, return_counts=True)
    by_stem = find(np.array([stem(name) for name in tidied]), stems)
    by_stem[counts[owner[by_stem]] > 1] = -1
    by_id, by_name = find(file_names, scenes.image_ids), find(np.array(tidied), scenes.file_names)
    return np.select([by_name >= 0, by_id >= 0], [by_name, by_id], by_stem)


def _by_order(found: RawPredictions, splits: dict[str, Scenes], source: str, dataset: str) -> str:
    same_length = [name for name, scenes in splits.items() if len(scenes) == len(found.scores)]
    if not same_length:
        lengths = ", ".join(f"{len(scenes):,} {name}" for name, scenes in splits.items())
        raise InputError(
            f"{source} has {len(found.scores):,} images and names none, so it must follow one split "
            f"in order; but {dataset} has {lengths} images with a relation. Name the dataset that it was "
            "tested on, and test on a whole split."
        )
    sizes = found.sizes
    if sizes is None or (sizes == sizes[0]).all():  # one frame for all says nothing about the order
        return same_length[0]
    for name in same_length:
        true_sizes = splits[name].sizes
        if np.allclose(sizes[:, 0] * true_sizes[:, 1], sizes[:, 1] * true_sizes[:, 0], rtol=0.05):
            return name
    raise InputError(
        f"{source} does not fit {dataset}: its images have other proportions than those of the "
        f"{same_length[0]} split, so they are other images or in another order. Name the dataset that it was tested on."
    )


def _by_name(file_names: np.ndarray, positions: dict[str, np.ndarray], source: str, dataset: Dataset) -> str:
    splits = dataset.splits
    held = {name: int((found >= 0).sum()) for name, found in positions.items()}
    fitting = [name for name in held if 2 * held[name] >= min(len(file_names), len(splits[name]))]
    if not fitting:
        best = max(held, key=held.__getitem__)
        raise (InputError if held[best] else NoGroundTruth)(
            f"{source} does not fit {dataset.name}: at most {held[best]:,} of its {len(file_names):,} images are "
            f"in one split ({file_names[positions[best].argmin()]} is not in the {best} split). "
            "Name the dataset that holds these images, under the same file names."
        )
    if sum(held[name] for name in fitting) <= len(file_names):
        return "test" if "test" in fitting else max(fitting, key=held.__getitem__)
    # The splits reuse names for different photos.
    folders = set(str(file_names[0]).replace("\\", "/").split("/")[:-1])
    whole = [name for name in fitting if held[name] == len(splits[name]) == len(file_names)]
    if len(told := [name for name in fitting if name in folders] or whole) == 1:
        return told[0]
    raise InputError(
        f"{source} is ambiguous: {dataset.name} has images of those names in {' and '.join(fitting)}. "
        f"Put the split before each name, as in {fitting[0]}/{file_names[0]}."
    )
