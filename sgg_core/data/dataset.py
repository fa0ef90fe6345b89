"""A named set of splits, and where their photos are."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os.path import isfile, join
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.support.memo import remembered

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    splits: dict[str, Scenes]  # some of SPLITS; every image in them has a relation
    photo_folders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by split; absolute
    notes: tuple[str, ...] = ()  # what reading dropped, clipped or assumed, with counts
    standard: bool = False  # VG150 as the papers split it, so metrics compare with published ones
    # Where the file had no splits and these were drawn: the place in the file of each of their images.
    file_order: np.ndarray | None = None
    split_notes: tuple[str, ...] = ()  # those of the notes that are about its splits
    sizes_assumed: bool = False  # some images have no size, and are taken to end where their boxes end
    has_masks: bool = False  # it is annotated with masks, though their files may be absent
    mask_folder: str | None = None  # where a stored dataset keeps its own copies of those
    background: str | None = None  # its first predicate, where that was taken for a model's background

    @property
    def vocabulary(self) -> Vocabulary:
        return next(iter(self.splits.values())).vocabulary

    @property
    def simulated(self) -> bool:
        return any(scenes.simulated for scenes in self.splits.values())

    def split(self, name: str) -> Scenes:
        if name not in self.splits:
            raise InputError(f"{self.name} has no {name} split; it has {', '.join(self.splits)}.")
        return self.splits[name]

    def facts(self, split: str) -> dict[str, Any]:
        """The fields of `Provenance` that follow from being scored on one of its splits."""
        facts = {"dataset": self.name, "split": split, "images_in_split": len(self.split(split))}
        return facts | {"standard_split": self.standard and split == "test", "has_masks": self.has_masks}

    def photo(self, split: str, file_name: str) -> Path | None:
        """The photo on disk, if there is one."""
        path = _find(self.photo_folders.get(split, ()), file_name)
        return Path(path) if path else None

    def mask_file(self, split: str, file_name: str) -> Path | None:
        """A panoptic PNG on disk. These lie with the photos."""
        path = _find((*filter(None, [self.mask_folder]), *self.photo_folders.get(split, ())), file_name)
        return Path(path) if path else None

    def mask_files(self, split: str) -> Iterator[tuple[str, Path]]:
        """Those of a split that are on disk, by their names."""
        names = self.splits[split].mask_files
        for name in () if names is None else names.tolist():
            if path := self.mask_file(split, name):
                yield name, path

    @property
    def has_mask_files(self) -> bool:
        return any(any(self.mask_files(split)) for split in reversed(self.splits))

    def photographed(self, split: str, scenes: Scenes) -> Scenes:
        return scenes.keep(self.has_photo(split, scenes))

    def has_photo(self, split: str, scenes: Scenes) -> np.ndarray:
        """(images,) bool, for some images of a split. The disk is asked again only when a folder changes."""
        folders = self.photo_folders.get(split, ())
        places = (Path(folder, below) for folder in folders for below in _subfolders(scenes))
        return _on_disk(scenes, folders, tuple(map(_last_changed, places)))


def _find(folders: tuple[str, ...], file_name: str) -> str | None:
    """By os.path, which is quicker than pathlib, and does not raise for a name that no file can have."""
    for folder in folders:
        if isfile(path := join(folder, file_name)):  # noqa: PTH113, PTH118
            return path
    return None


def _last_changed(folder: Path) -> int | None:
    try:
        return folder.stat().st_mtime_ns
    except (OSError, ValueError):
        return None


@remembered
def _subfolders(scenes: Scenes) -> frozenset[str]:
    return frozenset(name.rpartition("/")[0] for name in scenes.file_names.tolist())


@remembered
def _on_disk(scenes: Scenes, folders: tuple[str, ...], _changed: tuple[int | None, ...]) -> np.ndarray:
    return np.array([bool(_find(folders, name)) for name in scenes.file_names.tolist()], bool)
