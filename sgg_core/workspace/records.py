"""A dataclass as a folder: its arrays as .npy files named after their fields, and the rest in record.json."""

import errno
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

import msgspec
import numpy as np

from sgg_core.errors import InputError
from sgg_core.workspace import migrations, open_files

T = TypeVar("T")
FORMAT_VERSION = 3
MAPPED_BYTES = 16_000_000  # a smaller array is read into memory, since each mapping keeps a file open


class _Envelope(msgspec.Struct):
    format_version: int
    record: msgspec.Raw


def save(record: object, folder: Path) -> None:
    """An array that `allocate` made in this folder stays where it is; the others are written."""
    arrays = {id(array): (array, folder / f"{path}.npy") for path, array in _arrays(record)}
    names = {identity: _save_array(*array_and_path) for identity, array_and_path in arrays.items()}
    body = msgspec.Raw(msgspec.json.encode(record, enc_hook=lambda array: names[id(array)]))
    (folder / "record.json").write_bytes(msgspec.json.encode(_Envelope(FORMAT_VERSION, body)))


def _arrays(value: object, *path: str) -> Iterator[tuple[str, np.ndarray]]:
    """Every array within a value, with a path such as splits.train.objects.xyxy."""
    if isinstance(value, np.ndarray):
        yield ".".join(path), value
    elif is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), *path, field.name)
    elif isinstance(value, dict | list | tuple):
        for position, (key, item) in enumerate(
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            is_word = isinstance(key, str) and key.isalpha() and key.islower()  # so any disk can spell it
            yield from _arrays(item, *path, str(key if is_word else position))


def _save_array(array: np.ndarray, path: Path) -> str:
    if isinstance(array, np.memmap) and array.filename and path.parent.samefile(Path(array.filename).parent):
        array.flush()
        return Path(array.filename).name
    while path.exists():  # `allocate` gave this name to another array, which may still be mapped
        path = path.with_stem(f"{path.stem}_")
    with path.open("wb") as file:
        # Given the file itself, numpy writes through C and hides why a write failed.
        np.save(SimpleNamespace(write=file.write), np.ascontiguousarray(array), allow_pickle=False)
    return path.name


def load(kind: type[T], folder: Path) -> T:
    """Of any format up to the present one. Its arrays are read-only."""

    def read(name: str | np.ndarray) -> np.ndarray:
        return _read_array(folder / name) if isinstance(name, str) else name

    try:
        envelope = msgspec.json.decode((folder / "record.json").read_bytes(), type=_Envelope)
        if (version := envelope.format_version) <= FORMAT_VERSION:
            fields = migrations.migrated(kind.__name__, msgspec.json.decode(envelope.record), version, read)
            return msgspec.convert(fields, kind, str_keys=True, dec_hook=lambda _, name: read(name))
    except (
        msgspec.MsgspecError,
        FileNotFoundError,
        NotADirectoryError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{folder} is damaged ({error}). Remove it and make it again.") from error
    raise InputError(f"{folder} was stored by a later SGG Lens (format {envelope.format_version}). Upgrade.")


def _read_array(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size < MAPPED_BYTES:
            array = np.load(file)
            array.flags.writeable = False
            return array
        open_files.hold(file)  # the mapping inherits this
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        return np.asarray(np.memmap(file, dtype, "r", file.tell(), shape))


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
