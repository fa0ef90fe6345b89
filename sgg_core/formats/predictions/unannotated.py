"""A prediction file by itself, for what needs no ground truth: drawing, browsing and exporting."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import UnannotatedPredictions
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.formats.names import inside_folder, stem
from sgg_core.formats.predictions import naming
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.merging import merged
from sgg_core.formats.predictions.pairing import positions_of
from sgg_core.formats.predictions.raw import RawPredictions

_STATED = ("split", "alpha", "alpha_source", "populations")


def unannotated(
    found: RawPredictions, copies: Copies, source: str, dataset: Dataset | None, photo_folders: Sequence[Path]
) -> UnannotatedPredictions:
    """A dataset lends its names to a file that has none, and the sizes and photos of the images that it has."""
    dataset = dataset and naming.without_background(undivided(dataset), found)
    has_names = found.vocabulary is not None or not found.has_probabilities
    namer = None if has_names else dataset
    found = naming.with_list_names(found, namer, source, copies)
    readings = naming.readings(found, namer, source)
    own = naming.most_familiar(found.truth, readings, namer, source) if found.truth else readings[0]
    splits = list(reversed(dataset.splits.values())) if dataset else []  # the test split first

    names = found.truth.file_names if found.truth else found.file_names
    if names is None:
        names = next((scenes.file_names for scenes in splits if len(scenes) == len(found.scores)), None)
    if names is None:
        names = np.array([f"image {number}" for number in range(1, len(found.scores) + 1)])
    sizes = np.full((len(names), 2), np.nan, np.float32)
    for stated in (found.sizes, found.truth.sizes if found.truth else None):
        sizes = sizes if stated is None else np.where(np.isnan(sizes), stated, sizes)
    for scenes in splits if found.resized is None else ():
        positions = positions_of(names, scenes)[:, None]
        sizes = np.where(np.isnan(sizes) & (positions >= 0), scenes.sizes[positions[:, 0]], sizes)

    file_names = [inside_folder(name) for name in names.tolist()]
    folders = chain(map(str, photo_folders), *(dataset.photo_folders.values() if dataset else ()))
    return UnannotatedPredictions(
        source,
        own,
        np.array(file_names),
        np.array(list(map(stem, file_names))),
        replace(merged(found.scores, copies), mode="sgdet"),
        sizes,
        found.resized,
        tuple(dict.fromkeys(folders)),
        found.notes,
        found.simulated,
        found.has_probabilities,
        found.ranked,
        {name: value for name in _STATED if (value := getattr(found, name)) is not None},
    )
