"""Where the workspace is, and how anything gets into it whole or not at all."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from sgg_core.errors import InputError


def home() -> Path:
    return expanded(os.environ.get("SGG_LENS_HOME") or user_data_path("sgg-lens")).absolute()


def expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises for ~name, if no user has that name


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold off every other thread and process that locks this path. A kill frees the lock."""
    from filelock import FileLock  # slow to import, and reading needs no lock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_lock_of(path), timeout=timeout):
        yield


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder that becomes `target` if the block ends well. Hold `locked(target)` around it."""
    stage = _stage_of(target)
    shutil.rmtree(stage, ignore_errors=True)  # a killed writer's
    stage.mkdir(parents=True)
    try:
        yield stage
        for path in stage.rglob("*"):
            if path.is_file():
                _sync(path)
        stage.rename(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # a failed write names no file
            raise OSError(error.errno, error.strerror, str(target.parent)) from error
        raise
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def discard(target: Path) -> None:
    """Remove a folder so that a kill never leaves half of it under its name."""
    with locked(target):
        stage = _stage_of(target)
        shutil.rmtree(stage, ignore_errors=True)
        if target.exists():  # another may have removed it meanwhile
            target.rename(stage)
            shutil.rmtree(stage)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for the length of the block. It is on the workspace's disk, as /tmp may be small."""
    name = home() / "scratch" / os.urandom(8).hex()
    try:
        with locked(name):
            _stage_of(name).mkdir()
            yield _stage_of(name)
    finally:
        shutil.rmtree(_stage_of(name), ignore_errors=True)
        _lock_of(name).unlink(missing_ok=True)  # the name is never used again


def sweep() -> None:
    """Remove what killed writers left behind. A living writer holds its lock."""
    from filelock import Timeout

    for stage in home().glob("*/.*.partial"):
        with suppress(Timeout), locked(stage.with_name(stage.stem[1:]), timeout=0):
            shutil.rmtree(stage, ignore_errors=True)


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
        with stage.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, stage)
        stage.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            stage.unlink()


def write_file(target: Path, content: bytes) -> None:
    with writing(target) as file:
        file.write(content)


def megabytes(folder: Path) -> float:
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # another process may remove it meanwhile
            size += path.stat().st_size
    return round(size / 1e6, 1)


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


def _lock_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.lock")


def _stage_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")
