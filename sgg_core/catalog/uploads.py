"""Uploaded files, laid out on disk for as long as it takes to import them."""

import os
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
from sgg_core.workspace import folders


@contextmanager
def unpacked(files: Sequence[IO[bytes]]) -> Iterator[Path]:
    """The one file, or the folder of several. Each has a `name`; a .zip is unpacked."""
    limits.UPLOAD_SIZE.check(sum(file.seek(0, os.SEEK_END) for file in files) / 1e6, "The upload")
    with folders.scratch() as scratch:
        root = scratch / "upload"
        root.mkdir()
        try:
            for file in files:
                file.seek(0)
                if file.name.lower().endswith(".zip"):
                    _unzip(file, root)
                else:
                    _place(file, file.name, root)
            yield _innermost(root)
        except InputError as error:  # the user knows the files by their own names
            raise InputError(
                str(error).replace(f"{root}{os.sep}", "").replace(str(root), "The upload")
            ) from error


def _unzip(file: IO[bytes], root: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            limits.ARCHIVE_FILES.check(len(members), file.name)
            limits.UNPACKED_SIZE.check(sum(member.file_size for member in members) / 1e6, file.name)
            for member in members:
                with archive.open(member) as content:
                    _place(content, member.filename, root)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{file.name} is cut off, damaged or encrypted ({error}).") from error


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
