"""Datasets by path or by name: opening, storing and removing them."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core.catalog import uploads, vg150
from sgg_core.data.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.formats.datasets.assembly import assemble
from sgg_core.formats.notes import Notes
from sgg_core.formats.table import dataset_sources, read_dataset
from sgg_core.formats.writers import datasets as writers
from sgg_core.support.progress import track
from sgg_core.workspace import cache, folders, open_files, records
from sgg_core.workspace.shelves import DATASETS

SIMULATED = "simulated"
_PHOTOS = "photos"  # in a stored dataset: those that were uploaded with it, or downloaded for it
_LINKED_PHOTOS = "photo-folder.txt"  # and where the user keeps others
_MASKS = "masks"


@uploads.by_given_names()
def open_dataset(source: str | Path, choices: Choices | None = None) -> Dataset:
    """A dataset's splits. A file is parsed once, and an unchanged source gives the very same object.

    Args:
        source: A path in any format, the name of a stored dataset, "vg150", "simulated", or "simulated:N" for
            N images. A name comes before a path that is spelt alike.
        choices: Which classes to keep, how many validation images to draw, and where the photos are. Only a
            path takes them.

    Raises:
        InputError: If there is no such dataset, its files are damaged or in no known format, or a name is
            given with choices.

    >>> dataset = open_dataset("simulated:50")
    >>> {name: len(scenes) for name, scenes in dataset.splits.items()}
    {'train': 35, 'val': 5, 'test': 10}
    """
    if isinstance(source, str) and is_name(source):
        if choices not in (None, Choices()):
            raise InputError(
                f"{source} has been read already. To choose its classes or splits, give the path of its files."
            )
        return _simulated(source) if is_simulated(source) else _stored(DATASETS.folder / source)
    if source == vg150.NAME and not Path(source).exists():
        raise InputError("VG150 is not downloaded yet. Run: sgg-lens data get vg150")
    return _parsed(uploads.unzipped(_located(source)), choices or Choices())


def dataset_files(source: str | Path) -> list[Path]:
    """The user's own files that a source is read from."""
    if isinstance(source, str) and is_name(source):
        return []
    path = _located(source)
    return [path] if uploads.is_zip(path) else dataset_sources(path)


def dataset_names() -> list[str]:
    """Those ready to open, the default first."""
    stored = DATASETS.names()
    return sorted([SIMULATED, *stored], key=lambda name: (name != vg150.NAME, name != SIMULATED))


def fetch_photo(dataset: Dataset, split: str, file_name: str, may_download: bool = True) -> Path | None:
    """For browsing only: `Dataset.photo` never sees what this downloads, so no metric depends on it."""
    if photo := dataset.photo(split, file_name):
        return photo
    downloaded = str(DATASETS.folder / vg150.NAME / _PHOTOS) in dataset.photo_folders.get(split, ())
    return vg150.browsed_photo(file_name, may_download) if downloaded else None


@uploads.by_given_names()
def add_dataset(path: Path, name: str, choices: Choices | None = None, copy_photos: bool = False) -> Dataset:
    """Keep the annotations and masks under a name. Photos stay where they are, unless their folder will not last."""
    if name.casefold() == vg150.NAME or is_simulated(name.casefold()):
        raise InputError(f"The name {name!r} is taken by a dataset that comes with SGG Lens. Choose another.")
    choices = choices or Choices()
    with DATASETS.adding(name) as stage:
        if choices.photos:
            _link_photos(stage, Path(choices.photos))
        dataset = _read(uploads.unzipped(_located(path)), choices)
        copy_photos = copy_photos or uploads.is_zip(_located(path))
        dataset = with_own_masks(dataset, dataset.splits, stage)
        records.save(_with_own_photos(dataset, stage) if copy_photos else dataset, stage)
    return open_dataset(name)


def link_photos(name: str, folder: Path) -> None:
    """Have a stored dataset look for its photos in a folder of the user's."""
    _link_photos(DATASETS.path(name), folder)


def get_vg150() -> Dataset:
    """Download and store standard VG150, unless it is there."""
    with folders.locked(cache.root() / vg150.NAME):
        if vg150.NAME not in DATASETS.names():
            DATASETS.check_free(vg150.NAME)  # before the long download
            files = vg150.download_annotations()
            with DATASETS.adding(vg150.NAME) as stage:
                dataset = _read(files, Choices())
                records.save(replace(dataset, photo_folders=dict.fromkeys(dataset.splits, (_PHOTOS,))), stage)
                vg150.keep_photo_addresses(files, stage)
            folders.discard(files)
    return open_dataset(vg150.NAME)


def get_vg150_photos(count: int, split: str = "test") -> list[str]:
    """Download the first `count` of a seeded order of the split. Returns those that the host lacks."""
    dataset = open_dataset(vg150.NAME)
    names = np.random.RandomState(0).permutation(dataset.split(split).file_names)[:count].tolist()
    absent = [name for name in names if not dataset.photo(split, name)]
    return vg150.download_photos(absent, DATASETS.path(vg150.NAME) / _PHOTOS)


def is_name(source: str) -> bool:
    """A name comes before a path that is spelt alike."""
    return source in DATASETS.names() or is_simulated(source)


def is_simulated(source: str) -> bool:
    return source.partition(":")[0] == SIMULATED


def _simulated(source: str) -> Dataset:
    from sgg_core.simulation import simulated_dataset

    if source == SIMULATED:
        return simulated_dataset()
    images = source.partition(":")[2]
    if not (images.isascii() and images.isdigit() and len(images) < 20):
        raise InputError(f"{source} needs a number of images, as in {SIMULATED}:50000.")
    return simulated_dataset(int(images))


def _located(source: str | Path) -> Path:
    path = folders.expanded(source)
    if not str(source) or not path.exists():
        names = ", ".join(dataset_names())
        raise InputError(
            f"There is no dataset at {source}, and none is stored under that name. Check the path, or "
            f"name one of these: {names}."
        )
    # A linked file's companions lie beside the link.
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def _parsed(path: Path, choices: Choices) -> Dataset:
    if choices.photos:
        choices = replace(choices, photos=str(photo_folder(Path(choices.photos))))
    source = str(path), choices
    key = source, tuple(map(cache.stamp, dataset_files(path)))

    def parse() -> Dataset:
        return _also_in(cache.cached(Dataset, key, lambda _: _read(path, choices), source), choices.photos)

    return open_files.shared("dataset", (key, folders.home()), parse)


def _read(path: Path, choices: Choices) -> Dataset:
    notes = Notes()
    return assemble(read_dataset(path, choices, notes), path, choices, notes)


def _stored(folder: Path) -> Dataset:
    link = folder / _LINKED_PHOTOS
    linked = os.fsdecode(link.read_bytes()) if link.is_file() else None

    def load() -> Dataset:
        dataset = load_dataset(folder)
        absolute = {
            split: tuple(str(folder / path) for path in paths)
            for split, paths in dataset.photo_folders.items()
        }
        return _also_in(replace(dataset, name=folder.name, photo_folders=absolute), linked)

    return open_files.shared("dataset", (folder, cache.stamp(folder / "record.json"), linked), load)


def load_dataset(folder: Path) -> Dataset:
    dataset = records.load(Dataset, folder)
    return replace(dataset, mask_folder=dataset.mask_folder and str(folder / dataset.mask_folder))


def with_own_masks(dataset: Dataset, splits: Iterable[str], stage: Path) -> Dataset:
    """Masks are annotations, so what is stored has copies of their files."""
    files = dict(file for split in splits for file in dataset.mask_files(split))
    for name in track(list(files), "Copying masks"):
        (stage / _MASKS / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files[name], stage / _MASKS / name)
    return replace(dataset, mask_folder=_MASKS if files else None)


def _link_photos(stored: Path, folder: Path) -> None:
    folders.write_file(stored / _LINKED_PHOTOS, bytes(photo_folder(folder)))


def photo_folder(folder: Path) -> Path:
    if not folders.expanded(folder).is_dir():
        raise InputError(f"There is no folder of photos at {folder}. Check the path.")
    return folders.expanded(folder).resolve()


def _also_in(dataset: Dataset, folder: str | None) -> Dataset:
    """With photos also sought in a folder, in its subfolder for the split, and in Visual Genome's two."""
    if not folder:
        return dataset

    def places(split: str) -> tuple[str, ...]:
        below = [Path(folder, name) for name in (split, "VG_100K", "VG_100K_2")]
        return (*(str(path) for path in below if path.is_dir()), folder, *dataset.photo_folders[split])

    return replace(dataset, photo_folders={split: places(split) for split in dataset.splits})


def _with_own_photos(dataset: Dataset, stage: Path) -> Dataset:
    for split in dataset.splits:
        writers.copy_photos(dataset, split, stage / _PHOTOS / split)
    return replace(dataset, photo_folders={split: (f"{_PHOTOS}/{split}",) for split in dataset.splits})


def holds_photos(name: str) -> bool:
    """Whether a stored dataset has photos of its own, which go when it is removed."""
    return (DATASETS.path(name) / _PHOTOS).is_dir()
