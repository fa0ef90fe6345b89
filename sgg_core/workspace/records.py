"""A dataclass as a folder: its arrays as .npy files, mapped on reading, and the rest in record.json."""

import errno
import itertools
import math
import os
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

import msgspec
import numpy as np

from sgg_core.errors import InputError

T = TypeVar("T")
FORMAT_VERSION = 1


class _Envelope(msgspec.Struct):
    format_version: int
    record: msgspec.Raw


def save(record: object, folder: Path) -> None:
    """An array that `allocate` made in this folder stays where it is; the others are written."""
    numbers = itertools.count()

    def save_array(array: np.ndarray) -> str:
        if isinstance(array, np.memmap) and array.filename and folder.samefile(Path(array.filename).parent):
            array.flush()
            return Path(array.filename).name
        name = f"{next(numbers)}.npy"
        with (folder / name).open("wb") as file:
            # Given the file itself, numpy writes through C and hides why a write failed.
            np.save(SimpleNamespace(write=file.write), np.ascontiguousarray(array), allow_pickle=False)
        return name

    body = msgspec.Raw(msgspec.json.encode(record, enc_hook=save_array))
    (folder / "record.json").write_bytes(msgspec.json.encode(_Envelope(FORMAT_VERSION, body)))


def load(kind: type[T], folder: Path) -> T:
    def map_array(_: type, name: str) -> np.ndarray:
        return np.asarray(np.load(f"{folder}/{name}", mmap_mode="r"))  # numpy is slow to resolve a Path

    try:
        envelope = msgspec.json.decode((folder / "record.json").read_bytes(), type=_Envelope)
        if envelope.format_version <= FORMAT_VERSION:
            return msgspec.json.decode(envelope.record, type=kind, dec_hook=map_array)
    except (msgspec.MsgspecError, FileNotFoundError, EOFError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error}). Remove it and make it again.") from error
    raise InputError(f"{folder} was stored by a later SGG Lens (format {envelope.format_version}). Upgrade.")


def allocate(folder: Path, name: str, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """An array on disk to fill piece by piece, for records larger than memory."""
    path = folder / f"{name}.npy"
    needed, free = math.prod(shape) * np.dtype(dtype).itemsize, shutil.disk_usage(folder).free
    if needed > free:
        raise OSError(
            errno.ENOSPC, f"{needed / 1e9:,.1f} GB are needed and {free / 1e9:,.1f} are free", str(path)
        )
    array = np.lib.format.open_memmap(path, mode="w+", dtype=dtype, shape=shape)
    # A full disk kills a process that writes to a sparse mapped file, so claim the space first.
    with path.open("rb+") as file:
        with suppress(AttributeError, OSError):  # not every system has this; a full disk fails again below
            os.posix_fallocate(file.fileno(), 0, array.offset + array.nbytes)
            return array
        file.seek(array.offset)
        zeros = bytes(1 << 22)
        for start in range(0, array.nbytes, len(zeros)):
            file.write(zeros[: array.nbytes - start])
    return array
