"""Files that some process has open. Windows refuses to rename or remove them; elsewhere they carry a lock."""

import gc
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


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
    """If the system refuses, unmap the arrays that only our in-memory caches keep alive, and try again."""
    try:
        folder.rename(target)
    except PermissionError:
        cached_function = type(cache(int))
        for each in gc.get_objects():
            if type(each) is cached_function and each.__module__.startswith("sgg_"):
                each.cache_clear()
        gc.collect()
        folder.rename(target)
