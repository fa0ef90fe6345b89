"""The copy of its dataset that an imported run keeps, so that nothing done to the dataset changes the run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.uploads import is_zip
from sgg_core.data.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.workspace import cache, folders, open_files, records
from sgg_core.workspace.shelves import DATASETS

_COPY = "dataset"


def keep(dataset: Dataset, run: Path) -> None:
    """The annotations, and where the user keeps the photos. Photos in the workspace stay the dataset's own."""
    outside = {
        split: tuple(path for path in paths if not (DATASETS.holds(Path(path)) or cache.holds(Path(path))))
        for split, paths in dataset.photo_folders.items()
    }
    with folders.locked(run / _COPY):
        if not (run / _COPY).exists():
            with folders.staged(run / _COPY) as stage:
                records.save(replace(dataset, photo_folders=outside), stage)


def kept(run: Path, source: str) -> Dataset:
    """The dataset that was called `source` when the run was imported."""
    if not (run / _COPY).exists():  # a run of format 1 only names it
        dataset = open_dataset(source)
        try:
            keep(dataset, run)
        except PermissionError:
            return dataset
    original = None
    if source in DATASETS.names() or is_zip(Path(source)):
        with suppress(InputError):
            original = open_dataset(source)
    key = cache.stamp(run / _COPY), original
    return open_files.shared("dataset", key, lambda: _with_photos(run / _COPY, original))


def _with_photos(folder: Path, original: Dataset | None) -> Dataset:
    copy = records.load(Dataset, folder)
    if original and all(
        split in original.splits
        and np.array_equal(scenes.file_names, original.splits[split].file_names)
        and np.array_equal(scenes.objects.xyxy, original.splits[split].objects.xyxy)
        for split, scenes in copy.splits.items()
    ):
        return replace(copy, photo_folders=original.photo_folders)
    return copy
