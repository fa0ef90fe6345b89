"""What an unfinished training leaves behind, so that it can go on after a kill."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from sgg_core.version import VERSION
from sgg_core.workspace import folders
from sgg_core.workspace.records import FORMAT_VERSION


@dataclass(frozen=True)
class Checkpoint:
    key: tuple[object, ...]  # everything that the training depends on

    @property
    def path(self) -> Path:
        digest = hashlib.sha256(repr((VERSION, FORMAT_VERSION, self.key)).encode()).hexdigest()[:32]
        return folders.home() / "checkpoints" / digest

    def read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def write(self, content: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        folders.write_file(self.path, content)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
