"""Predictions by path or by name: opening, storing and removing them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from sgg_core.catalog.datasets import is_name, open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.scores import Mode
from sgg_core.errors import InputError
from sgg_core.formats.predictions import plain
from sgg_core.formats.predictions.raw import RawPredictions
from sgg_core.formats.predictions.resolving import resolve
from sgg_core.formats.table import prediction_files, prediction_reader
from sgg_core.workspace import cache, folders, records
from sgg_core.workspace.shelves import RUNS

_FIT = "fit"  # a stored run's fitting predictions are the source NAME/fit
Members = dict[int | None, Path]  # by α


@dataclass(frozen=True)
class _Context:
    """What a run was imported with."""

    dataset: str | None = None
    mode: Mode | None = None


def open_predictions(
    source: str | Path, dataset: Dataset | None = None, mode: Mode | None = None, alpha: int | None = None
) -> Predictions:
    """A file, a stored run's name, or a folder of plain files that differ in α (by default, the lowest).

    A file is read once and then mapped from the cache. An unchanged source gives the very same object.
    """
    members, alphas = _members(source), prediction_alphas(source)
    if alphas and alpha is not None and alpha not in alphas:
        raise InputError(f"{source} has no run with α {alpha}; it has α {', '.join(map(str, alphas))}.")
    member = members[(alphas[0] if alpha is None else alpha) if alphas else None]
    if _stored_folder(source):
        context = _context(source)
        if dataset is None and context.dataset:
            dataset = open_dataset(context.dataset)
        stamp = cache.stamp(member / "record.json")
        return _resolved(member, (stamp,), str(source), dataset, mode or context.mode, folders.home())
    stamps = tuple(map(cache.stamp, _files_of(member)))
    return _resolved(member, stamps, str(member), dataset, mode, folders.home())


def prediction_alphas(source: str | Path) -> list[int]:
    """Empty if the run has no α."""
    return sorted(alpha for alpha in _members(source) if alpha is not None)


def run_files(source: str | Path) -> list[Path]:
    """The user's own files that a source is read from."""
    return [file for member in _members(source).values() if member.is_file() for file in _files_of(member)]


def run_names() -> list[str]:
    return RUNS.names()


def stored_context(name: str | Path) -> tuple[str | None, str | None]:
    """The dataset source and the fit source that a stored run was imported with."""
    if (folder := _stored_folder(name)) is None:
        return None, None
    return _context(name).dataset, f"{name}/{_FIT}" if (folder / _FIT).is_dir() else None


def add_run(
    path: Path, name: str, data: str | None = None, fit: Path | None = None, mode: Mode | None = None
) -> Predictions:
    """Keep predictions under a name, if they fit the dataset. The user's files are no longer needed."""
    dataset = open_dataset(data) if data else None
    if data and not is_name(data):
        data = str(folders.expanded(data).absolute())
    with RUNS.adding(name) as stage:
        records.save(_Context(data, mode), stage)
        for source, folder in [(path, stage), (fit, stage / _FIT)]:
            for alpha, file in _members(source).items() if source else ():
                member = folder / f"alpha-{alpha}"
                member.mkdir(parents=True)
                found = _read(file, member)
                resolve(found, (cache.stamp(member),), str(file), dataset, mode)
                records.save(found, member)
    return open_predictions(name)


def remove_run(name: str) -> None:
    """Only the workspace's copy goes."""
    RUNS.remove(name)


def _stored_folder(source: str | Path) -> Path | None:
    if isinstance(source, str) and source.removesuffix(f"/{_FIT}") in RUNS.names():
        return RUNS.folder / source
    return None


def _context(source: str | Path) -> _Context:
    return records.load(_Context, RUNS.path(str(source).removesuffix(f"/{_FIT}")))


def _members(source: str | Path) -> Members:
    if folder := _stored_folder(source):
        stored = {path.name.removeprefix("alpha-"): path for path in folder.glob("alpha-*")}
        if not stored:
            raise InputError(f"The run {source} holds no predictions. Remove it and import it again.")
        return {int(alpha) if alpha.isdigit() else None: path for alpha, path in stored.items()}
    path = folders.expanded(source)
    if not str(source) or not path.exists():
        raise InputError(f"There are no predictions at {source}, and no imported run has that name.")
    files = prediction_files(path.absolute())
    members = {plain.alpha_of(file) if plain.files(file) else None: file for file in files}
    if len(files) > 1 and (None in members or len(members) < len(files)):
        raise InputError(
            f"{source} holds {len(files)} files. To be one family, each needs an alpha of its own."
        )
    return members


def _files_of(member: Path) -> list[Path]:
    return list(filter(Path.exists, prediction_reader(member)[1]))


def _read(file: Path, folder: Path) -> RawPredictions:
    read, files = prediction_reader(file)
    folders.sweep()
    return read(files, folder)


@lru_cache(maxsize=32)
def _resolved(
    member: Path,
    stamps: tuple[object, ...],
    source: str,
    dataset: Dataset | None,
    mode: Mode | None,
    home: Path,
) -> Predictions:
    if member.is_dir():
        return resolve(records.load(RawPredictions, member), stamps, source, dataset, mode)
    found = cache.cached(RawPredictions, stamps, lambda folder: _read(member, folder), str(member.resolve()))
    # Every benchmark's file has the same name, so its folder tells runs apart.
    name = member.stem if plain.files(member) else f"{member.parent.name}/{member.name}"
    return replace(resolve(found, stamps, source, dataset, mode), name=name)
