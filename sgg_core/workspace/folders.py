"""Where the workspace is, and how anything gets into it whole or not at all."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from sgg_core.errors import InputError
from sgg_core.workspace import open_files

IN_USE = "in-use"  # in a folder: a file that its readers hold
_OWN_FOLDERS = ("cache", "checkpoints", "datasets", "models", "runs", "scratch")
# Beside an item lie its lock, the folder in which it is built, and the note that it awaits removal.
# Other programs leave .NAME.lock and .NAME.partial too, so ours say whose they are.
_COMPANION = re.compile(r"\.(.+)\.sgg-lens\.(lock|partial|removed)")
_UNFINISHED_FILE = re.compile(r"\.[0-9a-f]{16}\.writing")
# The workspace may be a project's folder, with a runs/ or a cache/ of its own, so ours are marked.
# Formats 1 and 2 left no mark. They are known by how a record begins or, if that is lost, by an array's name.
MARK = "made-by-sgg-lens"
_RECORD_START = re.compile(rb'\{"format_version":\d+,"record":')
_RECORDS = ("record.json", "alpha-*/record.json")
_ARRAYS = ("splits.*.objects.xyxy.npy", "alpha-*/training_box_hashes.npy")


def home() -> Path:
    return expanded(os.environ.get("SGG_LENS_HOME") or user_data_path("sgg-lens")).absolute()


def expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises for ~name, if no user has that name


def is_ours(folder: Path) -> bool:
    """Whether SGG Lens made it, and so may list it and remove it."""
    with suppress(OSError):  # what cannot be read is left alone
        return (
            (folder / MARK).exists()
            or any(_is_record(path) for pattern in _RECORDS for path in folder.glob(pattern))
            or any(any(folder.glob(pattern)) for pattern in _ARRAYS)
        )
    return False


def _is_record(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_RECORD_START.match(file.read(100)))


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold off every other thread and process that locks this path. A kill frees the lock."""
    from filelock import FileLock  # slow to import, and reading needs no lock

    lock = FileLock(_beside(path, "lock"), timeout=timeout)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        unwritable = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.ENOTDIR)
        if error.errno in unwritable and path.is_relative_to(home()):
            advice = "Set SGG_LENS_HOME to a folder that you can write to."
            raise InputError(
                f"The workspace {home()} cannot be written: {error.strerror}. {advice}"
            ) from error
        raise
    try:
        yield
    finally:
        with suppress(OSError):  # whoever waits for this file sees that it is gone, and makes a new one
            _beside(path, "lock").unlink()
        lock.release()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder that becomes `target` if the block ends well. Hold `locked(target)` around it.

    Windows cannot rename the folder while the caller still refers to an array that is mapped from it.
    """
    stage = _beside(target, "partial")
    shutil.rmtree(stage, ignore_errors=True)  # a killed writer's
    stage.mkdir(parents=True)
    try:
        yield stage
        for path in stage.rglob("*"):
            if path.is_file():
                _sync(path)
        open_files.rename(stage, target)
        _beside(target, "removed").unlink(missing_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # a failed write names no file
            raise OSError(error.errno, error.strerror, str(target.parent)) from error
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def discard(target: Path) -> None:
    """Remove a folder. One that Windows finds in use is hidden now, and removed by a later `sweep`."""
    with locked(target):
        try:
            _remove(target, open_files.rename)
        except PermissionError:
            _beside(target, "removed").touch()


def is_discarded(target: Path) -> bool:
    return _beside(target, "removed").exists()


def discard_if_unused(target: Path) -> bool:
    """Unless some process is writing it, is reading its files, or has one of its arrays mapped."""
    with suppress(OSError, InputError), locked(target, timeout=0):
        if not any(map(open_files.is_held, (target / IN_USE, *target.glob("*.npy")))):
            _remove(target, Path.rename)
            return True
    return False


def _remove(target: Path, rename: Callable[[Path, Path], object]) -> None:
    """By way of a hidden name, so that a kill never leaves half of a folder under its own."""
    stage = _beside(target, "partial")
    shutil.rmtree(stage, ignore_errors=True)
    if target.exists():  # another may have removed it meanwhile
        rename(target, stage)
        shutil.rmtree(stage, ignore_errors=True)
    _beside(target, "removed").unlink(missing_ok=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for the length of the block. It is on the workspace's disk, as /tmp may be small."""
    name = home() / "scratch" / os.urandom(8).hex()
    with locked(name):
        try:
            (folder := _beside(name, "partial")).mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def is_in_scratch(path: Path) -> bool:
    real, root = path.resolve(), (home() / "scratch").resolve()
    return any(above.parent == root and _COMPANION.fullmatch(above.name) for above in (real, *real.parents))


def sweep() -> None:
    """Remove what killed writers left behind. A living writer holds its lock."""
    below = (*home().glob("datasets/[!.]*/"), *home().glob("models/[!.]*/"))
    for folder in (*(home() / name for name in _OWN_FOLDERS), *below):
        with suppress(OSError):
            _sweep_unfinished_files(folder)
            for name in {match[1] for match in _named_like(_COMPANION, folder)}:
                with suppress(OSError, InputError), locked(folder / name, timeout=0):
                    shutil.rmtree(_beside(folder / name, "partial"), ignore_errors=True)
                    if is_discarded(folder / name):
                        _remove(folder / name, Path.rename)


def _sweep_unfinished_files(folder: Path) -> None:
    for path in (folder / match[0] for match in _named_like(_UNFINISHED_FILE, folder)):
        with suppress(OSError):
            status = path.stat()
            is_new = not status.st_size and time.time() - status.st_mtime < 60  # and may not be held yet
            if not (is_new or open_files.is_held(path)):
                path.unlink()


def _named_like(pattern: re.Pattern[str], folder: Path) -> list[re.Match[str]]:
    return [match for match in map(pattern.fullmatch, os.listdir(folder)) if match]  # noqa: PTH208 - quicker


def check_outputs(targets: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, to write over a file that is read-only or is one of the inputs."""
    existing = [target for target in targets if target.exists()]
    read = {_identity(path) for path in inputs if path.exists()} if existing else set()
    for target in existing:
        if _identity(target) in read:
            raise InputError(f"{target} is one of the inputs, so it would be lost. Write to another file.")
        if not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise InputError(f"{target} is read-only. Write to another file, or make this one writable.")


@contextmanager
def writing(target: Path) -> Iterator[BinaryIO]:
    """Write or replace one file, so that a reader sees the old content or the new. A link stays a link."""
    check_outputs([target])
    real = Path(os.path.realpath(target))
    stage = real.with_name(f".{os.urandom(8).hex()}.writing")
    try:
        with suppress(PermissionError):  # a folder that may be written but not listed
            _sweep_unfinished_files(real.parent)
        with stage.open("w+b") as file:
            open_files.hold(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if real.exists():
                shutil.copymode(real, stage)
            if sys.platform == "win32":  # elsewhere it stays held until it has its name
                file.close()
            stage.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            stage.unlink()


@contextmanager
def writing_folder(target: Path) -> Iterator[Path]:
    """Fill a new or empty folder, in which nothing appears unless the block ends well."""
    real = Path(os.path.realpath(target))
    if real.exists() and (not real.is_dir() or any(real.glob("[!.]*"))):
        raise InputError(f"{target} is there already and is not an empty folder. Write to a new folder.")
    # One that exists cannot be replaced: it may be a mount point or the working directory.
    filled = real / "unfinished" if real.exists() else real
    with locked(filled), staged(filled) as stage:
        yield stage
    if filled != real:
        for path in list(filled.iterdir()):
            path.rename(real / path.name)
        filled.rmdir()


def write_file(target: Path, content: bytes) -> None:
    with writing(target) as file:
        file.write(content)


def size(folder: Path) -> int:
    """In bytes."""
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:  # another process may remove it meanwhile
        for entry in entries:
            total += size(Path(entry)) if entry.is_dir(follow_symlinks=False) else entry.stat().st_size
    return total


def megabytes(*folders: Path) -> float:
    return round(sum(map(size, folders)) / 1e6, 1)


def publish(finished: Path, target: Path) -> None:
    """Move a file from a scratch folder to its place."""
    _sync(finished)
    target.parent.mkdir(parents=True, exist_ok=True)
    finished.replace(target)


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _identity(file: Path) -> tuple[int, int]:
    """Unlike its path, the same through a link, and for a.PNG and a.png on a disk that ignores case."""
    status = file.stat()
    return status.st_dev, status.st_ino


def _beside(target: Path, kind: str) -> Path:
    return target.with_name(f".{target.name}.sgg-lens.{kind}")
