"""From a path or a stored name to the files of predictions behind it: one member for each α."""

from dataclasses import dataclass, replace
from pathlib import Path

from sgg_core.catalog import uploads
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError
from sgg_core.formats.predictions import plain, sgb_custom, sgb_results
from sgg_core.formats.predictions.checking import SCORED_SPLITS, Stated, check
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.table import prediction_family, prediction_sources, read_predictions
from sgg_core.workspace import cache, folders, records
from sgg_core.workspace.shelves import RUNS

FIT = "fit"  # a stored run's fitting predictions are the source NAME/fit


@dataclass(frozen=True)
class Member:
    """A file of predictions, or a stored run's folder for one. Equal for as long as it does not change."""

    path: Path
    source: str
    key: tuple[object, ...]
    owners: tuple[str, ...] = ()

    def read(self) -> Predictions:
        if self.path.is_dir():
            return records.load(Predictions, self.path)
        return cache.cached(Predictions, self.key, lambda at: read_predictions(self.path, at), self.key[0])

    def checked(
        self,
        dataset: Dataset | None,
        stated: Stated,
        splits: tuple[str, ...] | None = SCORED_SPLITS,
        photos: tuple[Path, ...] = (),
    ) -> Predictions:
        found = self.read()
        found = replace(found, photo_folders=tuple(map(str, photos))).stating(model=self._name(found))
        return check(found, self.source, dataset, stated, splits, Copies(self.key, self.owners))

    def _name(self, found: Predictions) -> str:
        if not self.path.is_dir():
            return self.path.stem if plain.files(self.path) else _file_name(self.path)
        run, _, is_fit = self.source.partition("/")
        return (found.name or f"the second file imported with {run}") if is_fit else run


def stored_folder(source: str | Path) -> Path | None:
    if isinstance(source, str) and source.removesuffix(f"/{FIT}") in RUNS.names():
        return RUNS.folder / source
    return None


def family_of(source: str | Path) -> dict[int | None, Path]:
    """By α."""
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


def member_of(source: str | Path, alpha: int | None = None) -> Member:
    family = family_of(source)
    alphas = sorted(each for each in family if each is not None)
    if alphas and alpha is not None and alpha not in alphas:
        raise InputError(f"{source} has no run with α {alpha}; it has α {', '.join(map(str, alphas))}.")
    path = family[(alphas[0] if alpha is None else alpha) if alphas else None]
    if stored_folder(source):
        return _stored_member(path, str(source))
    return Member(path, str(path), (str(path.resolve()), *map(cache.stamp, prediction_sources(path))))


def store(source: Path, folder: Path, name: str) -> list[Member]:
    """No array stays mapped afterwards, since Windows could then not rename the folder."""
    members = []
    for alpha, file in family_of(source).items():
        (member := folder / f"alpha-{alpha}").mkdir(parents=True)
        records.save(read_predictions(file, member).stating(model=_file_name(file)), member)
        members.append(replace(_stored_member(member, name), source=str(file)))
    return members


def _stored_member(folder: Path, source: str) -> Member:
    # The stamp leaves out the path, which changes when the import is finished.
    key = (source, folder.name), cache.stamp(folder / "record.json")[1:]
    return Member(folder, source, key, (RUNS.owner(source.partition("/")[0]),))


def _file_name(file: Path) -> str:
    """Every benchmark's file has the same name, so its folder tells runs apart."""
    if (sgb_results.files(file) or sgb_custom.files(file)) and file.parent.name != uploads.FOLDER:
        return f"{file.parent.name}/{file.name}"
    return file.name
