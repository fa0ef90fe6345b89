"""Where the workspace is, and how anything gets into it whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("SGG_LENS_HOME") or user_data_path("sgg-lens")).expanduser().absolute()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold off every other thread and process that locks this path. A kill frees the lock."""
    from filelock import FileLock  # slow to import, and reading needs no lock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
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
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        stage.rename(target)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def discard(target: Path) -> None:
    """Remove a folder so that a kill never leaves half of it under its name."""
    with locked(target):
        stage = _stage_of(target)
        shutil.rmtree(stage, ignore_errors=True)
        target.rename(stage)
        shutil.rmtree(stage)


def write_file(target: Path, content: bytes) -> None:
    """Write or replace one file, so that a reader sees the old content or the new."""
    stage = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    try:
        with stage.open("wb") as file:
            file.write(content)
            os.fsync(file.fileno())
        stage.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        stage.unlink(missing_ok=True)


def _stage_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")
