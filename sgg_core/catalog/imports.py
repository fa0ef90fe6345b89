"""Predictions by path or by name: opening, storing and removing them."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from sgg_core.catalog import kept_datasets, uploads
from sgg_core.catalog.datasets import is_name, open_dataset, photo_folder
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions, UnannotatedPredictions
from sgg_core.data.scores import Mode
from sgg_core.errors import InputError
from sgg_core.formats.predictions import plain, sgb_custom, sgb_results
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.raw import NoGroundTruth, RawPredictions
from sgg_core.formats.predictions.resolving import resolve
from sgg_core.formats.predictions.unannotated import unannotated
from sgg_core.formats.table import prediction_family, prediction_sources, read_predictions
from sgg_core.workspace import cache, folders, records
from sgg_core.workspace.shelves import RUNS

_FIT = "fit"  # a stored run's fitting predictions are the source NAME/fit
_PHOTOS = "photos"  # in a stored run without ground truth: those that were uploaded with it


@dataclass(frozen=True)
class _Context:
    """What a run was imported with."""

    dataset: str | None = None
    mode: Mode | None = None
    annotated: bool = True
    photo_folders: tuple[str, ...] = ()  # of a run without ground truth


@dataclass(frozen=True)
class _Member:
    """A file of predictions, or a stored run's folder for one. Equal for as long as it does not change."""

    path: Path
    source: str
    key: tuple[object, ...]
    owners: tuple[str, ...] = ()

    def read(self) -> RawPredictions:
        if self.path.is_dir():
            return records.load(RawPredictions, self.path)
        return cache.cached(RawPredictions, self.key, lambda folder: _read(self.path, folder), self.key[0])

    def name(self, found: RawPredictions) -> str:
        if not self.path.is_dir():
            return self.path.stem if plain.files(self.path) else _file_name(self.path)
        run, _, is_fit = self.source.partition("/")
        return (found.file or f"the second file imported with {run}") if is_fit else run


@uploads.by_given_names()
def open_predictions(
    source: str | Path, dataset: Dataset | None = None, mode: Mode | None = None, alpha: int | None = None
) -> Predictions:
    """A file, a stored run's name, or a folder of plain files that differ in α (by default, the lowest).

    A file is read once and then mapped from the cache. An unchanged source gives the very same object.
    """
    member = _member(source, alpha)
    if _stored_folder(source):
        dataset, mode = dataset or stored_dataset(str(source)), mode or _context(source).mode
    return _resolved(member, dataset, mode, folders.home())


@uploads.by_given_names()
def open_unannotated(
    source: str | Path, dataset: Dataset | None = None, alpha: int | None = None
) -> UnannotatedPredictions:
    """The same sources, with or without ground truth, for drawing and exporting."""
    member = _member(source, alpha)
    if folder := _stored_folder(source):
        dataset = dataset or stored_dataset(str(source))
        return _unannotated(member, dataset, (folder / _PHOTOS, *map(Path, _context(source).photo_folders)))
    return _unannotated(member, dataset, _beside(member.path))


def has_ground_truth(source: str | Path, dataset: Dataset | None = None) -> bool:
    """Whether the predictions can be scored: on their own ground truth, or on the dataset's."""
    if _stored_folder(source) and dataset is None:
        return _context(source).annotated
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
    return sorted(alpha for alpha in _family(source) if alpha is not None)


@uploads.by_given_names()
def run_files(source: str | Path) -> list[Path]:
    """The user's own files that a source is read from."""
    if _stored_folder(source):
        return []
    if uploads.is_zip(path := folders.expanded(source)):
        return [path]
    return [file for member in _family(source).values() for file in _files_of(member)]


def run_names() -> list[str]:
    """The stored runs that can be scored."""
    return [name for name in RUNS.names() if _is_annotated(name)]


def unannotated_names() -> list[str]:
    return [name for name in RUNS.names() if not _is_annotated(name)]


def stored_fit(source: str | Path) -> str | None:
    """The source of the predictions to fit on, if this is a stored run that was imported with some."""
    folder = _stored_folder(source)
    return f"{source}/{_FIT}" if folder and (folder / _FIT).is_dir() else None


def stored_dataset(name: str) -> Dataset | None:
    """A stored run's dataset, as it was when the run was imported."""
    run, source = RUNS.path(name.partition("/")[0]), _context(name).dataset
    try:
        return kept_datasets.kept(run, source) if source else None
    except InputError as error:
        if _member(name).read().truth is None:
            raise InputError(
                f"The run {name} needs its dataset. {error} Add the dataset again, or name another (--data)."
            ) from error
        return None


def runs_on(dataset: str) -> list[str]:
    """The stored runs that were imported with the dataset of that name."""
    names = []
    for name in RUNS.names():
        with suppress(InputError):
            names += [name] if _context(name).dataset == dataset else []
    return names


@uploads.by_given_names()
def add_run(
    path: Path,
    name: str,
    data: str | None = None,
    fit: Path | None = None,
    mode: Mode | None = None,
    photos: Path | None = None,
) -> None:
    """Keep predictions under a name, if they fit the dataset. The user's files are no longer needed."""
    dataset = open_dataset(data) if data else None
    if data and not is_name(data):
        data = str(folders.expanded(data).absolute())
    context = _Context(data, mode)
    with RUNS.adding(name) as stage:
        members = _store(path, stage, name)
        try:
            for member in members:
                _resolve(member, dataset, mode)
        except NoGroundTruth:
            if fit:
                raise
            places = _keep_photos(members[0], dataset, next(iter(_family(path).values())), photos, stage)
            context = replace(context, annotated=False, photo_folders=places)
        for member in _store(fit, stage / _FIT, f"{name}/{_FIT}") if fit else ():
            _resolve(member, dataset, mode)
        if dataset:
            kept_datasets.keep(dataset, stage)
        records.save(context, stage)


def remove_run(name: str) -> None:
    """Only the workspace's copy goes."""
    RUNS.remove(name)


def _store(source: Path, folder: Path, name: str) -> list[_Member]:
    """No array stays mapped afterwards, since Windows could then not rename the folder."""
    members = []
    for alpha, file in _family(source).items():
        (member := folder / f"alpha-{alpha}").mkdir(parents=True)
        records.save(replace(_read(file, member), file=_file_name(file)), member)
        members.append(replace(_stored_member(member, name), source=str(file)))
    return members


def _keep_photos(
    member: _Member, dataset: Dataset | None, file: Path, given: Path | None, stage: Path
) -> tuple[str, ...]:
    """The folders in which the photos stay. Those of an upload or a .zip are copied into the run."""
    places = (*([photo_folder(given)] if given else ()), *_beside(file.absolute()))
    passing = [place for place in places if uploads.is_temporary(place)]
    found = unannotated(member.read(), Copies(member.key, member.owners), member.source, dataset, passing)
    for image, name in enumerate(found.file_names.tolist() if passing else ()):
        if (photo := found.photo(image)) and uploads.is_temporary(photo):
            copy = (stage / _PHOTOS / name).with_name(photo.name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, copy)
    return tuple(str(place) for place in places if place not in passing)


def _beside(file: Path) -> tuple[Path, ...]:
    return tuple(file.parent / name for name in ("", "images", "photos"))


def _file_name(file: Path) -> str:
    """Every benchmark's file has the same name, so its folder tells runs apart."""
    is_benchmarks = sgb_results.files(file) or sgb_custom.files(file)
    return (
        f"{file.parent.name}/{file.name}"
        if is_benchmarks and file.parent.name != uploads.FOLDER
        else file.name
    )


def _stored_folder(source: str | Path) -> Path | None:
    if isinstance(source, str) and source.removesuffix(f"/{_FIT}") in RUNS.names():
        return RUNS.folder / source
    return None


def _context(source: str | Path) -> _Context:
    return records.load(_Context, RUNS.path(str(source).partition("/")[0]))


def _is_annotated(name: str) -> bool:
    with suppress(InputError):  # a damaged run says so when it is opened
        return _context(name).annotated
    return True


def _family(source: str | Path) -> dict[int | None, Path]:
    """By α."""
    if folder := _stored_folder(source):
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


def _member(source: str | Path, alpha: int | None = None) -> _Member:
    family = _family(source)
    alphas = sorted(each for each in family if each is not None)
    if alphas and alpha is not None and alpha not in alphas:
        raise InputError(f"{source} has no run with α {alpha}; it has α {', '.join(map(str, alphas))}.")
    path = family[(alphas[0] if alpha is None else alpha) if alphas else None]
    if _stored_folder(source):
        return _stored_member(path, str(source))
    return _Member(path, str(path), (str(path.resolve()), *map(cache.stamp, _files_of(path))))


def _stored_member(folder: Path, source: str) -> _Member:
    # The stamp leaves out the path, which changes when the import is finished.
    key = (source, folder.name), cache.stamp(folder / "record.json")[1:]
    return _Member(folder, source, key, (RUNS.owner(source.partition("/")[0]),))


def _files_of(file: Path) -> list[Path]:
    return list(filter(Path.exists, prediction_sources(file)))


def _read(file: Path, folder: Path) -> RawPredictions:
    folders.sweep()
    return read_predictions(file, folder)


def _resolve(member: _Member, dataset: Dataset | None, mode: Mode | None) -> Predictions:
    found = member.read()
    return replace(
        resolve(found, member.key, member.source, dataset, mode, member.owners), name=member.name(found)
    )


@lru_cache(maxsize=32)  # runs know their predictions by identity
def _resolved(member: _Member, dataset: Dataset | None, mode: Mode | None, home: Path) -> Predictions:
    return _resolve(member, dataset, mode)


@lru_cache(maxsize=4)  # a page opens them on every click
def _unannotated(
    member: _Member, dataset: Dataset | None, places: tuple[Path, ...]
) -> UnannotatedPredictions:
    found, copies = member.read(), Copies(member.key, member.owners)
    return replace(unannotated(found, copies, member.source, dataset, places), name=member.name(found))
