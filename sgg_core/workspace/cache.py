"""Results that can be made again, kept under a key of everything they depend on."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sgg_core.version import VERSION
from sgg_core.workspace import folders, records

T = TypeVar("T")


def cached(kind: type[T], key: tuple[object, ...], build: Callable[[Path], T]) -> T:
    """The record kept under `key`, built once. `build` gets the folder in which it may allocate arrays."""
    digest = hashlib.sha256(repr((VERSION, key)).encode()).hexdigest()[:32]
    folder = folders.home() / "cache" / f"{kind.__name__.lower()}-{digest}"
    if not folder.exists():
        with folders.locked(folder):
            if not folder.exists():
                with folders.staged(folder) as stage:
                    records.save(build(stage), stage)
    return records.load(kind, folder)


def stamp(path: Path) -> tuple[object, ...]:
    """A part of a key that changes with the file, even if its size and modification time are put back."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
