"""Predictions by path or by name: opening, storing and removing them."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sgg_core.catalog import kept_datasets, uploads
from sgg_core.catalog.datasets import is_name, open_dataset, photo_folder
from sgg_core.catalog.members import FIT, Member, family_of, member_of, store, stored_folder
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError
from sgg_core.formats.predictions.checking import FITTING_SPLITS, NOTHING_STATED, SCORED_SPLITS, Stated
from sgg_core.formats.predictions.pairing import NoGroundTruth
from sgg_core.formats.table import prediction_sources
from sgg_core.workspace import folders, open_files, records
from sgg_core.workspace.shelves import RUNS

_PHOTOS = "photos"  # in a stored run without ground truth: those that were uploaded with it


@dataclass(frozen=True)
class Import:
    """What a run was imported with."""

    dataset: str | None = None
    stated: Stated = NOTHING_STATED
    subset: bool = False
    annotated: bool = True
    photo_folders: tuple[str, ...] = ()  # of a run without ground truth


@uploads.by_given_names()
def open_predictions(
    source: str | Path,
    dataset: Dataset | None = None,
    stated: Stated = NOTHING_STATED,
    alpha: int | None = None,
    splits: tuple[str, ...] | None = SCORED_SPLITS,
) -> Predictions:
    """A file, a stored run's name, or a folder of plain files that differ in α (by default, the lowest).

    `splits` are as `check` takes them. A file is read once and then mapped from the cache. An unchanged source
    gives the very same object.
    """
    member, imported = member_of(source, alpha), stored_import(source)
    photos = _beside(member.path)
    if folder := stored_folder(source):
        dataset, photos = (
            dataset or stored_dataset(str(source)),
            (folder / _PHOTOS, *map(Path, imported.photo_folders)),
        )
    how = dataset, stated.over(imported.stated), splits, photos
    return open_files.shared("predictions", (member, how, folders.home()), lambda: member.checked(*how))


def has_ground_truth(source: str | Path, dataset: Dataset | None = None) -> bool:
    """Whether the predictions can be scored: on their own ground truth, or on the dataset's."""
    if stored_folder(source) and dataset is None:
        return stored_import(source).annotated
    try:
        open_predictions(source, dataset)
    except NoGroundTruth:
        return False
    except InputError:  # whoever scores them will be told, and may know what mends it, such as the mode
        pass
    return True


@uploads.by_given_names()
def prediction_alphas(source: str | Path) -> list[int]:
    """Empty if the run has no α."""
    return sorted(alpha for alpha in family_of(source) if alpha is not None)


@uploads.by_given_names()
def run_files(source: str | Path) -> list[Path]:
    """The user's own files that a source is read from."""
    if stored_folder(source):
        return []
    if uploads.is_zip(path := folders.expanded(source)):
        return [path]
    return [file for member in family_of(source).values() for file in prediction_sources(member)]


def run_names() -> list[str]:
    """The stored runs that can be scored."""
    return [name for name, each in _imports() if each.annotated]


def unannotated_names() -> list[str]:
    return [name for name, each in _imports() if not each.annotated]


def stored_fit(source: str | Path) -> str | None:
    """The source of the predictions to fit on, if this is a stored run that was imported with some."""
    folder = stored_folder(source)
    return f"{source}/{FIT}" if folder and (folder / FIT).is_dir() else None


def stored_dataset(name: str) -> Dataset | None:
    """A stored run's dataset, as it was when the run was imported."""
    run, source = RUNS.path(name.partition("/")[0]), stored_import(name).dataset
    try:
        return kept_datasets.kept(run, source) if source else None
    except InputError as error:
        if member_of(name).read().scenes is None:
            raise InputError(
                f"The run {name} needs its dataset. {error} Add the dataset again, or name another (--data)."
            ) from error
        return None


def runs_on(dataset: str) -> list[str]:
    """The stored runs that were imported with the dataset of that name."""
    return [name for name, each in _imports() if each.dataset == dataset]


@uploads.by_given_names()
def add_run(
    path: Path,
    name: str,
    data: str | None = None,
    fit: Path | None = None,
    stated: Stated = NOTHING_STATED,
    subset: bool = False,
    photos: Path | None = None,
) -> None:
    """Keep predictions under a name, if they fit the dataset. The user's files are no longer needed."""
    dataset = open_dataset(data) if data else None
    if data and not is_name(data):
        data = str(folders.expanded(data).absolute())
    imported = Import(data, stated, subset)
    with RUNS.adding(name) as stage:
        members = store(path, stage, name)
        try:
            for member in members:
                member.checked(dataset, stated)
        except NoGroundTruth:
            if fit:
                raise
            places = _keep_photos(members[0], dataset, next(iter(family_of(path).values())), photos, stage)
            imported = replace(imported, annotated=False, photo_folders=places)
        for member in store(fit, stage / FIT, f"{name}/{FIT}") if fit else ():
            member.checked(dataset, stated, FITTING_SPLITS)
        if dataset:
            kept_datasets.keep(dataset, stage)
        records.save(imported, stage)


def remove_run(name: str) -> None:
    """Only the workspace's copy goes."""
    RUNS.remove(name)


def _keep_photos(
    member: Member, dataset: Dataset | None, file: Path, given: Path | None, stage: Path
) -> tuple[str, ...]:
    """The folders in which the photos stay. Those of an upload or a .zip are copied into the run."""
    places = (*([photo_folder(given)] if given else ()), *_beside(file.absolute()))
    passing = tuple(filter(uploads.is_temporary, places))
    found = member.checked(dataset, NOTHING_STATED, None, passing)
    for image, name in enumerate(found.file_names.tolist() if passing else ()):
        if (photo := found.photo(image)) and uploads.is_temporary(photo):
            copy = (stage / _PHOTOS / name).with_name(photo.name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, copy)
    return tuple(str(place) for place in places if place not in passing)


def _beside(file: Path) -> tuple[Path, ...]:
    return tuple(file.parent / name for name in ("", "images", "photos"))


def stored_import(source: str | Path) -> Import:
    """What a stored run was imported with. For a path, nothing."""
    if not stored_folder(source):
        return Import()
    return records.load(Import, RUNS.path(str(source).partition("/")[0]))


def _imports() -> Iterator[tuple[str, Import]]:
    for name in RUNS.names():
        try:
            yield name, stored_import(name)
        except InputError:  # a damaged run says so when it is opened
            yield name, Import()
