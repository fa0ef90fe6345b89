"""Uploads and .zip files, laid out on disk so that they can be read like any folder."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.formats.names import inside_folder
from sgg_core.workspace import cache, folders

FOLDER = "upload"
_SEARCHED_BYTES = 20_000_000


@contextmanager
def unpacked(files: Sequence[IO[bytes]]) -> Iterator[Path]:
    """The one file, or the folder of several. Each has a `name`; a .zip is unpacked."""
    limits.UPLOAD_SIZE.check(sum(file.seek(0, os.SEEK_END) for file in files) / 1e6, "The upload")
    with folders.scratch() as scratch:
        (root := scratch / FOLDER).mkdir()
        try:
            for file in files:
                file.seek(0)
                if file.name.lower().endswith(".zip"):
                    _unzip(file, root)
                else:
                    _place(file, file.name, root)
            yield _innermost(root)
        except InputError as error:  # the user knows the files by their own names
            error.args = (str(error).replace(f"{root}{os.sep}", "").replace(str(root), "The upload"),)
            raise


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def unzipped(path: Path) -> Path:
    """The one file or the folder that a .zip holds, in the cache. Any other path is itself."""
    if not is_zip(path):
        return path

    def fill(folder: Path) -> None:
        (folder / path.name).mkdir()
        with path.open("rb") as file:
            _unzip(file, folder / path.name)

    return _innermost(cache.cached_folder(cache.stamp(path), fill, str(path.resolve())) / path.name)


def is_temporary(path: Path) -> bool:
    """Whether it came from an upload or a .zip, and so will not last."""
    return folders.is_in_scratch(path) or cache.holds(path)


@contextmanager
def by_given_names() -> Iterator[None]:
    """A message names a file in a .zip as data.zip/train.json, and not by where it was unpacked."""
    try:
        yield
    except InputError as error:
        roots = "|".join(re.escape(str(root)) for root in (cache.root(), cache.root().resolve()))
        error.args = (re.sub(rf"({roots}).files-\w+-\w+.", "", str(error)),)
        raise


def _unzip(file: IO[bytes], root: Path) -> None:
    name = ""
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            limits.ARCHIVE_FILES.check(len(members), file.name)
            limits.UNPACKED_SIZE.check(sum(member.file_size for member in members) / 1e6, file.name)
            for member in members:
                with archive.open(name := member.filename) as content:
                    _place(content, name, root)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        name = inside_folder(name or _last_name(file))
        at = f" at {name}" if name else ""
        raise InputError(
            f"{file.name} is cut off, damaged or encrypted{at} ({error}). Copy it again, or give the unpacked files."
        ) from error


def _last_name(file: IO[bytes]) -> str:
    """A zip that is cut off has lost its list of files, but each file still begins with a header that names it."""
    file.seek(max(file.seek(0, os.SEEK_END) - _SEARCHED_BYTES, 0))
    _, signature, header = file.read().rpartition(b"PK\x03\x04")
    name = header[26 : 26 + int.from_bytes(header[22:24], "little")]
    return name[: limits.NAME_LENGTH.most].decode(errors="replace") if signature else ""


def _place(content: IO[bytes], name: str, root: Path) -> None:
    relative = Path(inside_folder(name))
    if not relative.parts or any(part.startswith((".", "__MACOSX")) for part in relative.parts):
        return  # what file managers add
    if (root / relative).exists():
        raise InputError(f"Two files are called {relative}. Upload their folders as one .zip.")
    (root / relative).parent.mkdir(parents=True, exist_ok=True)
    with (root / relative).open("wb") as file:
        shutil.copyfileobj(content, file)


def _innermost(path: Path) -> Path:
    while path.is_dir() and len(entries := list(path.iterdir())) == 1:
        path = entries[0]
    return path
