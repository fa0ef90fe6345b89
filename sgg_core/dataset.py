"""A named set of splits, and where their photos are."""

from dataclasses import dataclass, field
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.scenes import Scenes
from sgg_core.vocabulary import Vocabulary

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    splits: dict[str, Scenes]  # some of SPLITS; every image in them has a relation
    photo_folders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by split; absolute
    notes: tuple[str, ...] = ()  # what reading dropped, clipped or assumed, with counts
    simulated: bool = False
    standard: bool = False  # VG150 as the papers split it, so figures compare with published ones

    @property
    def vocabulary(self) -> Vocabulary:
        return next(iter(self.splits.values())).vocabulary

    def split(self, name: str) -> Scenes:
        if name not in self.splits:
            raise InputError(f"{self.name} has no {name} split; it has {', '.join(self.splits)}.")
        return self.splits[name]

    def photo(self, split: str, file_name: str) -> Path | None:
        """The photo on disk, if there is one."""
        paths = (Path(folder, file_name) for folder in self.photo_folders.get(split, ()))
        return next((path for path in paths if path.is_file()), None)
