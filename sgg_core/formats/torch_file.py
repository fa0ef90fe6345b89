"""What `torch.save` writes, in its zip or its legacy container, or a plain pickle: mapped and without torch."""

import mmap
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

from sgg_core.errors import InputError
from sgg_core.formats.checks import WrongFile
from sgg_core.formats.pickles import Forbidden, Unpickler

SUFFIXES = (".pytorch", ".pth", ".pt")
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_FOR_PREDICTIONS = (
    "Give the file that testing the model wrote, such as eval_results.pytorch, or save the predictions again "
    "with tensors and BoxLists only."
)


def load(path: Path, advice: str = _FOR_PREDICTIONS) -> Any:
    """The saved object, with a `Tensor` for each tensor and an `Instance` for each BoxList."""
    with path.open("rb") as file:
        try:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return _from_zip(mapped, zipfile.ZipFile(file)) if mapped[:2] == b"PK" else _from_legacy(mapped)
        except Forbidden as name:
            raise WrongFile(
                f"{path} names {name}, which is not plain data, so it may be a model's checkpoint. "
                f"Loading it could run code, so it is refused. {advice}"
            ) from None
        except Exception as error:  # a damaged pickle can raise anything
            cause = str(error)[:200] or "it ends early"
            raise InputError(f"{path} is cut off, damaged or not saved by torch ({cause}).") from error


def _from_zip(mapped: mmap.mmap, archive: zipfile.ZipFile) -> Any:
    members = {member.filename.partition("/")[2]: member for member in archive.infolist()}

    def place_of(name: str) -> slice:
        if name not in members or (member := members[name]).compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"it holds no uncompressed {name}")
        header = member.header_offset
        start = header + 30 + sum(struct.unpack_from("<HH", mapped, header + 26))  # its name and extras
        place = slice(start, start + member.file_size)
        if member.CRC and zlib.crc32(memoryview(mapped)[place]) != member.CRC:  # torch may write 0 for none
            raise ValueError(f"the checksum of {name} is wrong")
        return place

    mapped.seek(place_of("data.pkl").start)
    unpickler = Unpickler(mapped)
    saved = unpickler.load()
    for key, storage in unpickler.storages.items():
        storage.content = memoryview(mapped)[place_of(f"data/{key}")]
    return saved


def _from_legacy(mapped: mmap.mmap) -> Any:
    """Five pickles (magic number, version, system, the object, storage keys), then the storages."""
    first = Unpickler(mapped).load()
    if not (isinstance(first, int) and first == _LEGACY_MAGIC):
        return first  # a plain pickle
    for _ in ("version", "system"):
        Unpickler(mapped).load()
    unpickler = Unpickler(mapped)
    saved = unpickler.load()
    keys = Unpickler(mapped).load()
    end = mapped.tell()
    for storage in (unpickler.storages[key] for key in keys):
        start = end + 8  # after the element count
        end = start + storage.length * storage.dtype.itemsize
        if end > len(mapped):
            raise ValueError("it ends in the middle of a tensor")
        storage.content = memoryview(mapped)[start:end]
    return saved
