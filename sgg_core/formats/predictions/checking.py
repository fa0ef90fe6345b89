"""The one check. Whatever a reader or a model gives goes through it, with what the user states about it.

It may refuse predictions, and name the option that would fit. It never picks a reading by how well it scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from sgg_core.data.boxes import BOX_FORMATS, FRAMES, BoxFormat, Frame
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scores import MODES, Mode
from sgg_core.errors import InputError, option
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.formats.names import inside_folder
from sgg_core.formats.predictions import (
    alignment,
    box_conventions,
    naming,
    numbered_lists,
    pairing,
    true_masks,
)
from sgg_core.formats.predictions.score_cache import ScoreCache

SCORED_SPLITS = ("test", "val")  # in the order in which they are preferred
FITTING_SPLITS = ("val", "train")


@dataclass(frozen=True)
class Stated:
    """What the user says about a file. It comes before what the file says."""

    mode: Mode | None = None
    boxes: BoxFormat | None = None
    frame: Frame | None = None

    def __post_init__(self) -> None:
        for (name, value), choices in zip(vars(self).items(), (MODES, BOX_FORMATS, FRAMES)):
            if value not in (None, *choices):
                raise InputError(f"The {name} must be one of {', '.join(choices)}, not {value!r}.")

    def over(self, earlier: "Stated") -> "Stated":
        return Stated(self.mode or earlier.mode, self.boxes or earlier.boxes, self.frame or earlier.frame)


NOTHING_STATED = Stated()


def check(
    found: Predictions,
    source: str,
    dataset: Dataset | None = None,
    stated: Stated = NOTHING_STATED,
    splits: Sequence[str] | None = SCORED_SPLITS,
    score_cache: ScoreCache | None = None,
    protocol: Protocol = BENCHMARK,
) -> Predictions:
    """Predictions that can be scored: on their own ground truth, or else on one of the dataset's `splits`.

    With `splits` None, they are only to be drawn or exported, so all their images stay and need no ground truth.
    """
    score_cache, found = score_cache or ScoreCache(), found.stating(mode=stated.mode or found.provenance.mode)
    found = numbered_lists.named(found, dataset)
    if protocol.match not in (None, "masks"):
        found = true_masks.without_masks(found)
    score_cache.masks = found.scores.objects.masks
    if splits is None:
        return _unscored(found, source, dataset, stated, score_cache, protocol)
    dataset = dataset and naming.without_background(pairing.as_scored(dataset, found), found)
    found = replace(found, dataset=dataset)
    if found.scenes is not None:
        found = pairing.with_own_ground_truth(
            naming.named(found, dataset, source, score_cache, protocol), source, score_cache
        )
    elif dataset is None:
        raise pairing.NoGroundTruth(
            f"{source} holds no ground truth, which metrics need. Name the dataset that it predicts "
            f"({option('data')}). Without one, it can still be imported, drawn and exported."
        )
    else:
        found, split, named = pairing.in_order_of_split(found, dataset, splits, source, score_cache)
        found = naming.named(found, dataset, source, score_cache, protocol)
        found = pairing.on_whole_split(found, split.relabelled(found.vocabulary), named)
    found = true_masks.with_true_masks(found, protocol.match, source)
    return against_ground_truth(found, source, stated, score_cache, protocol.match == "names")


def against_ground_truth(
    found: Predictions, source: str, stated: Stated, score_cache: ScoreCache, by_names: bool = False
) -> Predictions:
    """The part of the check that is left once the images and the names are those of the ground truth."""
    true_masks.check_sizes(found, source)
    convert = box_conventions.in_true_pixels_or_none if by_names else box_conventions.in_true_pixels
    found = convert(found, stated.boxes, stated.frame, source)
    return alignment.aligned(found, source, score_cache, by_names)


def _unscored(
    found: Predictions,
    source: str,
    dataset: Dataset | None,
    stated: Stated,
    score_cache: ScoreCache,
    protocol: Protocol,
) -> Predictions:
    """A dataset lends its names to a file that has none, and the sizes and photos of the images that it has."""
    dataset = dataset and naming.without_background(undivided(dataset), found)
    has_names = found.vocabulary.predicates or not found.provenance.has_probabilities
    found = naming.named(found, None if has_names else dataset, source, score_cache, protocol)
    found = box_conventions.as_stated(found, stated.boxes, stated.frame)
    splits = list(reversed(dataset.splits.values())) if dataset else []  # the test split first

    names = found.file_names
    if not len(names):
        numbers = np.array([f"image {number}" for number in range(1, len(found) + 1)])
        names = next((scenes.file_names for scenes in splits if len(scenes) == len(found)), numbers)
    if found.scenes is not None:
        found = box_conventions.scaled(found, found.scenes.sizes)
    sizes = np.full((len(found), 2), np.nan, np.float32) if found.sizes is None else found.sizes
    for scenes in splits if not (found.resized or found.frame) else ():
        positions = pairing.positions_of(names, scenes)[:, None]
        sizes = np.where(np.isnan(sizes) & (positions >= 0), scenes.sizes[positions[:, 0]], sizes)
    folders = chain(found.photo_folders, *(dataset.photo_folders.values() if dataset else ()))
    return replace(
        found,
        file_names=np.array([inside_folder(name) for name in names.tolist()]),
        sizes=None if np.isnan(sizes).all() else sizes,
        photo_folders=tuple(dict.fromkeys(folders)),
    )
