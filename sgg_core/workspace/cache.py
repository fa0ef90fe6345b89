"""Results that can be made again, kept under a key of everything they depend on."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sgg_core.errors import InputError
from sgg_core.version import VERSION
from sgg_core.workspace import folders, records

T = TypeVar("T")


def root() -> Path:
    return folders.home() / "cache"


def cached(kind: type[T], key: tuple[object, ...], build: Callable[[Path], T], source: object = None) -> T:
    """The record kept under `key`, built once. `build` gets the folder in which it may allocate arrays.

    Of the records that name one `source`, only the latest is kept: a rewritten file does not fill the disk.
    """
    prefix = kind.__name__.lower() + (f"-{_digest(source)[:12]}" if source else "")
    folder = root() / f"{prefix}-{_digest((VERSION, key))}"
    try:
        return records.load(kind, folder)
    except InputError:
        pass  # not built yet, or damaged
    with folders.locked(folder):
        try:
            return records.load(kind, folder)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
        for outdated in root().glob(f"{prefix}-*") if source else ():
            shutil.rmtree(outdated, ignore_errors=True)
        with folders.staged(folder) as stage:
            records.save(build(stage), stage)
        return records.load(kind, folder)


def stamp(path: Path) -> tuple[object, ...]:
    """A part of a key that changes with the file, even if its size and modification time are put back."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def clear() -> None:
    for folder in root().glob("[!.]*"):
        folders.discard(folder)
    folders.sweep()


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32]
