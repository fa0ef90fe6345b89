"""What an unfinished training leaves behind, so that it can go on after a kill."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from sgg_core.workspace import folders

_NAMING = ("0.1.0", 1)  # part of every checkpoint's name, so changing it would orphan them all


@dataclass(frozen=True)
class Checkpoint:
    """Unlike a cached result, it outlives a change of the code: hours of training are not made again lightly."""

    key: tuple[object, ...]  # the name, the recipe and the data

    @property
    def path(self) -> Path:
        digest = hashlib.sha256(repr((*_NAMING, self.key)).encode()).hexdigest()[:32]
        return folders.home() / "checkpoints" / digest

    def read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def write(self, content: bytes) -> None:
        with folders.locked(self.path):
            folders.write_file(self.path, content)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
