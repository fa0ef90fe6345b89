"""Predictions by path or by name: opening, storing and removing them. A source has one file for each α."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.catalog import uploads
from sgg_core.catalog.datasets import is_name, load_dataset, open_dataset, photo_folder, with_own_masks
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import BENCHMARK, Match, Protocol
from sgg_core.errors import InputError, option
from sgg_core.formats.predictions import openpsg, plain, sgb_custom, sgb_results, sgbench
from sgg_core.formats.predictions.checking import FITTING_SPLITS, NOTHING_STATED, SCORED_SPLITS, Stated, check
from sgg_core.formats.predictions.pairing import NoGroundTruth
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.formats.table import folder_stamp, prediction_family, prediction_sources, read_predictions
from sgg_core.workspace import cache, folders, open_files, records
from sgg_core.workspace.shelves import DATASETS, RUNS

# The folders of a stored run, beside one for each α:
_FIT = "fit"  # the predictions to fit on, which are opened as NAME/fit
_PHOTOS = "photos"  # those that were uploaded with a run without ground truth
_DATASET = "dataset"  # a copy, so that nothing done to the dataset changes the run


@dataclass(frozen=True)
class Import:
    """What a run was imported with."""

    dataset: str | None = None
    stated: Stated = NOTHING_STATED
    subset: bool = False
    annotated: bool = True
    photo_folders: tuple[str, ...] = ()  # of a run without ground truth
    match: Match | None = None

    def counting(self, protocol: Protocol) -> Protocol:
        """The protocol, with these choices where it makes none."""
        return Protocol.of(protocol, match=None if protocol.match else self.match, subset=self.subset)


@dataclass(frozen=True)
class _PredictionFile:
    """The user's file, or a stored run's folder for one. Equal for as long as it does not change."""

    path: Path
    source: str
    key: tuple[object, ...]
    owners: tuple[str, ...] = ()  # the stored run, if it is one

    def read(self) -> Predictions:
        if self.owners:
            return records.load(Predictions, self.path)
        return cache.cached(Predictions, self.key, lambda at: read_predictions(self.path, at), self.key[0])

    def checked(
        self,
        dataset: Dataset | None,
        stated: Stated,
        splits: tuple[str, ...] | None = SCORED_SPLITS,
        photos: tuple[Path, ...] = (),
        protocol: Protocol = BENCHMARK,
    ) -> Predictions:
        found = self.read()
        found = replace(found, photo_folders=tuple(map(str, photos))).stating(model=self._name(found))
        return check(found, self.source, dataset, stated, splits, ScoreCache(self.key, self.owners), protocol)

    def _name(self, found: Predictions) -> str:
        if not self.owners:
            return self.path.stem if plain.files(self.path) else _file_name(self.path)
        run, _, is_fit = self.source.partition("/")
        return (found.name or f"the second file imported with {run}") if is_fit else run


@uploads.by_given_names()
def open_predictions(
    source: str | Path,
    dataset: Dataset | None = None,
    stated: Stated = NOTHING_STATED,
    alpha: int | None = None,
    splits: tuple[str, ...] | None = SCORED_SPLITS,
    protocol: Protocol = BENCHMARK,
) -> Predictions:
    """A file, a stored run's name, or a folder of plain files that differ in α (by default, the lowest).

    `splits` are as `check` takes them. A file is read once and then mapped from the cache. An unchanged source
    gives the very same object.
    """
    file, imported = _file_for(source, alpha), stored_import(source)
    photos = _beside(file.path)
    if folder := stored_folder(source):
        dataset = dataset or stored_dataset(str(source))
        photos = folder / _PHOTOS, *map(Path, imported.photo_folders)
    how = dataset, stated.over(imported.stated), splits, photos, imported.counting(protocol).for_reading
    return open_files.shared("predictions", (file, how, folders.home()), lambda: file.checked(*how))


def as_read(source: str | Path) -> Predictions:
    """Before the check, in the file's own terms."""
    return _file_for(source).read()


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
    return sorted(alpha for alpha in _paths_by_alpha(source) if alpha is not None)


@uploads.by_given_names()
def run_files(source: str | Path) -> list[Path]:
    """The user's own files that a source is read from."""
    if stored_folder(source):
        return []
    if uploads.is_zip(path := folders.expanded(source)):
        return [path]
    return [file for path in _paths_by_alpha(source).values() for file in prediction_sources(path)]


def run_names() -> list[str]:
    """The stored runs that can be scored."""
    return [name for name, each in _imports() if each.annotated]


def unannotated_names() -> list[str]:
    return [name for name, each in _imports() if not each.annotated]


def runs_on(dataset: str) -> list[str]:
    """The stored runs that were imported with the dataset of that name."""
    return [name for name, each in _imports() if each.dataset == dataset]


def stored_folder(source: str | Path) -> Path | None:
    if isinstance(source, str) and source.removesuffix(f"/{_FIT}") in RUNS.names():
        return RUNS.folder / source
    return None


def stored_import(source: str | Path) -> Import:
    """What a stored run was imported with. For a path, nothing."""
    return records.load(Import, RUNS.path(_run_name(source))) if stored_folder(source) else Import()


def stored_fit(source: str | Path) -> str | None:
    """The source of the predictions to fit on, if this is a stored run that was imported with some."""
    folder = stored_folder(source)
    return f"{source}/{_FIT}" if folder and (folder / _FIT).is_dir() else None


def stored_dataset(name: str) -> Dataset | None:
    """A stored run's dataset, as it was when the run was imported."""
    copy, source = RUNS.path(_run_name(name)) / _DATASET, stored_import(name).dataset
    try:
        return _open_dataset_copy(copy, source) if source else None
    except InputError as error:
        if _file_for(name).read().scenes is None:
            raise InputError(
                f"The run {name} needs its dataset. {error} Add the dataset again, or name another ({option('data')})."
            ) from error
        return None


@uploads.by_given_names()
def add_run(
    path: Path,
    name: str,
    data: str | None = None,
    fit: Path | None = None,
    stated: Stated = NOTHING_STATED,
    subset: bool = False,
    photos: Path | None = None,
    match: Match | None = None,
) -> None:
    """Keep predictions under a name, if they fit the dataset. The user's files are no longer needed."""
    dataset = open_dataset(data) if data else None
    if data and not is_name(data):
        data = str(folders.expanded(data).absolute())
    imported, masked = Import(data, stated, subset, match=match), set[str]()

    def check_file(file: _PredictionFile, splits: tuple[str, ...]) -> None:
        found = file.checked(dataset, stated, splits, protocol=Protocol(match=match))
        if dataset and found.scores.objects.masks:
            masked.update({*found.splits, found.provenance.split or ""} & dataset.splits.keys())

    with RUNS.adding(name) as stage:
        files = _copy_predictions(path, stage, name)
        try:
            for file in files:
                check_file(file, SCORED_SPLITS)
        except NoGroundTruth:
            if fit:
                raise
            places = _copy_photos(files[0], dataset, photos, stage / _PHOTOS)
            imported = replace(imported, annotated=False, photo_folders=places)
        for file in _copy_predictions(fit, stage / _FIT, f"{name}/{_FIT}") if fit else ():
            check_file(file, FITTING_SPLITS)
        if dataset:
            _copy_dataset(dataset, stage / _DATASET, masked)
        records.save(imported, stage)


def remove_run(name: str) -> None:
    """Only the workspace's copy goes."""
    RUNS.remove(name)


def _imports() -> Iterator[tuple[str, Import]]:
    for name in RUNS.names():
        try:
            yield name, stored_import(name)
        except InputError:  # a damaged run says so when it is opened
            yield name, Import()


def _paths_by_alpha(source: str | Path) -> dict[int | None, Path]:
    if folder := stored_folder(source):
        stored = {path.name.removeprefix("alpha-"): path for path in folder.glob("alpha-*")}
        if not stored:
            raise InputError(f"The run {source} holds no predictions. Remove it and import it again.")
        return {int(alpha) if alpha.isdigit() else None: path for alpha, path in stored.items()}
    path = folders.expanded(source)
    if not str(source) or not path.exists():
        raise InputError(
            f"There are no predictions at {source}, and no imported run has that name. Check the path, or list "
            "the runs with: sgg-lens data list"
        )
    return prediction_family(uploads.unzipped(path.absolute()))


def _file_for(source: str | Path, alpha: int | None = None) -> _PredictionFile:
    paths = _paths_by_alpha(source)
    alphas = sorted(each for each in paths if each is not None)
    if alphas and alpha is not None and alpha not in alphas:
        raise InputError(f"{source} has no run with α {alpha}; it has α {', '.join(map(str, alphas))}.")
    path = paths[(alphas[0] if alpha is None else alpha) if alphas else None]
    if stored_folder(source):
        return _stored_file(path, str(source))
    stamps = *map(cache.stamp, prediction_sources(path)), folder_stamp(path)
    return _PredictionFile(path, str(path), (str(path.resolve()), *stamps))


def _stored_file(folder: Path, source: str) -> _PredictionFile:
    # The stamp leaves out the path, which changes when the import is finished.
    key = (source, folder.name), cache.stamp(folder / "record.json")[1:]
    return _PredictionFile(folder, source, key, (RUNS.owner(_run_name(source)),))


def _run_name(source: str | Path) -> str:
    return str(source).partition("/")[0]


def _file_name(file: Path) -> str:
    """Every benchmark's file has the same name, so its folder tells runs apart."""
    is_usual = sgb_results.files(file) or sgb_custom.files(file) or file.name in (openpsg.NAME, sgbench.NAME)
    if is_usual and file.parent.name != uploads.FOLDER:
        return f"{file.parent.name}/{file.name}"
    return file.name


def _beside(file: Path) -> tuple[Path, ...]:
    return tuple(file.parent / name for name in ("", "images", "photos"))


def _copy_predictions(source: Path, folder: Path, name: str) -> list[_PredictionFile]:
    """No array stays mapped afterwards, since Windows could then not rename the folder."""
    files = []
    for alpha, path in _paths_by_alpha(source).items():
        (copy := folder / f"alpha-{alpha}").mkdir(parents=True)
        records.save(read_predictions(path, copy).stating(model=_file_name(path)), copy)
        files.append(replace(_stored_file(copy, name), source=str(path)))
    return files


def _copy_photos(
    file: _PredictionFile, dataset: Dataset | None, given: Path | None, folder: Path
) -> tuple[str, ...]:
    """Those of an upload or a .zip. Returns the folders in which the others stay."""
    places = (*([photo_folder(given)] if given else ()), *_beside(Path(file.source).absolute()))
    temporary = tuple(filter(uploads.is_temporary, places))
    found = file.checked(dataset, NOTHING_STATED, None, temporary)
    for image, name in enumerate(found.file_names.tolist() if temporary else ()):
        if (photo := found.photo(image)) and uploads.is_temporary(photo):
            copy = (folder / name).with_name(photo.name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, copy)
    return tuple(str(place) for place in places if place not in temporary)


def _copy_dataset(dataset: Dataset, copy: Path, masked: Iterable[str] = ()) -> None:
    """The annotations, the masks of the `masked` splits, and where the user keeps the photos.

    Photos in the workspace stay the dataset's own.
    """
    outside = {
        split: tuple(path for path in paths if not (DATASETS.holds(Path(path)) or cache.holds(Path(path))))
        for split, paths in dataset.photo_folders.items()
    }
    with folders.locked(copy):
        if not copy.exists():
            with folders.staged(copy) as stage:
                records.save(replace(with_own_masks(dataset, masked, stage), photo_folders=outside), stage)


def _open_dataset_copy(copy: Path, source: str) -> Dataset:
    """With the photos of the dataset that is called `source`, for as long as that has the same images."""
    if not copy.exists():  # a run of format 1 only names it
        dataset = open_dataset(source)
        try:
            _copy_dataset(dataset, copy)
        except PermissionError:
            return dataset
    original = None
    if source in DATASETS.names() or uploads.is_zip(Path(source)):
        with suppress(InputError):
            original = open_dataset(source)

    def load() -> Dataset:
        kept = load_dataset(copy)
        if original and all(
            split in original.splits
            and np.array_equal(scenes.file_names, original.splits[split].file_names)
            and np.array_equal(scenes.objects.xyxy, original.splits[split].objects.xyxy)
            for split, scenes in kept.splits.items()
        ):
            return replace(kept, photo_folders=original.photo_folders)
        return kept

    return open_files.shared("dataset", (cache.stamp(copy), original), load)
