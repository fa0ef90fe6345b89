"""What an unfinished training leaves behind, so that it can go on after a kill."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sgg_core.workspace import folders

_NAMING = ("0.1.0", 1)  # part of every checkpoint's name, so changing it would orphan them all
_DIGITS = 32


@dataclass(frozen=True)
class Checkpoint:
    """Unlike a cached result, it outlives a change of the code: hours of training are not made again lightly."""

    key: tuple[object, ...]  # the name, the recipe and the data

    @property
    def path(self) -> Path:
        digest = hashlib.sha256(repr((*_NAMING, self.key)).encode()).hexdigest()[:_DIGITS]
        return folders.home() / "checkpoints" / digest

    def read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def write(self, content: bytes, summary: bytes | None = None) -> None:
        """With a summary, which can be read without torch, the training is listed by `summaries`."""
        with folders.locked(self.path):
            folders.write_file(self.path, content)
            if summary:
                folders.write_file(self.path.with_suffix(".json"), summary)


def summaries() -> dict[Path, bytes]:
    """By the path of their checkpoint."""
    found = {}
    for path in sorted(folders.home().glob(f"checkpoints/{'[0-9a-f]' * _DIGITS}.json")):
        with suppress(FileNotFoundError):  # its training has just ended
            found[path.with_suffix("")] = path.read_bytes()
    return found


def remove(checkpoint: Path) -> None:
    for path in (checkpoint.with_suffix(".json"), checkpoint):
        path.unlink(missing_ok=True)
