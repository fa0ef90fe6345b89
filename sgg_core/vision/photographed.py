"""The images of a dataset whose photo is there and can be read."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.support import progress
from sgg_core.support.compiled import CORES
from sgg_core.workspace import cache

NAMED = 20  # of the damaged photos, in a note


@dataclass(frozen=True, eq=False)
class Readable:
    photos: np.ndarray  # (photos,) bool


def readable(dataset: Dataset, split: str, scenes: Scenes) -> tuple[Scenes, list[str]]:
    """Those of `scenes`, images of that split, and notes on the ones that are left out."""
    present = dataset.photographed(split, scenes)
    notes = [f"Used only where there is a photo: {len(present):,} of {len(scenes):,} images have one."]
    if not present:
        return present, notes
    paths = photo_paths(dataset, split, present)
    whole = cache.cached(Readable, tuple(map(cache.stamp, paths)), lambda _: _try_reading(paths)).photos
    if damaged := present.file_names[~whole].tolist():
        more = f" and {len(damaged) - NAMED:,} more" if len(damaged) > NAMED else ""
        count = f"{len(damaged):,} of those {len(present):,}"
        notes.append(f"Left out {count}, whose photo is damaged: {', '.join(damaged[:NAMED])}{more}.")
    return present.keep(whole), notes


def photo_paths(dataset: Dataset, split: str, scenes: Scenes) -> list[Path]:
    paths = []
    for name in scenes.file_names:
        if (path := dataset.photo(split, name)) is None:
            raise InputError(
                f"The photo {name} has gone from the {split} split of {dataset.name}. Try again."
            )
        paths.append(path)
    return paths


def _try_reading(paths: list[Path]) -> Readable:
    """Only decoding finds a file that is cut off. At the smallest size, a JPEG takes a millisecond or two."""
    from sgg_core.vision.photo import BadPhoto, read_photo

    def is_whole(path: Path) -> bool:
        try:
            return bool(read_photo(path, side=1))
        except BadPhoto:
            return False

    workers = ThreadPoolExecutor(CORES)
    try:
        verdicts = [workers.submit(is_whole, path) for path in paths]
        return Readable(
            np.array([verdict.result() for verdict in progress.track(verdicts, "Checking photos")])
        )
    finally:
        workers.shutdown(cancel_futures=True)
