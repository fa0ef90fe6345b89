"""NumPy's `.npz` archives, a few rows at a time."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import TypeVar

import numpy as np
from numpy.lib import format as npy

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.formats.checks import expecting, whole_numbers
from sgg_core.support import ragged

Word = TypeVar("Word", bound=str)


class Arrays:
    """Nothing is ever unpickled."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self.archive, self.path = archive, path

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self.archive.namelist()

    def __getitem__(self, name: str) -> np.ndarray:
        file, shape, fortran, dtype = self._open(name)
        limits.ARRAY_SIZE.check(math.prod(shape) * max(dtype.itemsize, 1) / 1e6, f"{self.path} ({name})")
        content = file.read(math.prod(shape) * dtype.itemsize)
        return np.frombuffer(content, dtype).reshape(shape, order="F" if fortran else "C")

    def shape(self, name: str) -> tuple[int, ...]:
        return self._open(name)[1]

    def words(self, name: str) -> list[str]:
        limits.TABLE_ROWS.check(math.prod(self.shape(name)), self.path)
        words = self[name].ravel().tolist()
        return [word.decode() if isinstance(word, bytes) else str(word) for word in words]

    def numbers(self, name: str, *shape: int) -> np.ndarray | None:
        return self[name].astype(np.float32).reshape(shape) if name in self else None

    def choice(self, name: str, options: tuple[Word, ...]) -> Word | None:
        if name not in self:
            return None
        if (word := self.words(name)[0].lower()) not in options:
            raise InputError(f"{self.path}: {name} must be one of {', '.join(options)}.")
        return options[options.index(word)]

    def flag(self, name: str, default: bool) -> bool:
        return bool(self[name].any()) if name in self else default

    def counts(self, name: str, images: int) -> np.ndarray:
        counts = whole_numbers(self[name], self.path)
        if counts.shape != (images,) or (counts < 0).any():
            raise InputError(f"{self.path}: {name} must hold one count for each of the {images:,} images.")
        return counts

    def pieces(self, name: str, counts: np.ndarray) -> Iterator[np.ndarray]:
        """One run of rows an image."""
        file, shape, fortran, dtype = self._open(name)
        if shape[0] != counts.sum():
            raise InputError(
                f"{self.path}: {name} has {shape[0]:,} rows, but the counts sum to {counts.sum():,}."
            )
        if fortran:
            return iter(np.split(self[name], ragged.offsets_of(counts)[1:-1]))
        row = math.prod(shape[1:]) * dtype.itemsize
        limits.ARRAY_SIZE.check(row * int(counts.max(initial=0)) / 1e6, f"{self.path} ({name})")
        return (np.frombuffer(file.read(n * row), dtype).reshape(n, *shape[1:]) for n in counts.tolist())

    def _open(self, name: str) -> tuple[zipfile.ZipExtFile, tuple[int, ...], bool, np.dtype]:
        if name not in self:
            raise KeyError(name)
        if self.archive.getinfo(f"{name}.npy").header_offset < 0:
            raise zipfile.BadZipFile("its directory points before its start")
        file = self.archive.open(f"{name}.npy")
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
        if dtype.hasobject:
            raise InputError(
                f"{self.path}: {name} holds pickled Python objects, which could run code. "
                "Save one flat array of numbers or strings."
            )
        if dtype.kind not in "biufSU":
            raise InputError(f"{self.path}: {name} holds {dtype}, not real numbers or strings.")
        return file, shape, fortran, dtype  # type: ignore[return-value]


@contextmanager
def opened(path: Path) -> Iterator[Arrays]:
    with path.open("rb") as file, expecting(path):
        try:
            yield Arrays(zipfile.ZipFile(file), path)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError) as error:
            raise InputError(f"{path} is cut off, damaged or not an .npz file ({error}).") from error
