"""Which folders SGG Lens made. The workspace may be a project's folder, with a runs/ or a cache/ of its own."""

import re
from contextlib import suppress
from pathlib import Path

_MARK = "made-by-sgg-lens"
# Formats 1 and 2 left no mark. They are known by how a record begins or, if that is lost, by an array's name.
_RECORD_START = re.compile(rb'\{"format_version":\d+,"record":')
_RECORDS = ("record.json", "alpha-*/record.json")
_ARRAYS = ("splits.*.objects.xyxy.npy", "alpha-*/training_box_hashes.npy")


def mark(folder: Path) -> None:
    (folder / _MARK).touch()


def is_ours(folder: Path) -> bool:
    with suppress(OSError):  # what cannot be read is left alone
        return (
            (folder / _MARK).exists()
            or any(_is_record(path) for pattern in _RECORDS for path in folder.glob(pattern))
            or any(any(folder.glob(pattern)) for pattern in _ARRAYS)
        )
    return False


def _is_record(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_RECORD_START.match(file.read(100)))
