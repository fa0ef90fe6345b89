"""Which image of which split each image of some predictions is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.identity import locate, stem
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import find
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.formats.names import inside_folder
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.score_cache import ScoreCache, rearranged
from sgg_core.support import ragged


class NoGroundTruth(InputError):
    """The predictions cannot be scored, though they can be drawn and exported."""


def as_scored(dataset: Dataset, found: Predictions) -> Dataset:
    """Splits that were only drawn count for a file that predicts exactly one of them, and for no other."""
    if dataset.file_order is None:
        return dataset
    for scenes in dataset.splits.values():
        if len(scenes) == len(found) and (
            found.scenes.among(scenes.keys).all()
            if found.scenes
            else (positions_of(found.file_names, scenes) >= 0).all()
        ):
            return undivided(dataset) if len(dataset.splits) == 1 else dataset
    return undivided(dataset)


def with_own_ground_truth(found: Predictions, source: str, score_cache: ScoreCache) -> Predictions:
    """Its images that have a relation, and what a dataset tells of them."""
    assert found.scenes is not None
    related, notes = np.diff(found.scenes.pairs.offsets) > 0, Notes()
    if not related.any():
        raise NoGroundTruth(
            f"{source} has no image with a true relation, so there is nothing to score. Test the model on "
            "annotated images, or only draw these predictions."
        )
    notes.count("Images left out for having no relation", ~related)
    found = _taken(found, np.flatnonzero(related), score_cache)
    scenes, dataset = found.scenes, found.dataset
    if scenes is None or dataset is None:
        return found.noting(*notes.sentences())

    places = {name: locate(scenes.keys, split.keys) for name, split in dataset.splits.items()}
    if dataset.simulated and not any((each >= 0).any() for each in places.values()):
        raise InputError(
            f"{source} does not predict the simulated scenes of {dataset.name}, so it cannot take their "
            "training counts. Name its own dataset, or none."
        )
    split = next((name for name in reversed(SPLITS) if name in places and (places[name] >= 0).all()), None)
    if split is None:
        notes.count(
            "Images of the file that are in the dataset's val split", places.get("val", np.array(-1)) >= 0
        )
        found = found.stating(dataset=dataset.name, own_ground_truth=True, images_in_split=None)
        return found.noting(*notes.sentences())
    theirs = dataset.splits[split].take(places[split]).relabelled(found.vocabulary)
    are_distinct = len(set(places[split])) == len(scenes)
    if are_distinct:  # the dataset's names then serve exports and photos
        scenes = replace(scenes, image_ids=theirs.image_ids, file_names=theirs.file_names)
        if np.array_equal(scenes.objects.xyxy, theirs.objects.xyxy):  # the same objects have the same masks
            scenes = replace(scenes, mask_files=theirs.mask_files, segment_ids=theirs.segment_ids)
        found = replace(found, scenes=scenes, file_names=theirs.file_names)
    is_the_same = are_distinct and np.array_equal(_triplets(scenes), _triplets(theirs))
    return found.stating(**dataset.facts(split), own_ground_truth=not is_the_same).noting(*notes.sentences())


def _triplets(scenes: Scenes) -> np.ndarray:
    """Each true triplet's image and names, whatever order its image lists them in."""
    rows = np.stack([scenes.triplet_codes, scenes.triplet_images])
    return rows[:, np.lexsort(rows)]


def in_order_of_split(
    found: Predictions, dataset: Dataset, preferred: Sequence[str], source: str, score_cache: ScoreCache
) -> tuple[Predictions, Scenes, np.ndarray]:
    """The file's images that one split holds, in that split's order; the split; and which of its images they are."""
    stated, notes = found.provenance.split, Notes()
    splits = {
        name: each
        for name, each in reversed(dataset.splits.items())
        if stated not in dataset.splits or name == stated
    }
    if len(found.file_names):
        positions = _by_name(found.file_names, splits, source, dataset.name)
    else:
        positions = {_by_order(found, splits, source, dataset.name): np.arange(len(found))}

    def preference(name: str) -> tuple[bool, bool, int]:
        is_stray = not _is_mostly_named(positions[name], splits[name])
        return name not in preferred, is_stray, [*preferred, name].index(name)

    split = min(positions, key=preference)
    scenes, held = splits[split], np.flatnonzero(positions[split] >= 0)
    counts = np.bincount(positions[split][held], minlength=len(scenes))
    if counts.max() > 1:
        raise InputError(
            f"{source} lists the image {scenes.file_names[counts.argmax()]} twice. Keep one of its entries."
        )
    if not len(found.file_names):
        notes.say(
            f"The file names no images, so they are taken to be {dataset.name}'s {split} split, in order."
        )
    elsewhere = np.any([each >= 0 for each in positions.values()], axis=0) & (positions[split] < 0)
    notes.count(f"Images of the file left out because they are in another split than {split}", elsewhere)
    notes.count(
        "Images of the file left out because the dataset lacks them or has no relation for them",
        (positions[split] < 0) & ~elsewhere,
    )
    found = _taken(found, held[np.argsort(positions[split][held])], score_cache)
    found = replace(found, splits=tuple(positions)).stating(**dataset.facts(split), own_ground_truth=False)
    return found.noting(*notes.sentences()), scenes, counts > 0


def on_whole_split(found: Predictions, split: Scenes, named: np.ndarray) -> Predictions:
    """With no prediction for each image that is not `named`."""
    scores, starts = found.scores, ragged.offsets_of(named)
    objects = replace(scores.objects, offsets=scores.objects.offsets[starts])
    pairs = replace(scores.pairs, offsets=scores.pairs.offsets[starts])
    sizes = np.full(split.sizes.shape, np.nan, np.float32)
    sizes[named] = np.nan if found.sizes is None else found.sizes
    return replace(
        found,
        scores=replace(scores, objects=objects, pairs=pairs),
        file_names=split.file_names,
        scenes=split,
        left_out=None if named.all() else ~named,
        sizes=sizes,
    )


def positions_of(file_names: np.ndarray, scenes: Scenes) -> np.ndarray:
    """Each name's position in the scenes, or -1: by file name, by id, or by a stem that one photo has."""
    tidied = [inside_folder(name) for name in file_names.tolist()]
    stems = np.array([stem(name) for name in scenes.file_names.tolist()])
    _, owner, counts = np.unique(stems, return_inverse=True, return_counts=True)
    by_stem = find(np.array([stem(name) for name in tidied], str), stems)
    by_stem[counts[owner[by_stem]] > 1] = -1
    by_id, by_name = find(file_names, scenes.image_ids), find(np.array(tidied, str), scenes.file_names)
    return np.select([by_name >= 0, by_id >= 0], [by_name, by_id], by_stem)


def _taken(found: Predictions, images: np.ndarray, score_cache: ScoreCache) -> Predictions:
    if np.array_equal(images, np.arange(len(found))):
        return found
    return found.take(images, rearranged(found.scores, score_cache, images))


def _by_order(found: Predictions, splits: dict[str, Scenes], source: str, dataset: str) -> str:
    same_length = [name for name, scenes in splits.items() if len(scenes) == len(found)]
    if not same_length:
        lengths = ", ".join(f"{len(scenes):,} {name}" for name, scenes in splits.items())
        raise InputError(
            f"{source} has {len(found):,} images and names none, so it must follow one split "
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


def _by_name(
    names: np.ndarray, splits: dict[str, Scenes], source: str, dataset: str
) -> dict[str, np.ndarray]:
    """For each split that the names are of, their positions in it."""
    positions = {split: positions_of(names, scenes) for split, scenes in splits.items()}
    if not any((each >= 0).any() for each in positions.values()):
        positions |= {
            split: find(names, its.own_ids) for split, its in splits.items() if its.own_ids is not None
        }
    holders = np.sum([each >= 0 for each in positions.values()], axis=0)
    mostly = [split for split in splits if _is_mostly_named(positions[split], splits[split])]
    if not mostly and 2 * np.count_nonzero(holders) < len(names):
        raise (InputError if holders.any() else NoGroundTruth)(
            f"{source} does not fit {dataset}: only {np.count_nonzero(holders):,} of its {len(names):,} images are "
            f"in its {' or '.join(splits)} split ({names[holders.argmin()]} is not). "
            "Name the dataset that holds these images, under the same file names."
        )
    if sum((positions[split] >= 0).sum() for split in mostly) <= len(names):
        return {
            split: each
            for split, each in positions.items()
            if split in mostly or (each[holders == 1] >= 0).any()
        }
    # The splits reuse names for different photos.
    folders = set(str(names[0]).replace("\\", "/").split("/")[:-1])
    whole = [split for split in mostly if (positions[split] >= 0).sum() == len(splits[split]) == len(names)]
    if len(told := [split for split in mostly if split in folders] or whole) == 1:
        return {told[0]: positions[told[0]]}
    raise InputError(
        f"{source} is ambiguous: {dataset} has images of those names in {' and '.join(mostly)}. "
        f"Put the split before each name, as in {mostly[0]}/{names[0]}."
    )


def _is_mostly_named(positions: np.ndarray, split: Scenes) -> bool:
    """Whether the file and the split share half of the smaller one."""
    return bool(2 * (positions >= 0).sum() >= min(len(positions), len(split)))
