"""What users keep under a name: datasets, models and imported runs, one folder each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sgg_core.errors import InputError
from sgg_core.workspace import cache, folders

MAX_NAME_BYTES = 200
_NOT_IN_NAMES = '/\\:*?"<>|'


@dataclass(frozen=True)
class Shelf:
    noun: str

    @property
    def folder(self) -> Path:
        return folders.home() / f"{self.noun}s"

    def names(self) -> list[str]:
        paths = filter(folders.is_ours, self.folder.glob("[!.]*"))
        return sorted(path.name for path in paths if not folders.is_discarded(path))

    def owner(self, name: str) -> str:
        """For `cache.cached`: an entry with this owner goes when the item is removed."""
        return f"{self.noun}/{name}"

    def path(self, name: str) -> Path:
        if name not in self.names():
            raise InputError(f"There is no {self.noun} named {name!r}.")
        return self.folder / name

    def holds(self, path: Path) -> bool:
        """Whether the path lies in one of the items, and so goes when that is removed."""
        return any(path.is_relative_to(self.folder / name) for name in self.names())

    def check_free(self, name: str) -> None:
        if not name:
            raise InputError(f"Give the {self.noun} a name.")
        usable = name.isprintable() and name == name.strip(" .") and not set(name) & set(_NOT_IN_NAMES)
        if not (usable and len(name.encode()) <= MAX_NAME_BYTES):
            raise InputError(
                f"{name!r} cannot name a {self.noun}: use 1 to {MAX_NAME_BYTES} bytes, "
                f"none of {_NOT_IN_NAMES}, and no dot or space at either end."
            )
        if folders.is_discarded(self.folder / name):
            folders.discard(self.folder / name)
            if (self.folder / name).exists():
                raise InputError(
                    f"The {self.noun} {name!r} was removed, but a program still has its files open. "
                    "Choose another name, or restart SGG Lens."
                )
        self._check_absent(name)

    def _check_absent(self, name: str) -> None:
        if folders.is_ours(self.folder / name):
            raise InputError(
                f"There is already a {self.noun} named {name!r}. Choose another name, or remove it."
            )
        if (self.folder / name).exists():
            raise InputError(
                f"{self.folder / name} is there already, and is not a {self.noun} that SGG Lens stored. "
                "Choose another name, or set SGG_LENS_HOME to another folder."
            )

    @contextmanager
    def adding(self, name: str) -> Iterator[Path]:
        """An empty folder that goes on the shelf if the block ends well."""
        self.check_free(name)
        folders.sweep()
        with folders.locked(self.folder / name):
            self._check_absent(name)  # another writer may have held the lock
            with folders.staged(self.folder / name) as stage:
                (stage / folders.MARK).touch()
                yield stage

    def remove(self, name: str) -> None:
        folders.discard(self.path(name))
        cache.drop_owned(self.owner(name))


DATASETS = Shelf("dataset")
MODELS = Shelf("model")
RUNS = Shelf("run")
