"""What this process has opened from disk, and which files any process has open.

Windows refuses to rename or remove an open file. Elsewhere, it carries a lock.
"""

import gc
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, TypeVar

from sgg_core.support.memo import Recent

if sys.platform != "win32":
    import fcntl

T = TypeVar("T")
Kind = Literal[
    "dataset", "predictions", "card", "network", "run", "shared images", "compared runs", "picture"
]

# The first five have room for all the α of one model, and a few more.
_opened: dict[Kind, Recent] = {
    "dataset": Recent(24),
    "predictions": Recent(32),
    "card": Recent(64),
    "network": Recent(16),
    "run": Recent(16),
    "shared images": Recent(8),
    "compared runs": Recent(8),
    "picture": Recent(240),
}


def shared(kind: Kind, key: Hashable, open_: Callable[[], T]) -> T:
    """The same object for every caller. The key must change whenever the files behind it do."""
    return _opened[kind].get(key, open_)


def forget() -> None:
    """Let go of all that is `shared`, so that the arrays which nobody else uses are unmapped."""
    for recent in _opened.values():
        recent.clear()
    gc.collect()


def hold(file: IO[bytes]) -> None:
    """Mark a file as in use, until it is closed and no longer mapped, or this process ends."""
    if sys.platform != "win32":
        with suppress(OSError):  # some network disks have no locks
            fcntl.flock(file, fcntl.LOCK_SH)


def is_held(path: Path) -> bool:
    try:
        with path.open("rb+") as file:
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return path.exists()
    return False


def rename(folder: Path, target: Path) -> None:
    """If the system refuses, it may be for an array that only this process keeps mapped."""
    try:
        folder.rename(target)
    except PermissionError:
        forget()
        folder.rename(target)
